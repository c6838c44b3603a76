"""Conditions on a column, such as `language=en|de`, `likes>=10` or `created_at<2026-04`."""

import operator
import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import polars as pl

from emoglot.errors import InputError
from emoglot.statistics import cells as read
from emoglot.statistics.labelled_corpus import Mask, find, match

_SIGN = re.compile(r"!=|!~|<=|>=|==|[=<>~]")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WORDS = {
    "=": "is",
    "!=": "is not",
    "~": "contains",
    "!~": "does not contain",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
_DATE_WORDS = {"=": "is in", "!=": "is not in", "<": "is before", ">": "is after"}
_DATE_WORDS |= {"<=": "is in or before", ">=": "is in or after"}


class Condition(NamedTuple):
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str, columns: Sequence[str]) -> Condition:
        if not (signs := list(_SIGN.finditer(text))):
            raise InputError(
                f"{text!r} is not a condition. Write a column, one of = != < <= > >= ~ !~ and a "
                "value, like language=en."
            )
        # A column's own name may hold a sign.
        sign = next((s for s in signs if find(text[: s.start()], columns)), signs[0])
        column, value = match(text[: sign.start()], columns), text[sign.end() :].strip()
        return cls(column, sign[0].replace("==", "="), value)

    @property
    def choices(self) -> list[str]:
        return [choice.strip() for choice in self.value.split("|")]

    @property
    def on_dates(self) -> bool:
        ordered = self.sign in _ORDERS and read.looks_like_date(self.value)
        return ordered or (self.column == "created_at" and bool(self.value))

    def describe(self) -> str:
        words = (_WORDS | _DATE_WORDS if self.on_dates else _WORDS)[self.sign]
        values = " or ".join(f"“{choice}”" if choice else "blank" for choice in self.choices)
        return f"{self.column} {words} {values}"

    def holds(self, cells: pl.Series, zone: str) -> Mask:
        """A blank cell is below, above and equal to nothing, apart from a blank value."""
        if self.on_dates:
            found = self._on_dates(read.times(cells, self.column, zone), zone)
        elif self.sign in _ORDERS:
            if (limit := read.as_numbers(pl.Series([self.value]))[0]) is None:
                raise InputError(f"{self.sign} needs a number or a date, not {self.value!r}.")
            found = _ORDERS[self.sign](read.numbers(cells, self.column), limit)
        else:
            found = self._on_text(cells.cast(pl.String))
        mask: Mask = found.fill_null(False).to_numpy()
        return ~mask if self.sign.startswith("!") else mask

    def _on_dates(self, times: pl.Series, zone: str) -> pl.Series:
        if self.sign in ("=", "!="):
            spans = (read.span(choice, zone) for choice in self.choices)
            return reduce(operator.or_, (times.is_between(*s, closed="left") for s in spans))
        if self.sign not in _ORDERS:
            raise InputError(f"Dates are compared with =, !=, <, <=, > or >=, not {self.sign}.")
        start, stop = read.span(self.value, zone)
        edge = start if self.sign in ("<", ">=") else stop
        return times < edge if "<" in self.sign else times >= edge

    def _on_text(self, cells: pl.Series) -> pl.Series:
        folded = cells.fill_null("").str.to_lowercase()
        choices = [choice.lower() for choice in self.choices]
        if "~" in self.sign:
            return folded.str.contains_any([choice for choice in choices if choice])
        if choices[1:] and (whole := folded == self.value.lower()).any():
            return whole  # the value itself holds a |
        # One export has 2 where another has 2.0.
        folded = folded.str.replace(r"^(-?\d+)\.0+$", "$1")
        choices = [re.sub(r"^(-?\d+)\.0+$", r"\1", choice) for choice in choices]
        for written, choice in zip(self.choices, choices, strict=True):
            # A misspelt value would otherwise keep or drop posts unnoticed.
            if choice and not (folded == choice).any():
                common = cells.drop_nulls().value_counts(sort=True).to_series().head(8)
                raise InputError(
                    f"No scored post has {written!r} under {self.column}. Its commonest values "
                    f"are: {', '.join(value[:40] for value in common) or 'none'}."
                )
        return folded.is_in(choices)
