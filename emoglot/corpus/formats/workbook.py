"""Excel workbooks. Every visible sheet that has a text column is read."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import IO, Any

import openpyxl

from emoglot.corpus import limits
from emoglot.corpus.cleaning import cell_text, clean_text, clean_value
from emoglot.corpus.formats.header import HEADER_ROWS, column_names, find_header, widest_row
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.platforms.export import CONTINUED_SHEET, PROVENANCE_SHEET
from emoglot.corpus.records import Broken, DamagedError, LimitError, Record, Table
from emoglot.errors import InputError

_MAX_ROWS = 1 << 20
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")

Continued = dict[tuple[str, int], dict[int, str]]  # (sheet, row) -> column -> the rest of its text


def tables(
    source: str,
    file: IO[bytes],
    archive: zipfile.ZipFile,
    options: ReadOptions,
    cleanup: ExitStack,
    notes: list[str],
) -> Iterator[Table]:
    _check_parts(source, archive)
    try:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    except Exception as error:  # openpyxl lets every kind through
        raise InputError(f"{source} is not an Excel workbook, or is damaged.") from error
    cleanup.callback(book.close)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    continued: Continued = {}
    if sheets.pop(PROVENANCE_SHEET, None) and (rests := sheets.pop(CONTINUED_SHEET, None)):
        for _, row in islice(_rows(source, rests), 1, None):
            if list(map(type, row)) == [str, int, int, str]:
                cells = continued.setdefault((row[0], row[1]), {})
                cells[row[2]] = cells.get(row[2], "") + row[3]
    heads = {
        title: [list(map(cell_text, row)) for _, row in islice(_rows(source, sheet), HEADER_ROWS)]
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    found = {title: find_header(rows, options) for title, rows in heads.items()}
    chosen = {title: index for title, index in found.items() if index is not None}
    filled = [title for title, rows in heads.items() if any(map(any, rows))]
    if not filled:
        raise InputError(f"{source} is empty, so it holds no posts.")
    # With no text column anywhere, the first sheet's columns go into the message.
    chosen = chosen or {filled[0]: widest_row(heads[filled[0]])}
    for title in sheets:
        if title not in chosen and (title in filled or title not in heads):
            why = "has no text column" if title in heads else "is hidden"
            notes.append(f"{source}: passed over the sheet {clean_text(title)!r}, which {why}.")
    for title, index in chosen.items():
        name = f"{source}/{clean_text(title)}" if len(chosen) > 1 else source
        cells_above = heads[title][index]
        width = max(map(len, heads[title][index:]))
        header = column_names(name, cells_above + [""] * (width - len(cells_above)))
        records = partial(_records, name, sheets[title], index + 1, header, continued)
        yield Table(name, "XLSX", records, header, unit="row")


def _check_parts(source: str, archive: zipfile.ZipFile) -> None:
    for entry in archive.filelist:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{source} is not an Excel workbook, or is damaged.")
        # Sheets are streamed. openpyxl holds the other parts that it reads in memory.
        if entry.filename.endswith("sharedStrings.xml"):
            most = limits.MAX_SHARED_STRINGS_BYTES
        elif re.search(r"(styles|workbook|Types\]|theme\d*|core|custom)\.xml", entry.filename):
            most = limits.MAX_WORKBOOK_PART_BYTES
        else:
            continue
        if entry.file_size > most:
            raise LimitError(
                f"{source} has a part, {entry.filename!r}, past the limit of {most >> 20:,} MiB. "
                "Save the posts as CSV."
            )


def _rows(source: str, sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some tools state a size that leaves rows out
    number = 0
    try:
        for number, cells in enumerate(islice(sheet.values, _MAX_ROWS + 1), 1):
            row = list(cells)
            while row and row[-1] is None:
                row.pop()
            yield number, list(map(_value, row))
    except Exception as error:
        raise DamagedError(f"{source} is damaged after row {number:,}.") from error
    if number > _MAX_ROWS:
        raise LimitError(f"{source} has a sheet past Excel's limit of {_MAX_ROWS:,} rows.")


def _value(cell: Any) -> Any:
    if isinstance(cell, str) and "_x" in cell:
        cell = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell)
    return clean_value(cell)


def _records(
    source: str, sheet: Any, skip: int, header: list[str], continued: Continued
) -> Iterator[Record]:
    for number, row in islice(_rows(source, sheet), skip, None):
        if not any(cell is not None and str(cell).strip() for cell in row) or row == header:
            continue
        for column, rest in continued.get((sheet.title, number), {}).items():
            if 0 < column <= len(row):
                row[column - 1] = cell_text(row[column - 1]) + rest
        if sum(len(cell) for cell in row if type(cell) is str) > limits.MAX_RECORD_CHARS:
            yield number, Broken(limits.TOO_LONG)
            continue
        record: dict[str, Any] = dict.fromkeys(header)
        record.update(zip(header, row, strict=False))
        for index in range(len(header), len(row)):
            if row[index] is not None:
                record[f"column {index + 1}"] = row[index]
        yield number, record
