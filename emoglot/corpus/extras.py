"""The names and types of the columns that come along with the posts."""

from typing import Any

from emoglot.corpus.cleaning import clean_value
from emoglot.corpus.limits import MAX_COLUMNS
from emoglot.corpus.parsed import LimitError
from emoglot.corpus.summary import Column, ColumnType, widen
from emoglot.posts import Post

_TYPES: dict[type, ColumnType] = {type(None): "null", bool: "boolean", float: "number"}
_EXACT = 2**53


class Extras:
    def __init__(self) -> None:
        self._types: dict[str, ColumnType] = {}
        self._seen: dict[str, type] = {}

    def observe(self, post: Post) -> None:
        """Note a post's other columns. Raises ValueError if one is nested too deeply."""
        seen = self._seen
        for name, value in post.extra.items():
            kind = type(value)
            if seen.get(name) is not kind or (kind is int and not -_EXACT <= value <= _EXACT):
                self._widen(name, value, post)

    def columns(self) -> list[Column]:
        return [Column(name, kind) for name, kind in self._types.items()]

    def _widen(self, name: str, value: Any, post: Post) -> None:
        kind: ColumnType
        if isinstance(value, list | dict):
            clean_value(value, 1)
            kind = "json"
        elif type(value) is int:
            kind = "integer" if abs(value) <= _EXACT else "long" if abs(value) < 2**63 else "string"
        else:
            kind = _TYPES.get(type(value), "string")
        self._types[name] = widen(self._types.get(name, "null"), kind)
        if kind != "json":
            self._seen[name] = type(value)
        if len(self._types) > MAX_COLUMNS:
            raise LimitError(
                f"With {post.source}, the corpus passes the limit of {MAX_COLUMNS:,} columns. "
                "Remove the columns that you do not need."
            )
