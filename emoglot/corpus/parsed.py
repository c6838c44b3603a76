"""What a file format hands on: numbered records, of which some may be broken."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from emoglot.corpus.limits import MAX_RECORD_CHARS
from emoglot.errors import InputError


class Fragment(dict[str, Any]):
    """A part of a huge JSON object. It may hold posts, and is not itself one."""


class DamagedError(InputError):
    """The rest of a file cannot be read. The posts before this point are kept."""


class LimitError(InputError):
    """An input past a stated limit. Nothing more is read."""


class NoHeaderError(InputError):
    """A table whose first row seems to be a post. Its columns can be named by their numbers."""


class NotPostsError(InputError):
    """A file that holds something other than posts. In a folder or archive it is passed over."""


@dataclass(frozen=True, slots=True)
class Broken:
    reason: str


Record = tuple[int, Any]  # a line or row number, and a dict, a JSON value or a Broken


@dataclass
class ParsedTable:
    """The records of one file or sheet. Each call of `records` starts from the first."""

    source: str
    format: str
    records: Callable[[], Iterator[Record]]
    header: Sequence[str] | None = None  # None where each record has its own fields
    nested: bool = False  # records may be platforms' objects, or hold many posts
    unit: str = "line"
    notes: dict[str, list[int]] = field(default_factory=dict)  # remark -> first, last, count
    examples: dict[str, Any] = field(default_factory=dict)  # column -> its first value

    def note(self, what: str, number: int, times: int = 1) -> None:
        """Count a record under a remark, once, however often the table is read."""
        first, last, count = self.notes.get(what, (number, -1, 0))
        if number > last:
            self.notes[what] = [first, number, count + times]

    def remarks(self) -> list[str]:
        return [
            f"{self.source}, {self.unit} {first:,}"
            + (f" and {count - 1:,} more" if count > 1 else "")
            + f": {what}."
            for what, (first, _, count) in self.notes.items()
        ]


def peek[T](items: Iterator[T], count: int) -> tuple[list[T], Iterator[T]]:
    """Return the first items, and an iterator over all of them.

    If the file is damaged among those items, the iterator raises when it reaches that point.
    """
    first: list[T] = []
    chars = 0
    try:
        for item in items:
            first.append(item)
            chars += _size(item)
            if len(first) == count or chars > MAX_RECORD_CHARS // 4:
                break
    except DamagedError as error:
        items = _raising(error)
    return first, chain(first, items)


def _raising(error: Exception) -> Iterator[Any]:
    yield from ()
    raise error


def _size(item: Any) -> int:
    try:
        return len(repr(item))
    except RecursionError:
        return MAX_RECORD_CHARS
