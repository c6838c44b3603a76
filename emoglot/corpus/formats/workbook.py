"""Excel workbooks. Every visible sheet that has a text column is read."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from typing import IO

import openpyxl

from emoglot.corpus import limits, names
from emoglot.corpus.cleaning import cell_text, clean_text
from emoglot.corpus.containers import Member
from emoglot.corpus.formats.header import (
    HEADER_ROWS,
    NO_HEADER,
    column_names,
    find_header,
    header_by_content,
    text_number,
    widest_row,
)
from emoglot.corpus.formats.sheet import Continued, sheet_records, sheet_rows, with_formulas
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import LimitError, ParsedTable
from emoglot.corpus.platforms.emoglot_export import CONTINUED_SHEET, PROVENANCE_SHEET
from emoglot.errors import InputError

# It warns of styles and extensions that it drops, none of which bear on the cells.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def tables(
    member: Member,
    file: IO[bytes],
    archive: zipfile.ZipFile,
    options: ReadOptions,
    cleanup: ExitStack,
    notes: list[str],
) -> Iterator[ParsedTable]:
    source = member.name
    _check_parts(source, archive)
    try:
        load = partial(openpyxl.load_workbook, file, read_only=True, keep_links=False)
        book = cleanup.enter_context(closing(load(data_only=True)))
        typed = cleanup.enter_context(closing(load())) if _has_formulas(archive) else None
    except Exception as error:  # openpyxl raises many kinds of error for a damaged file
        raise InputError(f"{source} is not an Excel workbook, or is damaged.") from error
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    continued: Continued = {}
    if sheets.pop(PROVENANCE_SHEET, None) and (rests := sheets.pop(CONTINUED_SHEET, None)):
        for _, row in islice(sheet_rows(source, rests), 1, None):
            if list(map(type, row)) == [str, int, int, str]:
                cells = continued.setdefault((row[0], row[1]), {})
                cells[row[2]] = cells.get(row[2], "") + row[3]
    heads = {
        title: [
            list(map(cell_text, row)) for _, row in islice(sheet_rows(source, sheet), HEADER_ROWS)
        ]
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    found = {title: _header_index(rows, options) for title, rows in heads.items()}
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
        cells_above = heads[title][index] if index >= 0 else []
        width = max(map(len, heads[title][max(index, 0) :]))
        header = column_names(name, cells_above + [""] * (width - len(cells_above)))
        rows = partial(sheet_rows, name, sheets[title])
        if typed:
            wanted = {names.key(options.text_column or ""), *names.TEXT_KEYS}
            texts = [at for at, column in enumerate(header) if names.key(column) in wanted]
            rows = partial(with_formulas, rows, partial(sheet_rows, name, typed[title]), texts)
        records = partial(
            sheet_records, rows, title, index + 1, header, continued, member.allowance
        )
        table = ParsedTable(name, "XLSX", records, header, unit="row")
        if index < 0:
            table.note(NO_HEADER, 1)
        yield table


def _header_index(rows: list[list[str]], options: ReadOptions) -> int | None:
    """Return the header's row, -1 if the sheet is all data, or None if it has no text column."""
    if not text_number(rows, options):
        return find_header(rows, options)
    index = header_by_content(rows)
    return -1 if index is None else index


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


def _has_formulas(archive: zipfile.ZipFile) -> bool:
    for name in archive.namelist():
        if "worksheets/" in name:
            with archive.open(name) as part:
                tail = b""
                while block := part.read(1 << 20):
                    if b"</f>" in tail + block:
                        return True
                    tail = block[-3:]
    return False
