"""Posts that share a text or an author are not independent draws.

Two posts with one text have the same label. Two texts by one author have labels that correlate
by a `likeness`, which is estimated. Variances follow from those two rules. The usual
cluster-robust estimate agrees where clusters are small, but is far too low where one text or
author makes up much of a group.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse, special

from emoglot.statistics.groupings import dense, firsts
from emoglot.statistics.intervals import Z
from emoglot.statistics.labelled_corpus import Floats, Indices


class Overlap(NamedTuple):
    """Sums over pairs of posts, of the product of their values."""

    same_text: Any
    same_author: Any  # and another text

    def total(self, likeness: float) -> Any:
        return self.same_text + likeness * self.same_author


@dataclass(frozen=True)
class Clusters:
    """Dense codes for each post. A text with no author has an author of its own."""

    texts: Indices
    authors: Indices

    @classmethod
    def of(cls, text_keys: pl.Series, author_keys: pl.Series) -> Clusters:
        texts = dense(text_keys)
        if author_keys.null_count() == len(author_keys):
            return cls(texts, texts)
        return cls(texts, dense(author_keys.fill_null(text_keys)))

    @cached_property
    def _both(self) -> Indices:
        if self.authors is self.texts:
            return self.texts
        return dense(self.texts * (self.authors.max() + 1) + self.authors)

    @cached_property
    def distinct(self) -> Indices:
        """The first post with each text."""
        return firsts(self.texts)

    def overlap(self, values: Any, *, between: bool = True) -> Overlap:
        """`values` is a sparse matrix with a row a post.

        Each sum is a matrix over its columns or, without `between`, only the diagonal.
        """
        values = values.tocoo()

        def products(codes: Indices) -> Any:
            shape = len(codes), values.shape[1]
            sums = sparse.csr_array((values.data, (codes[values.row], values.col)), shape)
            return (sums.T @ sums).toarray() if between else sums.power(2).sum(axis=0)

        texts = products(self.texts)
        if self.authors is self.texts:
            return Overlap(texts, 0 * texts)
        return Overlap(texts, products(self.authors) - products(self._both))


class Likeness:
    """Estimates how strongly the values of one author's texts correlate, within groups."""

    def __init__(self, authors: Indices, groups: Indices) -> None:
        """There is an author and a group for each distinct text."""
        self._groups, self._sizes = groups, np.maximum(1, np.bincount(groups))
        self._paired = np.flatnonzero(np.bincount(authors)[authors] > 1)
        self._authors = dense(authors[self._paired])
        self._counts = np.bincount(self._authors)
        self._factor = 0.0
        if len(self._paired):
            groups = groups[self._paired]
            cells = dense(self._authors * len(self._sizes) + groups)
            # A group's mean absorbs this much of its authors' differences: all, if it has one.
            absorbed = float(np.mean(np.bincount(cells)[cells] / self._sizes[groups]))
            freedom = (1 - absorbed) * len(groups) ** 2 / float((self._counts**2).sum())
            if absorbed < 0.95:  # with few authors, widen as Student's t does
                self._factor = (special.stdtrit(max(2, freedom), 0.975) / Z) ** 2 / (1 - absorbed)

    def __call__(self, values: Floats) -> float:
        if not self._factor:
            return 0.0
        means = np.bincount(self._groups, values) / self._sizes
        residuals = (values - means[self._groups])[self._paired]
        sums, squares = (np.bincount(self._authors, own) for own in (residuals, residuals**2))
        if (spread := float(squares.sum())) < 1e-12:
            return 0.0
        products = float(((sums**2 - squares) / (self._counts - 1)).sum())
        return min(1.0, max(0.0, self._factor * products / spread))
