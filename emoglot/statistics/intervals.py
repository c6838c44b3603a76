"""Shares with 95% intervals: as a model gives them, and corrected with a labelled sample."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Z = NormalDist().inv_cdf(0.975)


class Share(NamedTuple):
    value: float
    low: float
    high: float


def wilson(count: int, total: int) -> Share:
    share = count / total
    return Share(share, *_score_limits(share, Z**2 / total))


def _score_limits(share: float, scale: float, explained: float = 0) -> tuple[float, float]:
    """Solve (x - share)² = scale · (x(1 - x) - explained) for x."""
    middle = (share + scale / 2) / (1 + scale)
    half = math.sqrt(max(0, middle**2 - (share**2 + scale * explained) / (1 + scale)))
    return min(share, max(0.0, middle - half)), max(share, min(1.0, middle + half))


def corrected(
    truth: NDArray[np.float64], scores: NDArray[np.float64], mean_score: float, posts: int
) -> Share:
    """Estimate the true share among `posts` whose scores average `mean_score`.

    `truth` and `scores` are those of a simple random sample of them. This is prediction-powered
    inference: the sample's share, plus a factor times the gap between the corpus's mean score and
    the sample's. The factor is fitted on the sample, so it is near 0 for a useless model.

    The usual normal interval is far too narrow when an emotion is rare and the model happens to
    make no error in the sample. So the limits are found as Wilson's are, from the variance that
    each candidate share would have. They equal Wilson's when the scores explain nothing.
    """
    checked, own = len(truth), float(truth.mean())
    if checked >= posts:
        return Share(own, own, own)
    # Adding 0.25 (one more post, with an error of 0.5) keeps these sums of squares above zero.
    spread = float(((scores - scores.mean()) ** 2).sum()) + 0.25
    factor = min(2.0, max(0.0, float((truth - own) @ (scores - scores.mean())) / spread))
    share = min(1.0, max(0.0, own + factor * (mean_score - float(scores.mean()))))

    residuals = truth - factor * scores
    left = (float(((residuals - residuals.mean()) ** 2).sum()) + 0.25) / max(1, checked - 2)
    whole = share * (1 - share)
    scale = Z**2 * (1 - checked / posts) / checked
    # At other candidate shares, the model could explain the same fraction of the variance or the
    # same amount of it. The interval covers both cases.
    limits = [
        *_score_limits(share, scale * (min(1.0, left / whole) if whole else 1.0)),
        *_score_limits(share, scale, max(0.0, whole - left)),
    ]
    return Share(share, min(limits), max(limits))
