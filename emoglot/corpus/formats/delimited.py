"""CSV and TSV, as Excel, R, pandas and hand-made scripts write them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.decoding import Text
from emoglot.corpus.formats.dialect import Dialect, find_dialect
from emoglot.corpus.formats.header import NO_HEADER, column_names
from emoglot.corpus.limits import MAX_RECORD_CHARS, TOO_LONG
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import Broken, DamagedError, LimitError, ParsedTable, Record

# The csv module's limit applies to the whole process, so it is never lowered. _Lines has our own.
csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARS))

_UNCLOSED = "a quote is not closed, or stands inside a quoted cell without being doubled"


def table(text: Text, head: str, options: ReadOptions, is_table: bool) -> ParsedTable | None:
    """Return the file's rows, or None if it has no header and is not named like a table."""
    source = text.member.name
    shape = find_dialect(head.replace("\0", ""), options, is_table)
    if shape is None:
        return None
    header = column_names(source, shape.cells)
    format = "TSV" if shape.delimiter == "\t" else "CSV"
    result: ParsedTable = text.table(
        format, lambda: _records(text, shape, header, result), header=header
    )
    if not any(shape.cells):
        result.note(NO_HEADER, shape.skip_lines + 1)
    elif shape.skip_lines > 1:
        result.note("took this as the header, and passed over the lines above", shape.skip_lines)
    return result


class _Lines:
    """Gives lines to the csv module, and keeps the current record's so they can be read again."""

    def __init__(self, text: Text, skip: int) -> None:
        self.source = islice(text.lines(keep_marks=True), skip, None)
        self.name = text.member.name
        self.number = skip  # of the last line taken
        self.taken: list[str] = []
        self.again: deque[str | None] = deque()
        self.damage: DamagedError | None = None
        self.credit = 4 * MAX_RECORD_CHARS

    def __iter__(self) -> Iterator[str]:
        taken, again, source, chars = self.taken, self.again, self.source, 0
        while True:
            try:
                line = again.popleft() if again else next(source)
            except StopIteration:
                return
            except DamagedError as error:
                self.damage = error
                return
            if line is None and taken:
                again.appendleft(None)
                raise csv.Error
            self.number += 1
            if line is None:
                raise csv.Error
            if not taken:  # within a record, U+FEFF is part of a quoted cell
                line = line.removeprefix("\ufeff")
            if "\0" in line:
                line = line.replace("\0", "")
            chars = chars + len(line) if taken else len(line)
            taken.append(line)
            if chars > MAX_RECORD_CHARS:
                raise csv.Error
            yield line

    def give_back(self) -> None:
        """Read all but the first line of this record again."""
        later = self.taken[1:]
        self.again.extendleft(reversed(later))
        self.number -= len(later)
        # If every line opened a quote, rereading would take quadratic time, so it has a budget.
        self.credit += 1000 - sum(map(len, later)) - 50 * len(later)
        if self.credit < 0:
            raise LimitError(
                f"{self.name} has too many unclosed quotes to tell its rows apart, near line "
                f"{self.number}. Save it again as CSV, with quotes inside cells doubled."
            )


def _records(text: Text, shape: Dialect, header: list[str], table: ParsedTable) -> Iterator[Record]:
    lines = _Lines(text, shape.skip_lines)
    taken, width, written = lines.taken, len(header), shape.cells
    dialect: dict[str, Any] = {"delimiter": shape.delimiter, "skipinitialspace": shape.spaced}
    while True:
        try:
            for row in csv.reader(lines, strict=True, **dialect):
                number = lines.number
                if len(taken) > 1:
                    number -= len(taken) - 1
                    if len(row) < width or any(row[width:]):
                        raise csv.Error
                    if _swallows_rows(taken, shape.delimiter, width):
                        table.note(
                            "a quoted cell holds lines that look like rows; if they are, "
                            "its quote is not closed",
                            number,
                        )
                if len(row) == width > 1 and row != written and any(row):
                    yield number, dict(zip(header, row))  # noqa: B905  (`strict` is slow here)
                elif (record := _irregular(row, header, written, table, number)) is not None:
                    yield number, record
                taken.clear()
        except csv.Error:
            if not taken:
                yield lines.number, Broken(TOO_LONG)
                continue
            lines.give_back()
            cells = _loose(taken[0].rstrip("\r\n"), width, dialect)
            yield (
                lines.number,
                dict(zip(header, cells, strict=True)) if cells else Broken(_UNCLOSED),
            )
            taken.clear()
        else:
            if lines.damage:
                raise lines.damage
            return


def _irregular(
    row: list[str], header: list[str], written: list[str], table: ParsedTable, number: int
) -> dict[str, str] | Broken | None:
    if len(header) == 1 and row == [""]:  # how pandas writes an empty post
        return {header[0]: ""}
    if not any(cell.strip() for cell in row) and (len(header) > 1 or not row):
        return None
    if row == written and len(header) > 1:
        table.note("passed over a repeated header", number)
        return None
    if any(cell.strip() for cell in row[len(header) :]) or len(row) == 1 < len(header):
        return Broken("the row does not have the header's number of cells")
    if len(row) < len(header):
        missing = header[len(row) :]
        if any(names.key(name) in names.BODY_KEYS for name in missing):
            return Broken("the row ends before its text")
        table.note("the row has fewer cells than the header", number)
    return dict(zip(header, row + [""] * (len(header) - len(row)), strict=False))


def _loose(line: str, width: int, dialect: dict[str, Any]) -> list[str] | None:
    """Read a line whose quotes are not CSV's, if there is one way that gives a whole row."""
    if '\\"' in line:  # R's write.table, Spark and MySQL
        try:
            cells = next(csv.reader([line], strict=True, escapechar="\\", **dialect))
            if len(cells) == width:
                return cells
        except csv.Error:
            pass
    cells = line.split(dialect["delimiter"])
    if len(cells) != width:
        return None
    # TSV often has no quoting at all. In CSV, an odd quote may be a cell that was cut off.
    if dialect["delimiter"] != "\t" and any(cell.count('"') % 2 for cell in cells):
        return None
    return [c[1:-1] if len(c) > 1 and c[0] == c[-1] == '"' else c for c in cells]


def _swallows_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Say whether each line of a record would pass as a row, by its id or its number of cells."""
    shapes = {re.sub(r"\d+", "0", line.partition(delimiter)[0][:99]) for line in lines}
    counts = {line.count(delimiter) for line in lines}
    if len(shapes) == 1 and "0" in shapes.pop():
        return min(counts) >= width - 1 > 0
    return width > 2 and counts == {width - 1}
