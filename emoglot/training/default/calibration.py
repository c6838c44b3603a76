"""Turn the encoder's and the bags' logits into calibrated scores, thresholds and levels."""

import itertools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from emoglot.classify.trained_head import sigmoid
from emoglot.evaluation.metrics import Array, pearson

# How hard a language's blend is pulled to that of its group.
_SHRINKAGE = 3.0
# A blend fitted to one corpus costs recall on posts from elsewhere. So where the encoder can do
# without a bag, the blend goes only this far from the common one.
_OWN_SHARE = 0.5
# The encoder is less sure in a language with no training data, and at the common thresholds it
# finds under two thirds of the emotions there.
_UNTRAINED_THRESHOLD_SHARE = 0.7
_THRESHOLDS = np.arange(0.10, 0.61, 0.01)
_MARGIN = 0.01
_PLAIN_ALARMS = 0.07  # of dev statements, to stay under a tenth of others


class Dev(NamedTuple):
    encoder: Array  # (posts, labels) logits
    bag: Array  # (posts, labels) logits; 0 in a language with no bag
    levels: Array  # (posts, labels)
    languages: Array  # (posts,) as identified
    plain: Array  # (posts,) whether a post is one of the plain statements

    def take(self, chosen: Array) -> Dev:
        return Dev._make(field[chosen] for field in self)

    def scores(self, blend: Array) -> Array:
        return sigmoid(blend[0] * self.encoder + blend[1] * self.bag + blend[2])


def calibrate(dev: Dev, languages: Sequence[str], fluent: Collection[str]) -> tuple[Array, Array]:
    """Return the head's `blend` and `thresholds`: for any other, then for each trained language.

    `fluent` are the languages that the encoder was built for. Languages with no training data are
    among them, so they are scored as those would be without a bag.
    """
    is_fluent = np.isin(dev.languages, list(fluent))
    groups = {True: dev.take(is_fluent), False: dev.take(~is_fluent)}
    start = np.r_[1.0, np.zeros(1 + dev.levels.shape[1])]
    shared = {key: _fit(group, start, 0.01) for key, group in groups.items()}
    bagless = groups[True]._replace(bag=np.zeros_like(groups[True].bag))

    blends = [_blend(_fit(bagless, start, 0.01))]
    common = _best_thresholds(bagless.scores(blends[0]), bagless.levels)
    plain_scores = bagless.scores(blends[0])[bagless.plain]
    thresholds = [_sparing(_UNTRAINED_THRESHOLD_SHARE * common, plain_scores)]
    for language in languages:
        own = dev.take(dev.languages == language)
        blend = _blend(_fit(own, shared[language in fluent], _SHRINKAGE))
        if language in fluent and not own.bag.any():
            blend, best = blends[0], common
        elif language in fluent:
            blend, best = _OWN_SHARE * blend + (1 - _OWN_SHARE) * blends[0], common
        else:
            measured = (own.levels[~own.plain] >= 0).any(axis=0)
            best = np.where(measured, _best_thresholds(own.scores(blend), own.levels), common)
        blends.append(blend)
        thresholds.append(_sparing(best, own.scores(blend)[own.plain]))
    return np.array(blends, np.float32), np.array(thresholds, np.float32)


def intensity_cuts(strength: Array, present: Array, levels: Array) -> tuple[float, float]:
    """Return the strengths at which levels 2 and 3 begin, for the best correlation on dev."""

    def correlation(cuts: tuple[float, float]) -> float:
        predicted = present * (1 + (strength >= cuts[0]) + (strength >= cuts[1]))
        return float(np.nansum(pearson(levels, predicted)))

    candidates = np.quantile(strength[present | ~present.any()], np.arange(0.3, 1, 0.025))
    return max(itertools.combinations(candidates.tolist(), 2), key=correlation)


def _fit(dev: Dev, prior: Array, shrinkage: float) -> Array:
    """Fit two factors and a bias a label by logistic regression, pulled towards `prior`."""
    known, present = dev.levels >= 0, dev.levels > 0

    def loss(values: Array) -> tuple[float, Array]:
        logits = values[0] * dev.encoder + values[1] * dev.bag + values[2:]
        errors, gap = (sigmoid(logits) - present) * known, values - prior
        value = ((np.logaddexp(0, logits) - present * logits) * known).sum() + shrinkage * gap @ gap
        slopes = np.r_[(errors * dev.encoder).sum(), (errors * dev.bag).sum(), errors.sum(axis=0)]
        return value, slopes + 2 * shrinkage * gap

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)


def _blend(values: Array) -> Array:
    return np.stack(np.broadcast_arrays(values[0], values[1], values[2:]))


def _best_thresholds(scores: Array, levels: Array) -> Array:
    """Return each label's threshold with the best F1 that calibrated scores lead us to expect.

    A dev set may hold only a handful of posts with a rare emotion; their F1 would be noise.
    """
    scores = scores * (levels >= 0)
    found = scores >= _THRESHOLDS[:, None, None]
    expected = (scores * found).sum(axis=1) / (scores.sum(axis=0) + found.sum(axis=1)).clip(1e-9)
    return np.asarray(_THRESHOLDS[expected.argmax(axis=0)])


def _sparing(thresholds: Array, plain_scores: Array) -> Array:
    """Raise thresholds until only the hardest few plain statements get an emotion."""
    hardest_first = np.argsort((thresholds - plain_scores).min(axis=1))
    spared = plain_scores[hardest_first[int(_PLAIN_ALARMS * len(plain_scores)) :]]
    return np.asarray(np.maximum(thresholds, spared.max(axis=0, initial=0) + _MARGIN))
