"""CSV in UTF-8, with no cell that a spreadsheet would run."""

import operator
import re
from collections.abc import Sequence
from typing import IO, Any

import msgspec

from emoglot.corpus.platforms.emoglot_export import FORMULA_STARTS, escape_formula
from emoglot.exports.tally import Tally
from emoglot.exports.writers import Sheet, as_text

# Semicolons and tabs are quoted too, since Excel splits at them in many locales.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]').search


def write(sheet: Sheet, file: IO[bytes]) -> None:
    file.write(
        (",".join(_texts([field.name for field in sheet.fields], sheet.tally)) + "\r\n").encode()
    )
    # Whole columns at a time are several times faster than the csv module's cell by cell.
    for batch in sheet.batches:
        columns = [
            _cells(field.type, column, sheet.tally)
            for field, column in zip(sheet.fields, batch, strict=True)
        ]
        file.write(("\r\n".join(map(",".join, zip(*columns, strict=True))) + "\r\n").encode())


def _cells(kind: str, column: Sequence[Any], tally: Tally) -> list[str]:
    if kind in ("score", "level"):
        return msgspec.json.encode(column).decode()[1:-1].replace("null", "").split(",")
    if kind == "emotions":
        return _texts(list(map("|".join, column)), tally)
    if kind == "time":
        return [value or "" for value in column]
    cells = [v if type(v) is str else "" if v is None else as_text(v) or "" for v in column]
    return _texts(cells, tally)


def _texts(exact: list[str], tally: Tally) -> list[str]:
    cells = [escape_formula(cell) if cell[:1] in FORMULA_STARTS else cell for cell in exact]
    if cells != exact:
        tally.escaped_cells += sum(map(operator.ne, cells, exact, strict=True))
    if not _NEEDS_QUOTES("".join(cells)):
        return cells
    return ['"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES(cell) else cell for cell in cells]
