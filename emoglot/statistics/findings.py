"""What a study answers with. These records are the same in Python and over HTTP."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
lazy import polars as pl

from emoglot.corpus.platforms.emoglot_export import escape_formula

Method = Literal["model", "corrected"]


class Share(NamedTuple):
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float


class Agreement(msgspec.Struct, frozen=True):
    """How the model did on one label in the checked sample. None stands for 0 / 0."""

    label: str
    checked: int
    marked: float  # a post on which the coders are tied is a half
    precision: Share | None
    recall: Share | None
    shared: int  # posts that several coders labelled
    coders_alpha: float | None  # Krippendorff's, on those posts
    model_alpha: float | None  # between the model and one coder at a time, on the same posts


class Findings(msgspec.Struct, frozen=True):
    """A table, with what its reader should be told and a methods paragraph to cite."""

    kind: Literal["shares", "differences", "regression", "themes"]
    columns: list[str]
    rows: list[dict[str, Any]]
    notes: list[str]
    methods: str
    agreement: list[Agreement] = []

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows, schema=self.columns, infer_schema_length=None)

    def csv(self) -> bytes:
        return as_csv(self.columns, ([row[name] for name in self.columns] for row in self.rows))


class Drawn(msgspec.Struct, frozen=True):
    """A post to label. `ticket` records how it was drawn, and must come back with its labels."""

    position: int  # from 1
    id: str
    text: str
    ticket: str


class Outlook(msgspec.Struct, frozen=True):
    """What a sample will tell about a group."""

    group: str
    posts: int
    drawn: int
    # Half the width of each emotion's corrected interval, if the model turns out to be no help.
    margins: dict[str, float]


class Sample(msgspec.Struct, frozen=True):
    """Posts in the order in which to label them. It holds none of the model's answers."""

    posts: list[Drawn]
    emotions: list[str]  # without `neutral`
    further: dict[str, list[str]]  # optional columns and their choices; none means yes or no
    instructions: str
    codebook: dict[str, str]  # what each column means
    outlook: list[Outlook]
    notes: list[str]


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([list(map(_cell, row)) for row in (header, *rows)])
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6) if abs(value) >= 1e-3 else float(f"{value:.3g}")
    if isinstance(value, list):
        value = " | ".join(map(str, value))
    return escape_formula(value) if isinstance(value, str) else value
