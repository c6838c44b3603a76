"""Score intervals for shares, and intervals and tests for differences between them."""

from collections.abc import Callable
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

    A candidate value is tested with the variance of the likeliest shares that would give it. That
    is the score test, as in Wilson's interval, and unlike the normal one it holds for rare labels.
    Those shares follow from one number, Lagrange's multiplier, which is here called the pull.
    """

    def __init__(
        self, groups: Indices, signs: Floats, shares: Floats, sizes: Floats, correlations: Floats
    ) -> None:
        self._signs, self._shares, self._sizes = signs, shares[groups], sizes[groups]
        self._correlations = correlations[groups[:, :, None], groups[:, None, :]]
        self.values: Floats = (signs * self._shares).sum(axis=1)

    def limits(self, z: float = Z) -> tuple[Floats, Floats]:
        low, high = (self._pull(way, lambda _, reached: reached < z)[0] for way in (1, -1))
        return np.minimum(low, self.values), np.maximum(high, self.values)

    def p_values(self) -> Floats:
        way = np.sign(self.values)
        return two_sided(self._pull(way, lambda values, _: way * values > 0)[1])

    def _pull(self, way: Any, further: Callable[[Floats, Floats], Any]) -> tuple[Floats, Floats]:
        """Pull each contrast down, or up if `way` is -1, for as long as `further` says so."""
        least, most = np.full(len(self.values), -20.0), np.full(len(self.values), 30.0)
        for _ in range(30):
            found = self._candidates(way * np.exp(middle := (least + most) / 2))
            go_on = further(*found)
            least, most = np.where(go_on, middle, least), np.where(go_on, most, middle)
        return found

    def _candidates(self, pulls: Floats) -> tuple[Floats, Floats]:
        """Return the contrasts at these pulls, and their distances in standard errors."""
        forces = pulls[:, None] * self._signs / self._sizes
        # Solve share - p = force * p * (1 - p) for p, from the side on which that is stable.
        near, force = np.where(forces >= 0, self._shares, 1 - self._shares), np.abs(forces)
        moved = 2 * near / (1 + force + np.sqrt((1 - force) ** 2 + 4 * force * (1 - near)))
        steps = self._signs * np.sqrt((moved * (1 - moved)).clip(0) / self._sizes)
        variances = np.einsum("ni,nij,nj->n", steps, self._correlations, steps)
        values = (self._signs * np.where(forces >= 0, moved, 1 - moved)).sum(axis=1)
        return values, np.abs(values - self.values) / np.sqrt(variances.clip(1e-18))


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
