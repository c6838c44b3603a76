"""Differences between groups' shares, and between those differences."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from emoglot.errors import InputError
from emoglot.statistics.checking import Checked
from emoglot.statistics.estimates import Estimates, Estimator
from emoglot.statistics.groupings import BLANK, Factor, Groups, cross
from emoglot.statistics.intervals import Contrasts, holm, simultaneous_z
from emoglot.statistics.labelled_corpus import find
from emoglot.statistics.selection import Selected

MAX_TESTS = 10_000
MAX_GROUPS = 2_000
COLUMNS = [
    *("label", "by", "group", "versus", "within", "within_versus", "difference", "low", "high"),
    *("p", "p_adjusted", "low_adjusted", "high_adjusted", "method"),
]


class Pairing(NamedTuple):
    """`group` minus `versus`, within `within`; less the same within `within_versus`, if given."""

    group: str
    versus: str
    within: str | None
    within_versus: str | None
    members: tuple[int, int, int, int]  # the groups whose shares it takes
    signs: tuple[int, int, int, int]


def difference_table(
    selected: Selected, labels: Sequence[str], checked: Checked | None, versus: Sequence[str]
) -> list[dict[str, Any]]:
    """A difference is corrected only if all its groups are. Otherwise all are the model's."""
    if not selected.groupings:
        raise InputError(
            "Say what to compare: give a column to group by, or columns to regress on."
        )
    factors = [[selected.factor(term) for term in terms] for terms in selected.groupings]
    refuse_unknown(versus, [own for crossed in factors for own in crossed])
    work, most = [], MAX_TESTS // len(labels)
    for crossed in factors:
        groups = cross(crossed, len(selected))
        estimator = Estimator(selected, groups.codes)
        pairings = list(islice(_pairings(groups, estimator, crossed, versus), most + 1))
        by, most = ",".join(map(str, groups.terms)), most - len(pairings)
        if most < 0 or len(groups.keys) > MAX_GROUPS:
            raise InputError(
                f"The {len(groups.keys):,} groups of {by} make too many comparisons: the limits "
                f"are {MAX_GROUPS:,} groups and {MAX_TESTS:,} tests. Choose fewer groups or "
                "labels, or one group to compare the others with."
            )
        if not pairings:
            raise InputError(f"These posts have no two groups of {by} to compare.")
        work.append((by, estimator, pairings))

    z = simultaneous_z(len(labels) * sum(len(pairings) for *_, pairings in work))
    rows: list[dict[str, Any]] = []
    for by, estimator, pairings in work:
        for label in labels:
            found = _test(estimator, estimator.model(label), pairings, z, "model")
            if corrected := estimator.corrected(label, checked):
                better = _test(estimator, corrected, pairings, z, "corrected")
                pairs = zip(found, better, strict=True)
                found = [old if np.isnan(new["difference"]) else new for old, new in pairs]
            rows += ({"label": label, "by": by} | row for row in found)
    for row, adjusted in zip(rows, holm(np.array([row["p"] for row in rows])), strict=True):
        row["p_adjusted"] = float(adjusted)
    return [{column: row[column] for column in COLUMNS} for row in rows]


def refuse_unknown(versus: Sequence[str], factors: Sequence[Factor]) -> None:
    for name in versus:
        if not any(find(name, own.levels) for own in factors):
            known = ", ".join(level for own in factors for level in own.levels[:10])
            raise InputError(f"There is no group {name!r} to compare with. Try {known}.")


def reference(versus: Sequence[str], levels: Sequence[str]) -> str | None:
    return next(filter(None, (find(name, levels) for name in versus)), None)


def _pairs(levels: list[str], in_time: bool, versus: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield (earlier, later). Periods follow each other, and other groups all meet."""
    if base := reference(versus, levels):
        return ((base, level) for level in levels if level != base)
    return pairwise(levels) if in_time else combinations(levels, 2)


def _pairings(
    groups: Groups, estimator: Estimator, factors: list[Factor], versus: Sequence[str]
) -> Iterator[Pairing]:
    """The first term's groups are compared within each group of the other terms."""
    dated = [bool(own.term.form) for own in factors]
    cells = {
        (key[0], ", ".join(key[1:])): group
        for group, key in enumerate(groups.keys[:MAX_GROUPS])
        if estimator.totals[group] and (BLANK, True) not in zip(key, dated, strict=True)
    }
    present = {level for level, _ in cells}
    levels = [level for level in factors[0].levels if level in present]
    order = cross(factors[1:], len(groups.codes)).keys
    settings = [", ".join(key) for key in order]
    for old, new in _pairs(levels, dated[0], versus):
        both = [own for own in settings if (old, own) in cells and (new, own) in cells]
        for own in both:
            members = (cells[new, own], cells[old, own]) * 2
            yield Pairing(new, old, own or None, None, members, (1, -1, 0, 0))
        for base, own in _pairs(both, dated[1:] == [True], versus):
            members = cells[new, own], cells[old, own], cells[new, base], cells[old, base]
            yield Pairing(new, old, own, base, members, (1, -1, -1, 1))


def _test(
    estimator: Estimator, estimates: Estimates, pairings: list[Pairing], z: float, method: str
) -> list[dict[str, Any]]:
    contrasts = Contrasts(
        np.array([pairing.members for pairing in pairings]),
        np.array([pairing.signs for pairing in pairings], np.float64),
        estimates.shares,
        estimates.sizes,
        estimator.correlations(estimates),
    )
    names = "difference", "low", "high", "p", "low_adjusted", "high_adjusted"
    numbers = contrasts.values, *contrasts.limits(), contrasts.p_values(), *contrasts.limits(z)
    return [
        pairing._asdict() | dict(zip(names, row, strict=True)) | {"method": method}
        for pairing, row in zip(pairings, np.transpose(numbers).tolist(), strict=True)
    ]
