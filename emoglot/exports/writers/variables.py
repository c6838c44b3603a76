"""An export's columns as the variables of a statistics package.

Stata's and SPSS's files state each text's width before the first row. So the rows are first
measured and put on disk, and memory does not grow with their number.
"""

import pickle
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from emoglot.corpus.platforms.emoglot_export import COLUMNS
from emoglot.corpus.summary import printable
from emoglot.errors import InputError
from emoglot.exports.layout import Field
from emoglot.exports.writers import Sheet, as_text

# A "level" is a whole number from 0 to 3. A "time" is in seconds since 1970, in UTC.
type Kind = Literal["level", "score", "integer", "number", "time", "text"]

_KINDS: dict[str, Kind] = {"boolean": "level", "level": "level", "score": "score", "time": "time"}
_KINDS |= {"integer": "integer", "number": "number"}
_ALWAYS_TEXT = frozenset({*COLUMNS, "author", "translation"})
# Nothing is lost by reading these as numbers: they have no zero in front, and no 16 whole digits.
_PLAIN_NUMBER = re.compile(rb"(-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?)?")
_LARGEST = 8.988e307  # Stata takes larger numbers for missing values
_MAX_NAME_CHARS, _MAX_NAME_BYTES = 32, 64  # Stata's limit, and SPSS's
_RESERVED = re.compile(
    r"byte|double|float|if|in|int|long|str(\d+|l)|using"  # Stata's
    r"|all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",  # SPSS's
    re.IGNORECASE,
)


@dataclass
class Variable:
    column: str  # its name in the other formats
    kind: Kind
    # Of a text, in UTF-8: the longest value, all values together, and how many are not empty.
    width: int = 1
    total_bytes: int = 0
    filled: int = 0


@dataclass(frozen=True)
class Table:
    variables: list[Variable]
    rows: int
    _path: Path

    def batches(self) -> Iterator[list[Any]]:
        """Yield each text as a list of bytes, and each other variable as floats with NaN."""
        with self._path.open("rb") as file:
            while file.peek(1):
                yield [
                    _floats([cell or None for cell in column])
                    if variable.kind != "text" and isinstance(column, list)
                    else column
                    for variable, column in zip(self.variables, pickle.load(file), strict=True)
                ]


def measure(sheet: Sheet) -> Table:
    """Read all the rows. A column of the input's whose every text is a number becomes numeric."""
    variables = [Variable(field.name, _KINDS.get(field.type, "text")) for field in sheet.fields]
    numeric = [field.type == "string" and field.name not in _ALWAYS_TEXT for field in sheet.fields]
    rows, path = 0, sheet.scratch / "variables"
    with path.open("wb") as file:
        for batch in sheet.batches:
            columns = list(map(_convert, sheet.fields, batch, strict=True))
            for n, (variable, cells) in enumerate(zip(variables, columns, strict=True)):
                if variable.kind == "text":
                    lengths = list(map(len, cells))
                    variable.width = max(variable.width, *lengths)
                    variable.total_bytes += sum(lengths)
                    variable.filled += len(lengths) - lengths.count(0)
                    numeric[n] = numeric[n] and all(map(_PLAIN_NUMBER.fullmatch, cells))
            pickle.dump(columns, file)
            rows += len(columns[0])
    for variable, is_numeric in zip(variables, numeric, strict=True):
        if is_numeric and variable.filled:
            variable.kind = "number"
    return Table(variables, rows, path)


def _convert(field: Field, column: Sequence[Any]) -> Any:
    if field.type == "time":
        stamps = np.array([value and value.removesuffix("Z") for value in column], "datetime64[us]")
        return (stamps - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    if field.type in _KINDS:
        numbers = _floats(column)
        if (np.abs(numbers) > _LARGEST).any():
            raise InputError(
                f"The column {printable(field.name)} has a number that is too large for Stata and "
                "SPSS. Export as CSV or Parquet."
            )
        return numbers
    if field.type == "emotions":
        column = list(map("|".join, column))
    return [v.encode() if type(v) is str else (as_text(v) or "").encode() for v in column]


def _floats(values: Sequence[Any]) -> Any:
    return np.array(values, np.float64)


def variable_names(columns: Sequence[str], sheet: Sheet) -> list[str]:
    """Return names that both packages accept, and tell the tally of those that changed."""
    fitted = list(map(_fitted, columns))
    taken: set[str] = set()
    names = [""] * len(columns)
    # Names that need no change go first, so that none of them has to give way.
    for n in sorted(range(len(columns)), key=lambda n: fitted[n] != columns[n]):
        options = (_fitted(columns[n], f"_{k}" if k > 1 else "") for k in count(1))
        names[n] = next(name for name in options if name.casefold() not in taken)
        taken.add(names[n].casefold())
    sheet.tally.renamed_columns = [
        (column, name) for column, name in zip(columns, names, strict=True) if column != name
    ]
    return names


def _fitted(column: str, ending: str = "") -> str:
    kept = "".join(c if c.isalpha() or c in "0123456789" else "_" for c in column)
    name = kept.strip("_")
    if not name[:1].isalpha() or _RESERVED.fullmatch(name):
        name = f"v{name}" if name[:1].isdigit() or not name else f"v_{name}"
    name = cut(name[: _MAX_NAME_CHARS - len(ending)], _MAX_NAME_BYTES - len(ending)).decode()
    return name.rstrip("_") + ending


def cut(text: str, max_bytes: int) -> bytes:
    """Return as many whole characters as fit, in UTF-8."""
    return text.encode()[:max_bytes].decode(errors="ignore").encode()
