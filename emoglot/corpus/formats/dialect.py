"""The delimiter and the header of a text table."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from emoglot.corpus import names
from emoglot.corpus.formats.header import (
    HEADER_ROWS,
    find_header,
    header_by_content,
    text_number,
    widest_row,
)
from emoglot.corpus.options import ReadOptions, column_number

_NO_DELIMITER = "\0"  # never met, since NULs are dropped first


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    spaced: bool  # a space follows each delimiter
    skip_lines: int  # the title rows and the header; 0 if there is no header
    cells: list[str]  # of the header


def find_dialect(head: str, options: ReadOptions, is_table: bool) -> Dialect | None:
    if column_number(options.text_column) and (shape := _by_number(head, options)):
        return shape
    shapes: list[tuple[tuple[bool, bool, int], Dialect]] = []
    for delimiter in ",\t;|":
        numbered = _first_rows(head, delimiter)
        rows = [row for row, _ in numbered]
        found = find_header(rows, options)
        index = widest_row(rows) if found is None else found
        cells, skip_lines = numbered[index] if numbered else ([], 0)
        below = [row for row in rows[index + 1 :] if row]
        spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
        fits = len(cells) == 1 or sum(len(row) == len(cells) for row in below) * 2 >= len(below)
        if not is_table and not (fits and _is_header(cells, index, len(below), options)):
            continue
        cells = [cell.strip().strip('"') for cell in cells] if spaced else cells
        quoted = re.search(r'^"\d+"', head, re.MULTILINE)
        if below and quoted and all(len(row) == len(cells) + 1 for row in below):
            cells = ["row", *cells]  # R's write.table gives its row names no heading
        regular = fits and bool(below) and len(cells) > 1
        rank = (found is not None, found is None and regular, len(cells))
        used = max(_last_filled(row) for row in [cells, *below])
        shapes.append((rank, Dialect(delimiter, spaced, skip_lines, cells[:used])))
    if not shapes:
        return None
    (*_, width), shape = max(shapes, key=lambda pair: pair[0])
    if width > 1:
        return shape
    return Dialect(_NO_DELIMITER, False, shape.skip_lines, shape.cells)


def _first_rows(head: str, delimiter: str) -> list[tuple[list[str], int]]:
    """Return the first rows, each with the number of its last line."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
    return [(row, reader.line_num) for row in islice(reader, HEADER_ROWS)]


def _by_number(head: str, options: ReadOptions) -> Dialect | None:
    """Return the shape of a table whose text column the user gave by number."""
    # Posts often hold commas and seldom tabs, so the rarer delimiters are tried first.
    for delimiter in f"\t|;,{_NO_DELIMITER}":
        numbered = [(row, line) for row, line in _first_rows(head, delimiter) if row]
        rows = [row for row, _ in numbered]
        if not text_number(rows, options):
            continue
        ((width, count),) = Counter(map(len, rows)).most_common(1)
        if delimiter == _NO_DELIMITER or (width > 1 and count > 0.6 * len(rows)):
            regular = [(row, line) for row, line in numbered if len(row) == width]
            if (index := header_by_content([row for row, _ in regular])) is None:
                return Dialect(delimiter, False, 0, [""] * width)
            return Dialect(delimiter, False, regular[index][1], regular[index][0])
    return None


def _is_header(cells: list[str], index: int, rows: int, options: ReadOptions) -> bool:
    """Say whether a file that may be plain text is a table after all."""
    keys = [names.key(cell) for cell in cells]
    known = sum(key in names.KNOWN_KEYS for key in keys)
    if len(cells) == 1:
        return index == 0 and keys == [names.key(options.text_column or "text")]
    if index > 0:
        return rows > 0 and known + bool(options.text_column) > 1
    words = all(re.fullmatch(r"[\w.-]{0,30}", cell) for cell in cells)
    return known + bool(options.text_column) > 1 or (words and (known > 0 or rows > 1))


def _last_filled(row: list[str]) -> int:
    return max((number for number, cell in enumerate(row, 1) if cell), default=0)
