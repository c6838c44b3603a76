"""A label's share in each group: as the model gives it, and corrected with a checked sample.

Every estimate comes with an effective size, the number of independent posts that would tell as
much. Intervals and tests need nothing else.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from emoglot.statistics.checking import MIN_CHECKED, Check, Checked, Part
from emoglot.statistics.clusters import Likeness, Overlap
from emoglot.statistics.findings import Share
from emoglot.statistics.groupings import dense, firsts
from emoglot.statistics.intervals import wilson
from emoglot.statistics.labelled_corpus import Floats, Indices, Mask
from emoglot.statistics.selection import Selected

# The variance that the scores leave is judged as if this many more posts had been errors. Without
# it, an interval is far too narrow where a label is rare and the sample holds no error by chance.
PRIOR_ERRORS = 1.0


class Estimates(NamedTuple):
    """An entry a group. A share is NaN where there is none to give."""

    shares: Floats
    sizes: Floats
    likeness: float
    checked: Indices

    def share(self, group: int) -> Share:
        return wilson(float(self.shares[group]), float(self.sizes[group]))


class _Cells(NamedTuple):
    """The posts that have one text and are in one group."""

    codes: Indices  # each post's
    first: Indices  # each cell's first post
    weights: Floats  # each cell's


class Estimator:
    """Estimates for one grouping of the selected posts. `codes` has each post's group."""

    def __init__(self, selected: Selected, codes: Indices) -> None:
        self.selected, self.codes = selected, codes
        self.posts = np.bincount(codes)
        weights = selected.weights(codes)
        self.totals = np.bincount(codes, weights)
        self.weights = _divide(weights, self.totals[codes], 0)  # each group's add up to 1

    def model(self, label: str) -> Estimates:
        said = self.selected.table.values("has", label)[self.selected.indices]
        shares = np.where(self.totals > 0, self._mean(said).clip(0, 1), np.nan)
        likeness = self.likeness(said)
        surplus = self._surplus(self._cells.first, said[self._cells.first], shares)
        sizes = _divide(1, self._own_overlap.total(likeness) + surplus)
        return Estimates(shares, sizes, likeness, np.zeros_like(self.posts))

    def corrected(self, label: str, checked: Checked | None) -> Estimates | None:
        """Return None if the label was not coded. A group with too few checked posts has NaN.

        This is prediction-powered inference: the group's mean score times a factor, plus the
        sample's mean of what that leaves of the true labels.
        """
        if checked is None or (whole := checked.labels.get(label)) is None:
            return None
        check, rows = whole.within(self.selected, self.weights > 0)
        groups, count = self.codes[rows], len(self.posts)
        scores = self.selected.table.values("score", label)[self.selected.indices]
        pulls = check.weights * self.weights[rows]
        pulls /= np.bincount(groups, pulls, count)[groups]
        residuals = check.truth - whole.factor * check.scores
        offsets = np.bincount(groups, pulls * residuals, count)
        shares = (whole.factor * self._mean(scores) + offsets).clip(0, 1)

        # The variance from checking only a sample, as a multiple of share * (1 - share).
        numbers = np.bincount(groups, minlength=count)
        unaided = np.bincount(groups, (1 - 1 / check.weights) * pulls**2, count)
        errors = _matrix(pulls * (residuals - offsets[groups]), groups, count)
        variances = check.variance(errors, between=False) * _divide(numbers, numbers - 1, 1)
        prior = PRIOR_ERRORS * np.bincount(groups, pulls**2, count)
        sampling = _divide(variances + prior * unaided, shares * (1 - shares) + prior, 0)

        likeness = max(self.likeness(scores), self.checked_likeness(check, rows))
        _, distinct = np.unique(self._cells.codes[rows], return_index=True)
        surplus = self._surplus(rows[distinct], check.truth[distinct], shares)
        sizes = _divide(1, sampling + self._own_overlap.total(likeness) + surplus)
        usable = self._correctable(whole, numbers)
        return Estimates(np.where(usable, shares, np.nan), sizes, likeness, numbers)

    def _surplus(self, posts: Indices, labels: Floats, shares: Floats) -> Floats:
        """Return the variance to add where heavy texts have the rarer value of a label.

        One viral post can make most of a small share. `posts` has one post of each known text.
        """
        groups, usual = self.codes[posts], shares * (1 - shares)
        weights = self._cells.weights[self._cells.codes[posts]]
        excess = weights**2 * ((labels - shares[groups]) ** 2 - usual[groups])
        return _divide(np.bincount(groups, excess, len(shares)).clip(0), usual, 0)

    def _correctable(self, check: Check, numbers: Indices) -> Mask:
        counted = self.weights > 0
        missed = self._mean(~check.covered[self.selected.originals])
        enough = np.minimum(MIN_CHECKED, np.bincount(self.codes, counted))
        mask: Mask = (missed == 0) & (numbers >= np.maximum(1, enough))
        return mask

    def correlations(self, estimates: Estimates) -> Floats:
        """Return how the groups' estimates correlate, through shared authors and texts."""
        roots = np.sqrt(np.nan_to_num(estimates.sizes))
        found: Floats = self._overlap.total(estimates.likeness) * np.outer(roots, roots)
        np.fill_diagonal(found, 1)
        return found

    def likeness(self, values: Floats) -> float:
        return self._likeness(values[self.selected.clusters.distinct])

    def checked_likeness(self, check: Part, rows: Indices) -> float:
        clusters = self.selected.clusters
        _, distinct = np.unique(clusters.texts[rows], return_index=True)
        likeness = Likeness(clusters.authors[rows[distinct]], self.codes[rows[distinct]])
        return likeness(check.truth[distinct])

    def _mean(self, values: Floats | Mask) -> Floats:
        return np.bincount(self.codes, self.weights * values).astype(np.float64, copy=False)

    @cached_property
    def _cells(self) -> _Cells:
        codes = self.selected.clusters.texts
        if len(self.selected.clusters.distinct) < len(codes):
            codes = dense(codes * len(self.posts) + self.codes)
        return _Cells(codes, firsts(codes), np.bincount(codes, self.weights))

    @cached_property
    def _likeness(self) -> Likeness:
        clusters = self.selected.clusters
        return Likeness(clusters.authors[clusters.distinct], self.codes[clusters.distinct])

    @cached_property
    def _own_overlap(self) -> Overlap:
        weights = _matrix(self.weights, self.codes, len(self.posts))
        return self.selected.clusters.overlap(weights, between=False)

    @cached_property
    def _overlap(self) -> Overlap:
        return self.selected.clusters.overlap(_matrix(self.weights, self.codes, len(self.posts)))


def _matrix(values: Floats, groups: Indices, count: int) -> Any:
    """Return a row a post, with its value in its group's column."""
    return sparse.coo_array((values, (np.arange(len(values)), groups)), (len(values), count))


def _divide(top: Any, bottom: Any, otherwise: float = np.nan) -> Floats:
    quotients: Floats = np.full(np.shape(bottom), float(otherwise))
    np.divide(top, bottom, out=quotients, where=bottom > 0)
    return quotients
