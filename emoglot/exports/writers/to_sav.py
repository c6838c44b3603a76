"""SPSS's system file, in UTF-8 and compressed, as GNU PSPP's developers' guide describes it.

A row is a run of 8-byte words. Compression gives each word a one-byte code, and stores the word
itself only if the code cannot stand for it.
"""

import struct
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, count, pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from emoglot.corpus.summary import printable
from emoglot.errors import InputError
from emoglot.exports.writers import Sheet
from emoglot.exports.writers.variables import Table, Variable, cut, measure, variable_names

MAX_BLANK_BYTES = 2 << 30  # that the codes for the spaces after texts may take
_MAX_WIDTH = 32_767
_PART_BYTES = 32_000  # a wider text continues in further variables
_BIAS, _STORED, _SPACES, _MISSING = 100, 253, 254, 255  # a code under 252 is a number plus _BIAS
_SECONDS_FROM_1582 = 12_219_379_200
# Each is a kind (1 for text, 5 for a number, 22 for a time), a width and a number of decimals.
_FORMATS = {"level": (5, 1, 0), "score": (5, 6, 4), "integer": (5, 16, 0), "time": (22, 20, 0)}

type Cells = tuple[NDArray[np.uint8], list[bytes]]  # a variable's codes, and its stored words


def write(sheet: Sheet, file: IO[bytes]) -> None:
    table = measure(sheet)
    _check_size(table)
    variables = [part for variable in table.variables for part in _parts(variable)]
    names = variable_names([variable.column for variable in variables], sheet)
    file.write(_dictionary(variables, names, table.rows))
    for batch in table.batches():
        columns = chain.from_iterable(map(_split, table.variables, batch, strict=True))
        codes, stored = zip(*map(_cells, variables, columns, strict=True), strict=True)
        words = b"".join(chain.from_iterable(zip(*filter(None, stored), strict=True)))
        file.write(_compressed(np.hstack(codes).ravel(), np.frombuffer(words, "<u8")))


def _check_size(table: Table) -> None:
    texts = [variable for variable in table.variables if variable.kind == "text"]
    blank_bytes = sum(table.rows * own.width - own.total_bytes for own in texts) // 8
    if blank_bytes > MAX_BLANK_BYTES:
        widest = max(texts, key=lambda variable: variable.width)
        raise InputError(
            f"SPSS gives every row the room of the longest {printable(widest.column)}, which has "
            f"{widest.width:,} bytes. That would add {blank_bytes / 1e9:.1f} GB of spaces to these "
            f"{table.rows:,} rows. Export as .dta, which SPSS also opens, or as CSV."
        )


def _parts(variable: Variable) -> list[Variable]:
    if variable.kind != "text" or variable.width <= _MAX_WIDTH:
        return [variable]
    further = range(2, -(-variable.width // _PART_BYTES) + 1)
    columns = [variable.column, *(f"{variable.column}_part{n}" for n in further)]
    return [replace(variable, column=column, width=_MAX_WIDTH) for column in columns]


def _split(variable: Variable, column: Any) -> list[Any]:
    """Return the column of each of the variable's parts."""
    if (parts := len(_parts(variable))) == 1:
        return [column]

    def edge(text: bytes, at: int) -> int:
        # Cut between characters, and not after a space, which SPSS would take for padding.
        least = at - (_MAX_WIDTH - _PART_BYTES) + 4
        while 0 < at < len(text) and (text[at] >> 6 == 2 or (text[at - 1] == 32 and at > least)):
            at -= 1
        return at

    edges = pairwise(range(0, (parts + 1) * _PART_BYTES, _PART_BYTES))
    return [[text[edge(text, a) : edge(text, b)] for text in column] for a, b in edges]


def _segments(variable: Variable) -> list[int]:
    """Return the widths of the records that hold a variable. That of a number is 0."""
    if variable.kind != "text":
        return [0]
    full = (variable.width - 1) // 252 if variable.width > 255 else 0
    return [255] * full + [variable.width - 252 * full]


def _words(width: int) -> int:
    return max(1, -(-width // 8))


def _dictionary(variables: list[Variable], names: list[str], rows: int) -> bytes:
    short_names = (f"V{number}" for number in count(1))
    records: list[bytes] = []
    long_names, long_widths = [], []
    for variable, name in zip(variables, names, strict=True):
        widths = _segments(variable)
        own = [next(short_names) for _ in widths]
        for width, short_name in zip(widths, own, strict=True):
            records += _variable_records(variable, width, short_name)
        long_names.append(f"{own[0]}={name}")
        if len(widths) > 1:
            long_widths.append(f"{own[0]}={variable.width:05}\0\t")
    now, largest = datetime.now(UTC), sys.float_info.max
    header = struct.pack(
        "<4s60s5id9s8s64s3x",
        *(b"$FL2", b"@(#) SPSS DATA FILE emoglot".ljust(60)),
        *(2, len(records), 1, 0, rows, _BIAS),  # layout, words a row, compressed, no weights
        *(f"{now:%d %b %y}".encode(), f"{now:%H:%M:%S}".encode(), b" " * 64),
    )
    extensions = [
        # A version, no machine code, IEEE floats, compression, little-endian, UTF-8.
        (3, 4, struct.pack("<8i", 20, 0, 0, -1, 1, 1, 2, 65001)),
        # The missing value, the highest number and the lowest.
        (4, 8, struct.pack("<3d", -largest, largest, np.nextafter(-largest, 0))),
        (13, 1, "\t".join(long_names).encode()),
        (14, 1, "".join(long_widths).encode()),
        (20, 1, b"UTF-8"),
    ]
    for kind, size, content in extensions:
        if content:
            records.append(struct.pack("<4i", 7, kind, size, len(content) // size) + content)
    return b"".join([header, *records, struct.pack("<2i", 999, 0)])


def _variable_records(variable: Variable, width: int, short_name: str) -> Iterator[bytes]:
    """Yield a record for each word. The first describes the segment, and the rest continue it."""
    kind, shown, decimals = (1, width, 0) if width else _FORMATS.get(variable.kind, (5, 12, 2))
    format, label = kind << 16 | shown << 8 | decimals, cut(variable.column, 255)
    fields = 2, width, 1, 0, format, format, short_name.encode().ljust(8), len(label)
    yield struct.pack("<6i8si", *fields) + label + b" " * (-len(label) % 4)
    for _ in range(_words(width) - 1):
        yield struct.pack("<6i8s", 2, -1, 0, 0, 0, 0, b" " * 8)


def _cells(variable: Variable, column: Any) -> Cells:
    if variable.kind == "text":
        stored = [_in_words(text) for text in column]
        filled = np.fromiter(map(len, stored), int, len(stored)) // 8
        words = np.arange(sum(map(_words, _segments(variable))))
        return np.where(words < filled[:, None], np.uint8(_STORED), np.uint8(_SPACES)), stored
    missing = np.isnan(column)
    if variable.kind == "level":
        return np.where(missing, _MISSING, column + _BIAS).astype(np.uint8)[:, None], []
    numbers = column + _SECONDS_FROM_1582 if variable.kind == "time" else column
    stored = np.where(missing, -sys.float_info.max, numbers).astype("<f8").view("V8").tolist()
    return np.full((len(column), 1), _STORED, np.uint8), stored


def _in_words(text: bytes) -> bytes:
    """A segment holds 255 bytes of the text in 32 words."""
    if len(text) > 255:
        text = b" ".join(text[start : start + 255] for start in range(0, len(text), 255))
    return text + b" " * (-len(text) % 8)


def _compressed(codes: NDArray[np.uint8], stored: NDArray[np.uint64]) -> bytes:
    """Follow each eight codes with the words that they store. The code 0 stands for nothing."""
    groups = np.pad(codes, (0, -len(codes) % 8)).reshape(-1, 8)
    counts = np.bitwise_count((groups == _STORED).view("<u8").ravel()).astype(np.intp)
    return np.insert(stored, counts.cumsum() - counts, groups.view("<u8").ravel()).tobytes()
