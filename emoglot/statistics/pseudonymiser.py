"""Keeping people's names out of findings, as a pseudonymised export does."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from emoglot.corpus.summary import Column
from emoglot.errors import InputError
from emoglot.exports.pseudonyms import Pseudonyms, is_shareable
from emoglot.exports.writers import as_text
from emoglot.posts import Labelled, Post
from emoglot.statistics.labelled_corpus import LabelledCorpus


def refuse_naming(column: str, stored: Sequence[str]) -> None:
    """`stored` are the columns that came with the posts. The others are emoglot's own."""
    if column in stored and column not in ("author", "source") and not is_shareable(Column(column)):
        raise InputError(
            f"The column {column} could name someone, so pseudonymised results cannot group by it."
        )


class Pseudonymiser:
    def __init__(self, table: LabelledCorpus, key: bytes) -> None:
        self._table, self._pseudonyms = table, Pseudonyms(key)

    @cached_property
    def _informed(self) -> Pseudonyms:
        """Hiding names in running text takes a pass over the corpus, to learn them."""
        self._pseudonyms.learn_names(self._table.posts())
        return self._pseudonyms

    def row(self, row: Labelled) -> Labelled:
        return self._informed.apply(row, ())

    def cells(self, column: str, cells: pl.Series) -> pl.Series:
        refuse_naming(column, self._table.columns)
        if column not in self._table.columns:
            return cells
        hidden = {value: self.cell(column, value) for value in cells.drop_nulls().unique()}
        return cells.replace_strict(hidden, default=None, return_dtype=pl.String)

    def cell(self, column: str, value: str) -> str | None:
        """Return None for a value that cannot be shown."""
        if column not in self._table.columns:
            return value
        if column == "author":
            return self._pseudonyms.user(value)
        if column == "source":
            return self._pseudonyms.hash("file", value)
        if not is_shareable(Column(column)):
            return None
        row = Labelled(Post("", "", extra={column: value}), "ok")
        return as_text(self._informed.apply(row, [column]).post.extra[column])
