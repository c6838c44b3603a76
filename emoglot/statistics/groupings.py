"""Groupings: `event`, `event,language`, `created_at:week` or `created_at:2026-04-09`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from emoglot.errors import InputError
from emoglot.statistics import cells as read
from emoglot.statistics.labelled_corpus import Indices, find, match

BLANK = "(blank)"
# A period's length in Polars, and how it is named.
PERIODS = {
    "hour": ("1h", "%Y-%m-%dT%H:%M%:z"),
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%Y-%m-%d"),
    "month": ("1mo", "%Y-%m"),
    "quarter": ("1q", "%Y-%m"),
    "year": ("1y", "%Y"),
}


class Term(NamedTuple):
    """A column, and what follows the colon after it, if anything."""

    column: str
    form: str = ""

    def __str__(self) -> str:
        return f"{self.column}:{self.form}" if self.form else self.column


class Factor(NamedTuple):
    """A term's levels, and the level of each post. `BLANK`, if there is one, comes last."""

    term: Term
    codes: Indices
    levels: list[str]


class Groups(NamedTuple):
    """The groups that hold a post. With no term there is one, of all the posts."""

    terms: tuple[Term, ...]
    codes: Indices  # each post's group
    keys: list[tuple[str, ...]]  # each group's level of each term

    def name(self, group: int) -> str:
        return ", ".join(self.keys[group]) or "all"


def parse_terms(text: str, columns: Sequence[str], forms: Sequence[str] = ()) -> tuple[Term, ...]:
    """`forms` are allowed after a colon, beside periods and dates."""
    parts = [text] if find(text, columns) else text.split(",")  # a name may hold a comma
    return tuple(dict.fromkeys(_term(part, columns, forms) for part in parts))


def _term(text: str, columns: Sequence[str], forms: Sequence[str]) -> Term:
    cuts = [at for at, char in enumerate(text) if char == ":" and find(text[:at], columns)]
    if find(text, columns) or not cuts:
        column = match(text if find(text, columns) else text.partition(":")[0], columns)
        if column == "created_at":
            raise InputError(
                f"Say how to group {column}: by a period, like {column}:week, or before and after "
                f"a date, like {column}:2026-03-14."
            )
        return Term(column)
    column, form = match(text[: cuts[-1]], columns), text[cuts[-1] + 1 :].strip()
    if form.lower() in (*PERIODS, *forms):
        return Term(column, form.lower())
    if not form[:1].isdecimal():
        raise InputError(
            f"After {column}: comes one of {', '.join([*PERIODS, *forms])} or a date, not {form!r}."
        )
    for date in form.split("|"):
        read.span(date, "UTC")
    return Term(column, form)


def factor(term: Term, cells: pl.Series, zone: str) -> Factor:
    """Periods are in the order of time, and other levels in that of their numbers or letters."""
    if term.form in PERIODS:
        every, pattern = PERIODS[term.form]
        cells = read.times(cells, term.column, zone).dt.truncate(every)
        values = cells.drop_nulls().unique().sort()
        levels = values.dt.strftime(pattern).to_list()
    elif term.form:
        edges = sorted({read.span(d, zone)[0]: d.strip() for d in term.form.split("|")}.items())
        times = read.times(cells, term.column, zone)
        cells = sum(((times >= edge).cast(pl.Int64) for edge, _ in edges), pl.Series([0]))
        dates = [date for _, date in edges]
        between = [f"from {a}, before {b}" for a, b in pairwise(dates)]
        levels = [f"before {dates[0]}", *between, f"from {dates[-1]}"]
        values = pl.Series(range(len(levels)))
    else:
        values = (cells := cells.cast(pl.String)).drop_nulls().unique().sort()
        if not (numbers := read.as_numbers(values)).has_nulls():
            values = values.gather(np.argsort(numbers.to_numpy(), kind="stable"))
        levels = values.to_list()
    codes = cells.replace_strict(
        values, pl.Series(np.arange(len(levels))), default=len(levels), return_dtype=pl.Int64
    )
    return Factor(term, codes.to_numpy(), [*levels, BLANK] if cells.has_nulls() else levels)


def cross(factors: Sequence[Factor], posts: int) -> Groups:
    codes = np.zeros(posts, np.int64)
    for own in factors:
        codes = dense(codes * len(own.levels) + own.codes)
    first = firsts(codes)
    levels = [[own.levels[code] for code in own.codes[first].tolist()] for own in factors]
    keys: list[Any] = list(zip(*levels, strict=True)) if factors else [()] * len(first)
    return Groups(tuple(own.term for own in factors), codes, keys)


def dense(keys: Indices | pl.Series) -> Indices:
    """Number the distinct keys from 0, in their order."""
    return (pl.Series(keys).rank("dense").cast(pl.Int64) - 1).to_numpy()


def firsts(codes: Indices) -> Indices:
    """Return where each of the dense codes first occurs."""
    first = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first
