"""XLSX. Rows and text beyond Excel's limits continue in further sheets."""

import re
import shutil
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgspec
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from emoglot.corpus.platforms.emoglot_export import CONTINUED_SHEET, PROVENANCE_SHEET
from emoglot.errors import InputError
from emoglot.exports.layout import Field
from emoglot.exports.writers import Sheet, as_text

SHEET_ROWS = 1_048_576
_CELL_UNITS = 32_767  # of UTF-16, so an emoji counts twice
_UNSAFE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})|^<(?=r>)")
_EXACT = 10**15  # Excel keeps 15 digits


def write(sheet: Sheet, file: IO[bytes]) -> None:
    with _workbook(file, sheet.scratch / "workbook") as workbook:
        book = _Book(workbook, [field.name for field in sheet.fields])
        for batch in sheet.batches:
            columns = map(_cells, sheet.fields, batch, strict=True)
            for row in zip(*columns, strict=True):
                book.add_post(row)
        book.add_provenance(sheet.provenance())


def _cells(field: Field, column: Sequence[Any]) -> Sequence[Any]:
    if field.type == "emotions":
        return list(map("|".join, column))
    return list(map(as_text, column)) if field.type == "long" else column


@contextmanager
def _workbook(file: IO[bytes], folder: Path) -> Iterator[Any]:
    """Yield a workbook that is built in `folder` and copied to `file` at the end."""
    folder.mkdir()
    options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
    workbook = xlsxwriter.Workbook(folder / "book.xlsx", options)
    try:
        yield workbook
        workbook.close()
    except BaseException as error:
        # XlsxWriter closes nothing when it fails, and a deleted file takes space while it is open.
        for worksheet in workbook.worksheets():
            for opened in filter(None, (worksheet.row_data_fh, worksheet.fh)):
                with suppress(OSError):
                    opened.close()
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, FileCreateError):
            cause: OSError = error.args[0]
            traceback.clear_frames(cause.__traceback__)  # only these frames hold its zip file open
            raise cause from None
        raise
    with (folder / "book.xlsx").open("rb") as built:
        shutil.copyfileobj(built, file)


class _Worksheet(xlsxwriter.worksheet.Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(data: str | int) -> str:  # a boolean arrives as 0 or 1
        # XlsxWriter's version misses overlapping escapes, and writes "<r>...</r>" as raw XML.
        return _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(data))


class _Book:
    def __init__(self, book: Any, header: list[str]) -> None:
        self._book, self._header = book, header
        self._bold = book.add_format({"bold": True})
        self._text = book.add_format({"num_format": "@"})  # stays text when it is edited, too
        self._rests: Any = None
        self._rest_row = self._sheets = 0
        self._start_sheet()

    def add_post(self, row: tuple[Any, ...]) -> None:
        if self._row == SHEET_ROWS:
            self._start_sheet()
        for column, value in enumerate(row):
            if value is None or value == "":
                continue
            if type(value) is bool:
                self._sheet.write_boolean(self._row, column, value)
            elif type(value) in (int, float) and abs(value) < _EXACT:
                self._sheet.write_number(self._row, column, value)
            else:
                first, *rest = _pieces(as_text(value) or "")
                self._write(self._sheet, self._row, column, first)
                for piece in rest:
                    self._continue(column, piece)
        self._row += 1

    def add_provenance(self, provenance: dict[str, Any]) -> None:
        sheet = self._add_sheet(PROVENANCE_SHEET, ["field", "value"])
        for row, (name, value) in enumerate(provenance.items(), 1):
            text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
            for column, piece in enumerate([name, *_pieces(text)]):
                self._write(sheet, row, column, piece)

    def _start_sheet(self) -> None:
        self._sheets += 1
        name = "posts" if self._sheets == 1 else f"posts {self._sheets}"
        self._sheet, self._row = self._add_sheet(name, self._header), 1

    def _add_sheet(self, name: str, header: list[str]) -> Any:
        sheet = self._book.add_worksheet(name, _Worksheet)
        sheet.freeze_panes(1, 0)
        for column, title in enumerate(header):
            self._write(sheet, 0, column, _pieces(title)[0], self._bold)
        return sheet

    def _continue(self, column: int, piece: str) -> None:
        if self._rests is None:
            self._rests = self._add_sheet(CONTINUED_SHEET, ["sheet", "row", "column", "more"])
        self._rest_row += 1
        if self._rest_row == SHEET_ROWS:
            raise InputError("These posts are too long for Excel. Export them as CSV or Parquet.")
        self._rests.write_row(self._rest_row, 0, [self._sheet.name, self._row + 1, column + 1])
        self._write(self._rests, self._rest_row, 3, piece)

    def _write(self, sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
        sheet.write_string(row, column, text, style or self._text)


def _pieces(text: str) -> list[str]:
    if len(text) * 2 <= _CELL_UNITS or len(text.encode("utf-16-le")) <= 2 * _CELL_UNITS:
        return [text]
    size = _CELL_UNITS if max(text) <= "\uffff" else _CELL_UNITS // 2
    return [text[start : start + size] for start in range(0, len(text), size)]
