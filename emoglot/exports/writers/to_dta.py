"""Stata's format 118, which Stata 14 and later read. `help dta` in Stata describes it."""

import struct
from collections.abc import Iterable
from itertools import accumulate
from typing import IO, Any

import numpy as np

from emoglot.exports.writers import Sheet
from emoglot.exports.writers.variables import Table, Variable, cut, measure, variable_names

_LONG_TEXT, _DOUBLE, _BYTE = 32768, 65526, 65530  # a type from 1 to 2045 is a text of that width
_MAX_WIDTH = 2045
_MAX_PADDING = 100  # a text of fixed width may waste this many bytes a row, on average
_MISSING_DOUBLE, _MISSING_BYTE = 2.0**1023, 101
_SECONDS_FROM_1960 = 315_619_200
_FORMATS = {"level": "%8.0g", "score": "%6.4f", "time": "%tc"}
_LONG_TEXT_HEADER = struct.Struct("<3sIQBI")  # "GSO", variable, row, 130 for text, length


def write(sheet: Sheet, file: IO[bytes]) -> None:
    table = measure(sheet)
    types = [_type(variable, table.rows) for variable in table.variables]
    layout = np.dtype([(str(n), _storage(kind)) for n, kind in enumerate(types)])
    long = [n for n, kind in enumerate(types) if kind == _LONG_TEXT]
    long_bytes = sum(
        own.total_bytes + own.filled * (_LONG_TEXT_HEADER.size + 1)
        for own in (table.variables[n] for n in long)
    )
    names = variable_names([variable.column for variable in table.variables], sheet)
    file.write(_opening(table, names, types, table.rows * layout.itemsize, long_bytes))

    file.write(b"<data>")
    start = 1
    for batch in table.batches():
        records = np.zeros(len(batch[0]), layout)
        for n, (variable, column) in enumerate(zip(table.variables, batch, strict=True)):
            stored = _references(n, start, column) if n in long else _values(variable, column)
            records[str(n)] = stored
        file.write(records.tobytes())
        start += len(records)
    file.write(b"</data><strls>")
    if long:
        _write_long_texts(table, long, file)
    file.write(b"</strls><value_labels></value_labels></stata_dta>")


def _type(variable: Variable, rows: int) -> int:
    if variable.kind != "text":
        return _BYTE if variable.kind == "level" else _DOUBLE
    widest = min(_MAX_WIDTH, variable.total_bytes / max(rows, 1) + _MAX_PADDING)
    return variable.width if variable.width <= widest else _LONG_TEXT


def _storage(kind: int) -> str:
    return {_LONG_TEXT: "<u8", _DOUBLE: "<f8", _BYTE: "i1"}.get(kind, f"S{kind}")


def _opening(
    table: Table, names: list[str], types: list[int], data_bytes: int, long_bytes: int
) -> bytes:
    """Return all that precedes the data. Its map gives the place where each section starts."""
    count = len(types)
    header = b"<stata_dta>" + _tag(
        "header",
        _tag("release", b"118")
        + _tag("byteorder", b"LSF")
        + _tag("K", struct.pack("<H", count))
        + _tag("N", struct.pack("<Q", table.rows))
        + _tag("label", bytes(2))
        + _tag("timestamp", bytes(1)),
    )
    formats = [
        f"%-{min(own.width, 60)}s" if own.kind == "text" else _FORMATS.get(own.kind, "%16.0g")
        for own in table.variables
    ]
    sections = [
        _tag("variable_types", struct.pack(f"<{count}H", *types)),
        _tag("varnames", _padded(names, 129)),
        _tag("sortlist", bytes(2 * (count + 1))),
        _tag("formats", _padded(formats, 57)),
        _tag("value_label_names", bytes(129 * count)),
        _tag("variable_labels", _padded((own.column[:80] for own in table.variables), 321)),
        _tag("characteristics", b""),
    ]
    sizes = [
        len(header),
        len(_tag("map", bytes(14 * 8))),
        *map(len, sections),
        len(_tag("data", b"")) + data_bytes,
        len(_tag("strls", b"")) + long_bytes,
        len(_tag("value_labels", b"")),
        len(b"</stata_dta>"),
    ]
    places = struct.pack("<14Q", *accumulate(sizes, initial=0))
    return b"".join([header, _tag("map", places), *sections])


def _tag(name: str, content: bytes) -> bytes:
    return f"<{name}>".encode() + content + f"</{name}>".encode()


def _padded(texts: Iterable[str], size: int) -> bytes:
    return b"".join(cut(text, size - 1).ljust(size, b"\0") for text in texts)


def _values(variable: Variable, column: Any) -> Any:
    if variable.kind == "text":
        return column
    if variable.kind == "time":
        column = np.floor((column + _SECONDS_FROM_1960) * 1000 + 0.0005)  # in whole milliseconds
    missing = _MISSING_BYTE if variable.kind == "level" else _MISSING_DOUBLE
    return np.where(np.isnan(column), missing, column)


def _references(number: int, first_row: int, texts: list[bytes]) -> list[int]:
    """A long text is stored after the data, under its variable and row. An empty one is 0."""
    return [row << 16 | number + 1 if text else 0 for row, text in enumerate(texts, first_row)]


def _write_long_texts(table: Table, numbers: list[int], file: IO[bytes]) -> None:
    start = 1
    for batch in table.batches():
        rows = zip(*(batch[number] for number in numbers), strict=True)
        pieces = (
            _LONG_TEXT_HEADER.pack(b"GSO", number + 1, row, 130, len(text) + 1) + text + b"\0"
            for row, texts in enumerate(rows, start)
            for number, text in zip(numbers, texts, strict=True)
            if text
        )
        file.write(b"".join(pieces))
        start += len(batch[0])
