"""An export's columns, and a labelled post as a row of them."""

from collections.abc import Callable
from itertools import compress
from typing import Any

import msgspec

from emoglot.corpus.dates import format_time
from emoglot.corpus.platforms.export import LEADING_COLUMNS
from emoglot.corpus.summary import Summary
from emoglot.exports.pseudonyms import Pseudonyms, is_shareable
from emoglot.posts import Labelled


class Layout(msgspec.Struct, frozen=True):
    labels: tuple[str, ...]
    intensities: bool
    translation: bool
    summary: Summary


class Field(msgspec.Struct, frozen=True):
    name: str
    type: str  # an extra column's type, or "emotions", "score", "level" or "time"


class Rows:
    """Turns labelled posts into lists of JSON values, in the order of `fields`."""

    def __init__(self, layout: Layout, pseudonym_key: bytes | None = None) -> None:
        self._layout = layout
        self.pseudonyms = None if pseudonym_key is None else Pseudonyms(pseudonym_key)
        extras = [c for c in layout.summary.extras if not self.pseudonyms or is_shareable(c)]
        self._extras = [column.name for column in extras]
        first = [
            *(Field(name, "string") for name in LEADING_COLUMNS),
            Field("emotions", "emotions"),
        ]
        last = [Field("translation", "string")] if layout.translation else []
        last += [Field("created_at", "time"), Field("author", "string"), Field("source", "string")]
        scores = [Field(label, "score") for label in layout.labels]
        if layout.intensities:
            scores += [Field(f"{label}_intensity", "level") for label in layout.labels]
        self.fields = first + _apart(scores, first + last, "score_") + last
        self.fields += _apart([Field(c.name, c.type) for c in extras], self.fields, "input_")
        self.names = [field.name for field in self.fields]
        self._nothing = [None] * len(layout.labels)

    def __call__(self, row: Labelled) -> list[Any]:
        if self.pseudonyms:
            row = self.pseudonyms.apply(row, self._extras)
        post, layout = row.post, self._layout
        scored = row.status == "ok" and row.scores is not None
        emotions = list(compress(layout.labels, row.levels or ())) if scored else None
        cells: list[Any] = [post.id, post.text, row.status, row.note, row.language, emotions or []]
        cells += (scored and row.scores) or self._nothing
        if layout.intensities:
            cells += (scored and row.levels) or self._nothing
        if layout.translation:
            cells.append(row.translation)
        cells += (format_time(post.created_at), post.author, post.source)
        cells += map(post.extra.get, self._extras)
        return cells


def row_maker(
    layout: Layout, *, pseudonym_key: bytes | None = None
) -> Callable[[Labelled], dict[str, Any]]:
    """Return a function that gives a post's row as JSON lines has it."""
    rows = Rows(layout, pseudonym_key)
    return lambda row: dict(zip(rows.names, rows(row), strict=True))


def _apart(fields: list[Field], others: list[Field], prefix: str) -> list[Field]:
    """Prefix each name that another column has. Spreadsheets and SQL ignore letter case."""
    reserved = {field.name.casefold() for field in others}
    taken = reserved | {field.name.casefold() for field in fields}
    result = []
    for field in fields:
        name = field.name
        if name.casefold() in reserved:
            while name.casefold() in taken:
                name = prefix + name
            taken.add(name.casefold())
        result.append(Field(name, field.type))
    return result
