"""One label's logistic regression, with each post also scored as if it had been left out.

The penalties, and the rule for the threshold, were chosen on the half `choose` of the held-out
sources: see benchmarks/adapt.py.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from emoglot.classify.activations import sigmoid

type Floats = NDArray[np.float64]

# The standard deviations of the weights' normal priors, whose mean is the pipeline as it was.
_BIAS_SPREAD = 3.0
_OWN_LOGIT_SPREAD = 0.3
_OTHER_LOGIT_SPREAD = 0.15
_EMBEDDING_SPREADS = (1.5, 3.0, 6.0, 12.0, 24.0)  # tried in turn, while each does better
_LARGEST_STEP = 4.0  # of a logit in one round; whole Newton steps can diverge
_MAX_ROUNDS = 50


class Regression(NamedTuple):
    bias: float
    logit_weights: Floats
    component_weights: Floats
    left_out: Floats  # each post's score, from the regression on all the other posts
    evidence: (
        float  # how much likelier those scores make the labels than one constant does, in nats
    )


def regress(logits: Floats, components: Floats, truth: Floats, own: int | None) -> Regression:
    """Fit `truth`, from 0 to 1 and NaN where unknown. `own` is the label's column of `logits`."""
    centre, known = logits.mean(axis=0), ~np.isnan(truth)
    features = np.column_stack([np.ones(len(truth)), logits - centre, components])
    count = logits.shape[1]
    spreads = np.r_[_BIAS_SPREAD, np.full(features.shape[1] - 1, _OTHER_LOGIT_SPREAD)]
    prior = np.zeros(features.shape[1])
    if own is not None:
        prior[0], prior[1 + own], spreads[1 + own] = centre[own], 1, _OWN_LOGIT_SPREAD

    rows, targets = features[known], truth[known]
    weights, least_loss, left_out = prior, np.inf, np.zeros(len(targets))
    for spread in _EMBEDDING_SPREADS:
        spreads[1 + count :] = spread
        tried, tried_left_out = fit_logistic(rows, targets, prior, spreads, weights)
        if (loss := _loss(tried_left_out, targets)) >= least_loss:
            break
        weights, least_loss, left_out = tried, loss, tried_left_out

    scores = features @ weights
    scores[known] = left_out
    constant = np.log(targets.mean() / (1 - targets.mean()))
    bias, on_logits, on_components = np.split(weights, [1, 1 + count])
    return Regression(
        bias.item() - on_logits @ centre,
        on_logits,
        on_components,
        sigmoid(scores),
        _loss(np.full(len(targets), constant), targets) - least_loss,
    )


def fit_logistic(
    features: Floats, targets: Floats, prior: Floats, spreads: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """Return the most probable weights, by Newton's method, and each post's leave-one-out logit.

    A post is left out by one more Newton step (Rad and Maleki, 2020), which needs no refitting.
    """
    weights, precisions = start, spreads**-2
    for _ in range(_MAX_ROUNDS):
        logits = features @ weights
        errors, variances = targets - sigmoid(logits), sigmoid(logits) * sigmoid(-logits)
        scaled = features * np.sqrt(variances)[:, None]
        factor = cho_factor(scaled.T @ scaled + np.diag(precisions), lower=True)
        step = cho_solve(factor, features.T @ errors - precisions * (weights - prior))
        if (largest := np.abs(features @ step).max()) < 0.01:
            break
        weights = weights + step * min(1, _LARGEST_STEP / largest)
    leverages = (solve_triangular(factor[0], features.T, lower=True) ** 2).sum(axis=0)
    return weights, logits - leverages * errors / (1 - leverages * variances)


def best_threshold(scores: Floats) -> float:
    """Return the threshold with the highest F1 if the scores are true probabilities.

    It is half of that F1 (Lipton, Elkan and Naryanaswamy, 2014). Searching for the threshold that
    best fits a few hundred labels would follow their noise.
    """
    ordered = np.sort(scores)[::-1]
    expected = 2 * ordered.cumsum() / (ordered.sum() + np.arange(1, len(ordered) + 1))
    return round(float(expected.max()) / 2, 4)


def _loss(logits: Floats, targets: Floats) -> float:
    return float((np.logaddexp(0, logits) - targets * logits).sum())
