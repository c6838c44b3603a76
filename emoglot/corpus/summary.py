"""What was read, and how. It is stored with a corpus and goes into an export's provenance."""

from collections.abc import Iterable
from typing import Literal

import msgspec

# "long" is an integer that a float cannot hold exactly, and "json" a list or an object.
ColumnType = Literal["null", "boolean", "integer", "long", "number", "string", "json"]
_WIDER: dict[frozenset[str], ColumnType] = {
    frozenset({"integer", "long"}): "long",
    frozenset({"integer", "number"}): "number",
}
_MAX_LINES = 20


def widen(first: ColumnType, second: ColumnType) -> ColumnType:
    """Return the narrowest type that holds the values of both."""
    if first == second or "null" in (first, second):
        return second if first == "null" else first
    return _WIDER.get(frozenset({first, second}), "string")


class InputFile(msgspec.Struct, frozen=True):
    name: str
    sha256: str
    size_bytes: int


class Column(msgspec.Struct, frozen=True):
    name: str
    type: ColumnType = "string"


class InputPart(msgspec.Struct):
    """A file, a member of an archive or a sheet that gave posts."""

    source: str
    format: str
    posts: int = 0
    columns: dict[str, str] = {}  # role -> the column taken


class Summary(msgspec.Struct):
    inputs: list[InputFile] = []
    parts: list[InputPart] = []
    extras: list[Column] = []  # the keys of `Post.extra`, in order
    notes: list[str] = []
    problems: list[str] = []  # reasons why posts may be missing

    def merge(self, later: Summary) -> Summary:
        """Return the summary of this corpus with a later one appended."""
        types: dict[str, ColumnType] = {}
        for column in self.extras + later.extras:
            types[column.name] = widen(types.get(column.name, "null"), column.type)
        return Summary(
            self.inputs + later.inputs,
            self.parts + later.parts,
            [Column(name, kind) for name, kind in types.items()],
            self.notes + later.notes,
            self.problems + later.problems,
        )

    def describe(self) -> list[str]:
        """Return lines on the formats and columns taken, then the notes. Problems are left out."""
        alike: dict[str, list[InputPart]] = {}
        for part in self.parts:
            taken = ", ".join(f"{role}: {name}" for role, name in part.columns.items())
            alike.setdefault(part.format + (f" ({taken})" if taken else ""), []).append(part)
        lines = []
        for how, parts in alike.items():
            others = f" and {counted(len(parts) - 1, 'other file')}" if parts[1:] else ""
            posts = counted(sum(part.posts for part in parts), "post")
            lines.append(f"{parts[0].source}{others}: {posts}, read as {how}")
        return shortened(lines) + shortened(self.notes)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(name: str) -> str:
    """Return a name from a file as a message can show it: short, and with no control codes."""
    return name[:80] if name.isprintable() else ascii(name[:80])


def shortened(items: Iterable[str], keep: int = _MAX_LINES) -> list[str]:
    kept = list(items)
    return kept if len(kept) <= keep else [*kept[:keep], f"and {len(kept) - keep:,} more"]
