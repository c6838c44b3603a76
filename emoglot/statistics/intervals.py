"""Score intervals for shares, and intervals and tests for differences between them."""

from statistics import NormalDist
from typing import Any

import numpy as np
from scipy import special

from emoglot.statistics.findings import Share
from emoglot.statistics.labelled_corpus import Floats, Indices

Z = NormalDist().inv_cdf(0.975)
_LARGEST_Z = 37.0  # beyond it, a p-value is too small for a float


def limits(share: Any, size: Any, z: Any = Z) -> tuple[Any, Any]:
    """Return Wilson's limits for shares that are as precise as `size` independent posts."""
    scale = z**2 / size
    middle = (share + scale / 2) / (1 + scale)
    half = np.sqrt(scale * share * (1 - share) + scale**2 / 4) / (1 + scale)
    return np.clip(middle - half, 0, share), np.clip(middle + half, share, 1)


def wilson(share: float, size: float) -> Share:
    return Share(share, *map(float, limits(share, size)))


class Contrasts:
    """Sums of shares with signs, such as b - a, or (d - c) - (b - a). A row is one contrast.

    Each share adds the distance to its own limit on the side that matters, in squares, which is
    Newcombe's method. Unlike the normal interval, it holds for rare labels.
    """

    def __init__(
        self, groups: Indices, signs: Floats, shares: Floats, sizes: Floats, correlations: Floats
    ) -> None:
        self._signs, self._shares, self._sizes = signs, shares[groups], sizes[groups]
        self._correlations = correlations[groups[:, :, None], groups[:, None, :]]
        self.values: Floats = (signs * self._shares).sum(axis=1)

    def limits(self, z: Any = Z) -> tuple[Floats, Floats]:
        low, high = limits(self._shares, self._sizes, np.reshape(z, (-1, 1)))
        down, up, plus = self._shares - low, high - self._shares, self._signs > 0

        def reach(distances: Floats) -> Floats:
            steps = self._signs * distances
            squares: Floats = np.einsum("ni,nij,nj->n", steps, self._correlations, steps)
            return np.sqrt(squares.clip(0))

        below, above = reach(np.where(plus, down, up)), reach(np.where(plus, up, down))
        return self.values - below, self.values + above

    def p_values(self) -> Floats:
        """Find the level at which each interval just reaches 0, so that the two always agree."""
        least, most = np.zeros(len(self.values)), np.full(len(self.values), _LARGEST_Z)
        for _ in range(28):
            low, high = self.limits(z := (least + most) / 2)
            apart = (low > 0) | (high < 0)
            least, most = np.where(apart, z, least), np.where(apart, most, z)
        return two_sided(least)


def two_sided(z: Floats) -> Floats:
    p_values: Floats = 2 * special.ndtr(-np.minimum(np.abs(z), _LARGEST_Z))
    return p_values


def simultaneous_z(tests: int) -> float:
    """Return Bonferroni's quantile, with which all the intervals hold together 95% of the time."""
    return NormalDist().inv_cdf(1 - 0.025 / max(1, tests))


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, adjusted)
