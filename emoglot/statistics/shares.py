"""Each label's share in each group."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from emoglot.errors import InputError
from emoglot.statistics.checking import Checked
from emoglot.statistics.estimates import Estimator
from emoglot.statistics.findings import Share
from emoglot.statistics.groupings import Term
from emoglot.statistics.intervals import limits
from emoglot.statistics.labelled_corpus import Indices
from emoglot.statistics.selection import Selected

MAX_ROWS = 500_000
_RESULTS = ("label", "posts", "share", "low", "high", "method", "checked")


class Group(NamedTuple):
    """One group's shares both ways, for a figure."""

    name: str
    posts: int
    model: dict[str, Share]
    corrected: dict[str, Share]  # of the labels that can be corrected in this group
    checked: int

    def best(self, label: str) -> Share:
        return self.corrected.get(label) or self.model[label]


def summarise(
    selected: Selected,
    codes: Indices,
    names: dict[int, str],
    labels: Sequence[str],
    checked: Checked | None,
) -> dict[int, Group]:
    """Return the named groups, apart from any in which no post counts."""
    estimator = Estimator(selected, codes)
    model = {label: estimator.model(label) for label in labels}
    corrected = {label: e for label in labels if (e := estimator.corrected(label, checked))}
    return {
        code: Group(
            name,
            int(estimator.posts[code]),
            {label: own.share(code) for label, own in model.items()},
            {k: own.share(code) for k, own in corrected.items() if not np.isnan(own.shares[code])},
            max((int(own.checked[code]) for own in corrected.values()), default=0),
        )
        for code, name in names.items()
        if code < len(estimator.totals) and estimator.totals[code]
    }


def share_table(
    selected: Selected, labels: Sequence[str], checked: Checked | None
) -> tuple[list[str], list[dict[str, Any]]]:
    """Return columns and rows. A row has None under the columns of the other groupings."""
    unit = selected.selection.count
    headings = _headings([term for terms in selected.groupings for term in terms], unit)
    columns = [*headings.values(), *_RESULTS, *([] if unit == "posts" else [unit])]
    rows: list[dict[str, Any]] = []
    for terms in selected.groupings or [()]:
        groups = selected.groups(terms)
        if len(rows) + len(groups.keys) * len(labels) > MAX_ROWS:
            raise InputError(
                f"{len(groups.keys):,} groups would make more than {MAX_ROWS:,} rows. Choose fewer "
                "posts, groups or labels."
            )
        estimator = Estimator(selected, groups.codes)
        results = [_results(estimator, label, checked) for label in labels]
        units = np.bincount(groups.codes, 1 / selected.copies(groups.codes))
        for group in np.flatnonzero(estimator.totals).tolist():
            start: dict[str, Any] = dict.fromkeys(columns)
            start |= zip(map(headings.get, terms), groups.keys[group], strict=True)  # type: ignore[arg-type]
            start[unit] = round(units[group])
            rows += (start | dict(zip(_RESULTS, own[group], strict=True)) for own in results)
    return columns, rows


def _results(estimator: Estimator, label: str, checked: Checked | None) -> list[tuple[Any, ...]]:
    model = estimator.model(label)
    corrected = estimator.corrected(label, checked)
    fixed = ~np.isnan(corrected.shares) if corrected else np.zeros(len(model.shares), bool)
    corrected = corrected or model
    shares = np.where(fixed, corrected.shares, model.shares)
    low, high = limits(shares, np.where(fixed, corrected.sizes, model.sizes))
    methods = np.where(fixed, "corrected", "model")
    columns = estimator.posts, shares, low, high, methods, corrected.checked
    return [(label, *row) for row in zip(*(own.tolist() for own in columns), strict=True)]


def _headings(terms: Sequence[Term], unit: str) -> dict[Term, str]:
    """Name a term's column as the input does, unless another has that name."""
    headings = {}
    for term in terms:
        twice = any(other.column == term.column and other != term for other in terms)
        name = str(term) if twice else term.column
        headings[term] = f"input_{name}" if name.casefold() in (*_RESULTS, unit) else name
    return headings


def together(selected: Selected) -> dict[tuple[str, str], tuple[int, float]]:
    """For each pair of emotions, the posts that the model gives both, and their weight."""
    emotions = list(selected.table.emotions)[:-1]
    weights = selected.weights(np.zeros(len(selected), np.int64))
    has = np.array([selected.table.values("has", e)[selected.indices] for e in emotions])
    counts, totals = has @ has.T, (has * weights) @ has.T
    return {
        (a, b): (int(counts[m, n]), float(totals[m, n]))
        for m, a in enumerate(emotions)
        for n, b in enumerate(emotions)
    }
