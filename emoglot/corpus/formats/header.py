"""A table's header, which may stand under title rows."""

import re
from collections import Counter
from collections.abc import Sequence

from emoglot.corpus import names
from emoglot.corpus.limits import MAX_COLUMNS
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import LimitError

HEADER_ROWS = 50  # how far down a header is looked for
_DATA = re.compile(r"[-\d.,:/ TZ+]*\d[-\d.,:/ TZ+]*")


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """Return the index of the row that names a text column, or None."""
    wanted = {names.key(options.text_column)} if options.text_column else names.TEXT_KEYS
    widest, lone = 0, None
    for index, row in enumerate(rows):
        cells = [cell.strip() for cell in row[: MAX_COLUMNS + 1] if cell.strip()]
        keys = {names.key(cell) for cell in cells}
        # A data row may also hold a cell such as "comment". It is told from a header by the
        # numbers in it, or by a wider row above it.
        if not keys.isdisjoint(wanted) and not (widest and any(map(_is_data, cells))):
            known = len(keys & (names.KNOWN_KEYS | wanted))
            labelled = len(cells) == 2 and (cells[0].endswith(":") or _is_narrow(rows, index))
            if known > 1 or (len(cells) > max(widest, 1) and lone is None and not labelled):
                return index
            if len(cells) > widest and lone is None:
                lone = index
        widest = max(widest, len(cells))
    if lone is not None and rows[lone][0].strip() and _is_narrow(rows, lone):
        # It may be a title such as "Comments", set off from the real header below it.
        rest = rows[lone + 1 :]
        below = find_header(rest, options) if len(rows[lone]) > 1 or not rest[0] else None
        if below is not None and _filled(rest[below]) > 1 and not any(map(_is_data, rest[below])):
            return lone + 1 + below
    return lone


def widest_row(rows: Sequence[Sequence[str]]) -> int:
    """Return the likeliest header of a table that names no text column."""
    return max(range(len(rows)), key=lambda index: _filled(rows[index]), default=0)


def column_names(source: str, cells: Sequence[str]) -> list[str]:
    """Return a different name for each column, so that a blank or repeated one loses nothing."""
    if len(cells) > MAX_COLUMNS:
        raise LimitError(f"{source} has more than the limit of {MAX_COLUMNS:,} columns.")
    written = [cell.strip() for cell in cells]
    taken, counts, result = set(written), Counter[str](), []
    for number, cell in enumerate(written, 1):
        name = base = cell or f"column {number}"
        counts[base] += 1
        if counts[base] > 1 or (not cell and name in taken):
            while (name := f"{base} ({counts[base]})") in taken:
                counts[base] += 1
        taken.add(name)
        result.append(name)
    return result


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_data(cell: str) -> bool:
    return len(cell) < 40 and bool(_DATA.fullmatch(cell))


def _is_narrow(rows: Sequence[Sequence[str]], index: int) -> bool:
    below = [_filled(row) for row in rows[index + 1 :] if _filled(row)]
    return sum(width > _filled(rows[index]) for width in below) * 2 > len(below)
