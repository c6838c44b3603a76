"""Fitting a weighted logistic regression whose outcomes need not be 0 or 1."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from emoglot.statistics.labelled_corpus import Floats

_STEPS, _FULL_STEPS = 100, 12


class Fit(NamedTuple):
    coefficients: Floats
    means: Floats  # each row's fitted probability
    inverse: Floats  # of the information matrix
    leverages: Floats


def fit_logistic(matrix: Floats, outcomes: Floats, weights: Floats, posts: Floats) -> Fit | None:
    """Return None if there is no solution. Each row stands for `posts` observations.

    Firth's penalty adds half an observation of each outcome for each coefficient. That removes
    the bias of small samples, and keeps a coefficient finite where a group lacks the label.
    """
    coefficients = np.zeros(matrix.shape[1])
    for done in range(_STEPS):
        means = expit(matrix @ coefficients)
        curvatures = weights * means * (1 - means)
        try:
            inverse = np.linalg.inv(matrix.T @ (matrix * curvatures[:, None]))
        except np.linalg.LinAlgError:
            return None
        leverages = curvatures * np.einsum("ij,ij->i", matrix @ inverse, matrix)
        errors = outcomes - means + leverages / posts * (0.5 - means)
        step = inverse @ (matrix.T @ (weights * errors))
        if not np.isfinite(change := np.abs(matrix @ step).max()):
            return None
        if change < 1e-7:
            return Fit(coefficients, means, inverse, leverages)
        # Where a label is nearly absent, the penalty is as large as the data and full steps swing.
        coefficients += step * min(1.0 if done < _FULL_STEPS else 0.5, 5 / change)
    return None
