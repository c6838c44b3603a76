"""The rows of one sheet of a workbook."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from emoglot.corpus import limits
from emoglot.corpus.cleaning import cell_text, clean_value
from emoglot.corpus.parsed import Broken, DamagedError, LimitError, Record
from emoglot.corpus.streams import Allowance

_MAX_ROWS = 1 << 20
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")

Row = tuple[int, list[Any]]
Rows = Callable[[], Iterator[Row]]
Continued = dict[tuple[str, int], dict[int, str]]  # (sheet, row) -> column -> the rest of its text


def with_formulas(values: Rows, formulas: Rows, texts: list[int]) -> Iterator[Row]:
    """Restore texts that were saved as formulas, as pandas saves "=) nice"."""
    for (number, row), (_, typed) in zip(values(), formulas(), strict=False):
        row += [None] * (len(typed) - len(row))
        for at in texts:
            if at < len(typed) and row[at] in (None, 0, "#NAME?"):
                row[at] = typed[at]
        yield number, row


def sheet_rows(source: str, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some tools state a size that leaves rows out
    number = width = 0
    try:
        for number, cells in enumerate(islice(sheet.values, _MAX_ROWS + 1), 1):
            if (width := len(cells)) > limits.MAX_COLUMNS:
                break
            row = list(cells)
            while row and row[-1] is None:
                row.pop()
            yield number, list(map(_value, row))
    except Exception as error:
        raise DamagedError(f"{source} is damaged after row {number:,}.") from error
    if width > limits.MAX_COLUMNS:
        raise LimitError(f"{source} has more than the limit of {limits.MAX_COLUMNS:,} columns.")
    if number > _MAX_ROWS:
        raise LimitError(f"{source} has a sheet past Excel's limit of {_MAX_ROWS:,} rows.")


def _value(cell: Any) -> Any:
    if isinstance(cell, str) and "_x" in cell:
        cell = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell)
    return clean_value(cell)


def sheet_records(
    rows: Rows, title: str, skip: int, header: list[str], continued: Continued, allowance: Allowance
) -> Iterator[Record]:
    for number, row in islice(rows(), skip, None):
        if not any(cell is not None and str(cell).strip() for cell in row) or row == header:
            continue
        for column, rest in continued.get((title, number), {}).items():
            if 0 < column <= len(row):
                row[column - 1] = cell_text(row[column - 1]) + rest
        chars = sum(len(cell) for cell in row if type(cell) is str)
        allowance.spend(chars)  # any number of cells can point at one stored string
        if chars > limits.MAX_RECORD_CHARS:
            yield number, Broken(limits.TOO_LONG)
            continue
        record: dict[str, Any] = dict.fromkeys(header)
        record.update(zip(header, row, strict=False))
        for index in range(len(header), len(row)):
            if row[index] is not None:
                record[f"column {index + 1}"] = row[index]
        yield number, record
