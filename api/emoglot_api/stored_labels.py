"""Stored samples, in the forms that statistics and adapting read."""

from collections.abc import Iterator, Sequence
from functools import partial
from io import BytesIO
from typing import Annotated, Any, NamedTuple

from fastapi import Query
from sqlalchemy import Connection

from emoglot.corpus.inputs import Input
from emoglot.errors import InputError
from emoglot.posts import NEUTRAL
from emoglot.records import Marks
from emoglot.statistics.findings import Sample, as_csv
from emoglot.statistics.options import MAX_SHEETS
from emoglot.statistics.sheets import TICKET_COLUMN, Sheet, sheet_of
from emoglot_api import forms
from emoglot_api.access import IdField
from emoglot_db import coders, samples
from emoglot_db.tokens import Caller

SampleIds = Annotated[
    list[IdField],
    Query(default_factory=list, max_length=MAX_SHEETS, description="Stored samples, by id."),
]


class Coded(NamedTuple):
    """One coder's labels of a sample's first posts."""

    name: str
    sample: Sample
    marks: list[Marks]

    def sheet(self) -> Sheet:
        positions = (post.position for post in self.sample.posts)
        return sheet_of(self.sample, self.name, dict(zip(positions, self.marks, strict=False)))

    def csv(self) -> bytes:
        """The labelled rows, as they would be in a sheet."""
        emotions, further = self.sample.emotions, self.sample.further
        rows: list[list[Any]] = [
            [
                *(post.position, post.id, post.text),
                *(marks[own] for own in (*emotions, *further)),
                *(not any(marks[own] for own in emotions), post.ticket),
            ]
            for post, marks in zip(self.sample.posts, self.marks, strict=False)
        ]
        header = ["position", "id", "text", *emotions, *further, NEUTRAL, TICKET_COLUMN]
        return as_csv(header, ([int(c) if isinstance(c, bool) else c for c in row] for row in rows))


def stored(db: Connection, who: Caller, sample_ids: Sequence[int]) -> Iterator[Coded | forms.File]:
    """Yield each uploaded sheet, and the work of each coder who has begun."""
    for sample_id in dict.fromkeys(sample_ids):
        sample, content = samples.show(db, who, sample_id), samples.content(db, who, sample_id)
        if isinstance(content, bytes):
            yield forms.File("file", sample.name, BytesIO(content))
            continue
        if not (begun := [coder for coder in sample.coders if coder.labelled]):
            raise InputError(f"Nobody has labelled a post of {sample.name} yet.")
        for coder in begun:
            yield Coded(f"{sample.name} ({coder.name})", content, coders.all_marks(db, coder.id))


def as_inputs(db: Connection, who: Caller, sample_ids: Sequence[int]) -> Iterator[Input]:
    """Yield the same as files. They are numbered, since two files may not have one name."""
    for number, own in enumerate(stored(db, who, sample_ids), 1):
        if isinstance(own, Coded):
            yield Input(f"{number}. {own.name}.csv", partial(BytesIO, own.csv()))
        else:
            yield Input(f"{number}. {own.name}", partial(BytesIO, own.content.read()))
