"""The delimiter and the header of a text table."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, takewhile

from emoglot.corpus import names
from emoglot.corpus.cells import is_data
from emoglot.corpus.formats.header import (
    HEADER_ROWS,
    find_header,
    header_by_content,
    text_number,
    widest_row,
)
from emoglot.corpus.options import ReadOptions, column_number

_NO_DELIMITER = "\0"  # never met, since NULs are dropped first
_REGULAR = 0.6  # a delimiter fits if it cuts this share of the rows into as many cells


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    spaced: bool  # a space follows each delimiter
    skip_lines: int  # the title rows and the header
    cells: list[str]  # of the header; all blank if there is none


def find_dialect(head: str, options: ReadOptions, is_table: bool) -> Dialect | None:
    if column_number(options.text_column) and (shape := _by_number(head, options)):
        return shape
    shapes: list[tuple[tuple[int, ...], Dialect]] = []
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
        # A header that every row fits makes the lines below it posts, however much one of them
        # looks like a header under another delimiter.
        exact = found is not None and regular and all(len(row) == len(cells) for row in below)
        rank = (found is not None, exact, -index * exact, found is None and regular, len(cells))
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
    shapes: list[tuple[float, Dialect]] = []
    # Posts often hold commas and seldom tabs, so the rarer delimiters go first.
    for delimiter in f"\t|;,{_NO_DELIMITER}":
        numbered = [(row, line) for row, line in _first_rows(head, delimiter) if any(row)]
        if not (number := text_number([row for row, _ in numbered], options)):
            continue
        titles = list(takewhile(lambda pair: _is_title(pair[0]), numbered)) if number > 1 else []
        numbered = numbered[len(titles) :] or numbered
        widths = Counter(len(row) for row, _ in numbered if len(row) >= max(number, 2))
        width, count = widths.most_common(1)[0] if widths else (1, len(numbered))
        if width == 1 and delimiter != _NO_DELIMITER:
            continue
        rows, lines = zip(*(pair for pair in numbered if len(pair[0]) == width), strict=True)
        spaced = width > 1 and all(cell.startswith(" ") for cell in rows[-1][1:])
        if (index := header_by_content(rows)) is None:
            shape = Dialect(delimiter, spaced, titles[-1][1] if titles else 0, [""] * width)
        else:
            shape = Dialect(delimiter, spaced, lines[index], rows[index])
        shapes.append((min(count / len(numbered), _REGULAR), shape))
    return max(shapes, key=lambda pair: pair[0])[1] if shapes else None


def _is_title(row: list[str]) -> bool:
    return not any(row[1:]) and not is_data(row[0])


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
