"""A regression's predictors, from terms such as `event`, `likes:log` or `type,created_at:month`."""

from collections.abc import Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

import numpy as np
import polars as pl

from emoglot.errors import InputError
from emoglot.statistics import cells as read
from emoglot.statistics.differences import reference, refuse_unknown
from emoglot.statistics.groupings import BLANK, Factor, Term, cross, dense, firsts, parse_terms
from emoglot.statistics.labelled_corpus import Floats, Indices, Mask
from emoglot.statistics.selection import Selected

MAX_COEFFICIENTS = 60
INTERCEPT = "(intercept)"


class Predictors(NamedTuple):
    """Posts with equal predictors share a row of `matrix`."""

    names: list[tuple[str, str | None, str | None]]  # each column's term, level and reference
    matrix: Floats
    rows: Indices  # each post's
    groups: Indices  # each post's, among the terms that are not numbers
    weights: Floats  # each post's; 0 if it lacks a number or a date
    incomplete: int


class _Coding(NamedTuple):
    """A term's columns: `values` has a row for each of its codes."""

    codes: Indices
    levels: list[str | None]
    base: str | None
    values: Floats


def predictors(selected: Selected, on: Sequence[str], versus: Sequence[str]) -> Predictors:
    """Crossed terms give each one's own effect, and their interactions."""
    crossed = [parse_terms(text, selected.table.names, ("groups", "log")) for text in on]
    read_terms = {term: _read(selected, term) for terms in crossed for term in terms}
    factors = [own for own in read_terms.values() if isinstance(own, Factor)]
    refuse_unknown(versus, factors)
    complete = np.all([_known(own) for own in read_terms.values()], axis=0)
    groups = cross(factors, len(selected)).codes
    weights = selected.weights(2 * groups + complete) * complete
    codings = {term: _code(term, own, weights, versus) for term, own in read_terms.items()}
    effects = {
        frozenset(part): part
        for terms in crossed
        for size in range(1, len(terms[:8]) + 1)
        for part in combinations(terms, size)
    }.values()
    if sum(prod(len(codings[t].levels) for t in part) for part in effects) >= MAX_COEFFICIENTS:
        raise _too_many()

    rows = np.zeros(len(selected), np.int64)
    for coding in codings.values():
        rows = dense(rows * len(coding.values) + coding.codes)
    first = firsts(rows)
    names: list[tuple[str, str | None, str | None]] = [(INTERCEPT, None, None)]
    columns = [np.ones(len(first))]
    for part in sorted(effects, key=len):
        own = [codings[term] for term in part]
        for picks in product(*(range(len(coding.levels)) for coding in own)):
            chosen = list(zip(own, picks, strict=True))
            levels = ", ".join(filter(None, (coding.levels[n] for coding, n in chosen)))
            bases = ", ".join(filter(None, (coding.base for coding in own)))
            names.append((",".join(map(str, part)), levels or None, bases or None))
            columns.append(np.prod([c.values[c.codes[first], n] for c, n in chosen], axis=0))
    return Predictors(names, np.transpose(columns), rows, groups, weights, int((~complete).sum()))


def _too_many() -> InputError:
    return InputError(
        f"A regression has at most {MAX_COEFFICIENTS} coefficients, one for each group of a "
        "column. Choose fewer columns or groups."
    )


def _read(selected: Selected, term: Term) -> Factor | Floats:
    """A column of numbers is a number, unless `:groups` follows it."""
    cells = selected.cells(term.column)
    if term.form == "log":
        numbers = read.numbers(cells, term.column)
        if (numbers < 0).any():
            raise InputError(f"The column {term.column} has negative numbers, which have no log.")
        return numbers.log1p().to_numpy()
    if not term.form and cells.dtype == pl.String and term.column not in ("author", "source"):
        numbers = read.as_numbers(cells)
        if numbers.null_count() == cells.null_count():
            return numbers.to_numpy()
    return selected.factor(Term(term.column) if term.form == "groups" else term)


def _known(own: Factor | Floats) -> Mask:
    if not isinstance(own, Factor):
        return ~np.isnan(own)
    undated = bool(own.term.form) and own.levels[-1] == BLANK
    mask: Mask = own.codes < len(own.levels) - undated
    return mask


def _code(term: Term, own: Factor | Floats, weights: Floats, versus: Sequence[str]) -> _Coding:
    """Groups are set against the first period, or else the largest group."""
    if not isinstance(own, Factor):
        values, codes = np.unique(np.nan_to_num(own), return_inverse=True)
        return _Coding(codes, [None], None, values[:, None])
    totals = np.bincount(own.codes, weights, len(own.levels))
    present = np.flatnonzero(totals).tolist()
    if len(present) < 2:
        raise InputError(f"These posts have only one group of {term}, so it explains nothing.")
    if len(present) > MAX_COEFFICIENTS:
        raise _too_many()
    usual = own.levels[present[0] if own.term.form else totals.argmax()]
    base = reference(versus, [own.levels[n] for n in present]) or usual
    others = [n for n in present if own.levels[n] != base]
    indicators = (np.arange(len(own.levels))[:, None] == others).astype(np.float64)
    return _Coding(own.codes, [own.levels[n] for n in others], base, indicators)
