"""An export's columns, and a labelled post as a row of them."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import msgspec

from emoglot.corpus.platforms.emoglot_export import LEADING_COLUMNS
from emoglot.corpus.summary import Summary
from emoglot.exports.pseudonyms import Pseudonyms, is_shareable
from emoglot.pipeline.definition import Definition, SideHead
from emoglot.posts import NEUTRAL, NEUTRAL_LABELS, Labelled

_PRESENT = {None: None, 0: 0, 1: 1, 2: 1, 3: 1}  # by level


class Layout(msgspec.Struct, frozen=True):
    """What decides an export's columns: the pipeline's outputs and the corpus's summary."""

    labels: tuple[str, ...]
    intensities: bool
    translation: bool
    summary: Summary
    side_heads: tuple[SideHead, ...] = ()

    @classmethod
    def of(cls, definition: Definition, summary: Summary) -> Layout:
        translates = definition.translator is not None
        labels, side_heads = definition.labels, definition.side_heads
        return cls(labels, definition.intensities, translates, summary, side_heads)


class Field(msgspec.Struct, frozen=True):
    name: str
    type: str  # an extra column's type, or "emotions", "score", "level" or "time"


class Rows:
    """Turns labelled posts into columns of JSON values, in the order of `fields`."""

    def __init__(self, layout: Layout, pseudonym_key: bytes | None = None) -> None:
        self._layout = layout
        self.pseudonyms = None if pseudonym_key is None else Pseudonyms(pseudonym_key)
        extras = [c for c in layout.summary.extras if not self.pseudonyms or is_shareable(c)]
        self._extras = [column.name for column in extras]
        self.dropped = [c.name for c in layout.summary.extras if c not in extras]
        first = [
            *(Field(name, "string") for name in LEADING_COLUMNS),
            Field("emotions", "emotions"),
        ]
        last = [Field("translation", "string")] if layout.translation else []
        last += [Field("created_at", "time"), Field("author", "string"), Field("source", "string")]
        scores = [Field(label, "score") for label in layout.labels]
        if layout.intensities:
            scores += [Field(f"{label}_intensity", "level") for label in layout.labels]
        scores += [field for head in layout.side_heads for field in side_fields(head)]
        own = first + _apart(scores, first + last, "score_") + last
        self._indicated = _indicated(layout)
        indicators = [Field(f"has_{name}", "level") for name in [*self._indicated, NEUTRAL]]
        indicators = _apart(indicators, own, "label_")
        inputs = _apart([Field(c.name, c.type) for c in extras], own + indicators, "input_")
        self.fields = own + inputs + indicators
        # Each column that came with the posts: its name here -> its name there.
        self.inputs = dict(zip((field.name for field in inputs), self._extras, strict=True))
        self.names = [field.name for field in self.fields]
        self._nothing = [None] * (
            len(layout.labels) + sum(len(h.labels) for h in layout.side_heads)
        )

    def columns(self, batch: Sequence[Labelled]) -> list[Sequence[Any]]:
        if self.pseudonyms:
            batch = [self.pseudonyms.apply(row, self._extras) for row in batch]
        layout, nothing = self._layout, self._nothing
        posts = [row.post for row in batch]
        scores = [row.scores if row.status == "ok" and row.scores else nothing for row in batch]
        levels = [row.levels if row.status == "ok" and row.levels else nothing for row in batch]
        emotions = [list(compress(layout.labels, present)) for present in levels]
        by_label: list[Sequence[Any]] = [*zip(*levels, strict=True)]
        columns: list[Sequence[Any]] = [
            [post.id for post in posts],
            [post.text for post in posts],
            [row.status for row in batch],
            [row.note for row in batch],
            [row.language for row in batch],
            emotions,
        ]
        columns += self._score_columns([*zip(*scores, strict=True)], by_label)
        if layout.translation:
            columns.append([row.translation for row in batch])
        return [
            *columns,
            msgspec.to_builtins([post.created_at for post in posts]),
            [post.author for post in posts],
            [post.source for post in posts],
            *([post.extra.get(name) for post in posts] for name in self._extras),
            *(list(map(_PRESENT.get, by_label[n])) for n in self._indicated.values()),
            [None if a is nothing else int(not b) for a, b in zip(levels, emotions, strict=True)],
        ]

    def _score_columns(
        self, scores: list[Sequence[Any]], levels: list[Sequence[Any]]
    ) -> list[Sequence[Any]]:
        end = len(self._layout.labels)
        columns = scores[:end] + (levels[:end] if self._layout.intensities else [])
        for head in self._layout.side_heads:
            start, end = end, end + len(head.labels)
            if head.activation == "softmax":
                rows = zip(*levels[start:end], strict=True)
                winners = [next(compress(head.labels, row), None) for row in rows]
                columns += [winners, *scores[start:end]]
            else:
                columns += scores[start:end] + levels[start:end]
        return columns

    def records(self, batch: Sequence[Labelled]) -> list[dict[str, Any]]:
        """Return one dict a post, keyed by column name."""
        rows = zip(*self.columns(batch), strict=True) if batch else ()
        return [dict(zip(self.names, row, strict=True)) for row in rows]


def side_fields(head: SideHead) -> list[Field]:
    """Under softmax, the winning label and each one's score; else each score and its decision."""
    scores = [Field(name, "score") for name in head.score_names]
    if head.activation == "softmax":
        return [Field(head.name, "string"), *scores]
    return scores + [Field(f"has_{label}", "level") for label in head.labels]


def _indicated(layout: Layout) -> dict[str, int]:
    """Return the labels that get a column of 0 or 1 at the end, each with its place in `levels`.

    A side head's labels under sigmoid have theirs beside their scores.
    """
    places = {
        name: n for n, name in enumerate(layout.labels) if name.casefold() not in NEUTRAL_LABELS
    }
    start = len(layout.labels)
    for head in layout.side_heads:
        if head.activation == "softmax":
            places |= {name: n for n, name in enumerate(head.score_names, start)}
        start += len(head.labels)
    return places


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
