"""F1 and Pearson's r for each label, and the bootstrap.

`gold` and `predicted` are levels, (posts, labels); a gold level below 0 is unknown and is left
out. `counts`, (..., posts), says how often each post counts. What cannot be measured is NaN.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Scores = NDArray[np.float64]


def f1(gold: Array, predicted: Array, counts: Array | None = None) -> Scores:
    """Return the positive class's F1. A label that no post has is not measured."""
    true, found = gold > 0, (predicted > 0) & (gold >= 0)
    hits, trues, founds = (_total(marks, counts) for marks in (true & found, true, found))
    return _ratio(2 * hits, (trues + founds) * (trues > 0))


def pearson(gold: Array, predicted: Array, counts: Array | None = None) -> Scores:
    """Return Pearson's r. Constant predictions score 0; constant gold is not measured."""
    known = gold >= 0
    x, y = gold * known.astype(float), predicted * known.astype(float)
    n, sx, sy, sxx, syy, sxy = (_total(v, counts) for v in (known, x, y, x * x, y * y, x * y))
    spread_x, spread_y = n * sxx - sx**2, n * syy - sy**2
    return _ratio(n * sxy - sx * sy, np.sqrt(spread_x * np.maximum(spread_y, 1)))


def macro(scores: Array) -> Scores:
    """Return the mean over the last axis of what was measured."""
    return _ratio(np.nansum(scores, axis=-1), (~np.isnan(scores)).sum(axis=-1))


def resample(
    gold: Array, predicted: Array, samples: int, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return `gold`, `predicted` and `counts` for the posts as they are, then for each resample.

    Posts with the same levels are interchangeable, so a million cost little more than a thousand.
    """
    kinds, counts = np.unique(np.hstack([gold, predicted]), axis=0, return_counts=True)
    drawn = random.multinomial(len(gold), counts / len(gold), samples)
    distinct_gold, distinct_predicted = np.hsplit(kinds, 2)
    return distinct_gold, distinct_predicted, np.vstack([counts, drawn]).astype(float)


def percent(score: Any) -> str:
    return "-" if score is None or np.isnan(score) else f"{100 * score:.1f}"


def _total(values: Array, counts: Array | None) -> Scores:
    return np.asarray(values.sum(axis=0, dtype=float) if counts is None else counts @ values)


def _ratio(top: Array, bottom: Array) -> Scores:
    return np.asarray(np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), np.nan))


def share_errors(gold: Array, predicted: Array) -> tuple[Scores, float]:
    """Return each label's predicted share less its true one, and the same for having no label."""
    known = gold >= 0
    true, found = gold > 0, (predicted > 0) & known
    errors = _ratio(found.sum(axis=0) - true.sum(axis=0), known.sum(axis=0))
    return errors, float(true.any(axis=1).mean() - found.any(axis=1).mean())
