"""Choosing the scores at which an emotion is present, and the steps of its intensity."""

import itertools
from collections.abc import Sequence

import numpy as np

from emoglot.evaluation.metrics import Array, f1, macro, pearson, share_errors

_CANDIDATES = np.arange(0.10, 0.80, 0.02)
# How many points of F1 a point of error in an emotion's share, or the neutral one, is worth.
_SHARE_COST, _NEUTRAL_COST = 0.5, 0.2
_PLAIN_ALARMS = 0.05  # the share of plain statements that may get an emotion
_MARGIN = 0.01
# In a language that the encoder barely reads, plain statements score up to about this.
_LEAST_CALIBRATED = 0.27


def for_real_posts(sources: Sequence[tuple[Array, Array]]) -> Array:
    """Return the thresholds with the best F1 and shares, given each source's scores and levels."""

    def merit(thresholds: Array) -> float:
        total = 0.0
        for scores, levels in sources:
            errors, neutral = share_errors(levels, scores >= thresholds)
            total += float(macro(f1(levels, scores >= thresholds)))
            total -= _SHARE_COST * float(macro(abs(errors))) + _NEUTRAL_COST * abs(neutral)
        return total

    labels = np.arange(sources[0][0].shape[1])
    best = np.full(len(labels), 0.5)
    for label in [*labels, *labels]:  # twice, since the neutral share depends on them all
        trials = np.where(labels == label, _CANDIDATES[:, None], best)
        merits = np.pad([merit(trial) for trial in trials], 2, "edge")
        # Averaging neighbours keeps a handful of posts from deciding a rare emotion's threshold.
        best = trials[np.convolve(merits, [1, 2, 3, 2, 1], "valid").argmax()]
    return best


def for_calibrated(scores: Array, levels: Array) -> Array:
    """Return each label's threshold with the best F1 that calibrated scores lead us to expect.

    A dev set may hold only a handful of posts with a rare emotion; their F1 would be noise.
    """
    scores = scores * (levels >= 0)
    candidates = _CANDIDATES[_CANDIDATES > _LEAST_CALIBRATED]
    found = scores >= candidates[:, None, None]
    expected = (scores * found).sum(axis=1) / (scores.sum(axis=0) + found.sum(axis=1)).clip(1e-9)
    return np.asarray(candidates[expected.argmax(axis=0)])


def above_plain(thresholds: Array, plain_scores: Array) -> Array:
    """Raise thresholds until only the hardest few plain statements get an emotion."""
    hardest_first = np.argsort((thresholds - plain_scores).min(axis=1))
    spared = plain_scores[hardest_first[int(_PLAIN_ALARMS * len(plain_scores)) :]]
    return np.asarray(np.maximum(thresholds, spared.max(axis=0, initial=0) + _MARGIN))


def intensity_cuts(strength: Array, present: Array, levels: Array) -> tuple[float, float]:
    """Return the strengths at which levels 2 and 3 begin, for the best correlation on dev."""

    def correlation(cuts: tuple[float, float]) -> float:
        predicted = present * (1 + (strength >= cuts[0]) + (strength >= cuts[1]))
        return float(np.nansum(pearson(levels, predicted)))

    candidates = np.quantile(strength[present | ~present.any()], np.arange(0.3, 1, 0.025))
    return max(itertools.combinations(candidates.tolist(), 2), key=correlation)
