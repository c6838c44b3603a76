"""A table's header, which may stand under title rows."""

from collections import Counter
from collections.abc import Sequence

from emoglot.corpus import names
from emoglot.corpus.cells import MISSING, is_data
from emoglot.corpus.limits import MAX_COLUMNS
from emoglot.corpus.options import ReadOptions, column_number
from emoglot.corpus.parsed import LimitError

HEADER_ROWS = 50  # how far down a header is looked for
NO_HEADER = "the table has no header, so this is its first post"


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """Return the index of the row that names a text column, or None."""
    wanted = {names.key(options.text_column)} if options.text_column else names.TEXT_KEYS
    widest, lone = 0, None
    for index, row in enumerate(rows):
        cells = [cell.strip() for cell in row[: MAX_COLUMNS + 1] if cell.strip()]
        keys = {names.key(cell) for cell in cells}
        # A data row may also hold a cell such as "comment". It is told from a header by the
        # numbers in it, or by a wider row above it.
        if not keys.isdisjoint(wanted) and not (widest and any(map(is_data, cells))):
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
        if below is not None and _filled(rest[below]) > 1 and not any(map(is_data, rest[below])):
            return lone + 1 + below
    return lone


def widest_row(rows: Sequence[Sequence[str]]) -> int:
    """Return the likeliest header of a table that names no text column."""
    # pandas and R give their first column, the row's number, no name.
    widths = [_filled(row) + (_filled(row[:2]) == _filled(row[1:2]) == 1) for row in rows]
    return max(range(len(rows)), key=widths.__getitem__, default=0)


def text_number(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """Return the number that the user gave for the text column, if the rows are that wide."""
    number = column_number(options.text_column)
    return number if number and any(len(row) >= number for row in rows) else None


def header_by_content(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the index of the header, or None if all rows are data. No name is looked for."""
    index = widest_row(rows)
    cells = [cell.strip() for cell in rows[index]]
    below = [row for row in rows[index + 1 :] if _filled(row)]
    written = [cell for cell in cells if cell]
    # pandas numbers the columns of a table that had no names.
    if written == list(map(str, range(len(written)))):
        return index
    values = {cell for row in below for cell in row}  # such as "tweet" in a column of kinds
    known = [cell for cell in written if names.key(cell) in names.KNOWN_KEYS and cell not in values]
    if len(known) > 1 or (known and not any(map(is_data, written))):
        return index
    # A name stands above a column of numbers. Only the first column may have a blank one.
    named = [at for at, cell in enumerate(cells) if cell not in MISSING or not (at or cell)]
    tops_numbers = any(
        not is_data(cells[at]) and all(row[at:] and is_data(row[at]) for row in below)
        for at in named
    )
    return index if below and tops_numbers else None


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


def _is_narrow(rows: Sequence[Sequence[str]], index: int) -> bool:
    below = [_filled(row) for row in rows[index + 1 :] if _filled(row)]
    return sum(width > _filled(rows[index]) for width in below) * 2 > len(below)
