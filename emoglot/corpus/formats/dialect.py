"""The delimiter and the header of a text table."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice

from emoglot.corpus import names
from emoglot.corpus.formats.header import HEADER_ROWS, find_header, widest_row
from emoglot.corpus.options import ReadOptions

_NO_DELIMITER = "\0"  # never met, since NULs are dropped first


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    spaced: bool  # a space follows each delimiter
    skip_lines: int  # the title rows and the header
    cells: list[str]  # of the header


def find_dialect(head: str, options: ReadOptions, is_table: bool) -> Dialect | None:
    shapes: list[tuple[tuple[bool, bool, int], Dialect]] = []
    for delimiter in ",\t;|":
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
        numbered = [(row, reader.line_num) for row in islice(reader, HEADER_ROWS)]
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
