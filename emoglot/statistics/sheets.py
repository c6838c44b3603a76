"""One coder's labels, from a file or from elsewhere. `checking` holds them against a corpus."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emoglot.corpus import ReadOptions, Summary
from emoglot.corpus.containers import Member, decompressed
from emoglot.corpus.formats import open_member
from emoglot.corpus.inputs import readable
from emoglot.corpus.parsed import ParsedTable
from emoglot.corpus.streams import Allowance
from emoglot.datasets.labelled import fold
from emoglot.errors import InputError
from emoglot.pipeline.definition import SideHead
from emoglot.posts import NEUTRAL
from emoglot.records import MAX_SAMPLE
from emoglot.statistics.findings import Sample
from emoglot.statistics.labelled_corpus import Floats, Mask
from emoglot.statistics.marks import MarkError, read_marks
from emoglot.statistics.tickets import Ticket

TICKET_COLUMN = "draw"
_DECORATION = re.compile(r"[.,]00?$|[.,\s'’](?=\d{3})")  # as in 1,714 and 1714.0
_LISTED = 12


class Row(NamedTuple):
    place: str  # where the coder finds it, such as "row 12"
    position: int  # in the corpus, from 0
    text: str
    cells: Mapping[str, Any]  # by column, in lower case


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[Row]  # in the order in which they were drawn, if that is known
    tickets: list[Ticket] | None  # one a row; None if the sheet has none, as 0.1.0's have not
    labelled: Mask  # whether the coder has dealt with each row
    marks: dict[str, Floats]  # for each coded label, 1 or 0 a row; 0 in an unlabelled row
    unused: tuple[str, ...]  # emotions that the coder seems to have looked for and never found

    def listing(self, rows: Sequence[int]) -> str:
        return listing([self.rows[row] for row in rows])


def listing(rows: Sequence[Row]) -> str:
    return some([f"{row.place} (position {row.position + 1})" for row in rows])


def some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _LISTED:,} more" if items[_LISTED:] else ""
    return ", ".join(items[:_LISTED]) + more


def further_columns(side_heads: Sequence[SideHead]) -> dict[str, list[str]]:
    """Return the side heads' columns in a sheet, with their choices. None means yes or no."""
    columns: dict[str, list[str]] = {}
    for head in side_heads:
        exclusive = head.activation == "softmax"
        columns |= {head.name: [*head.labels]} if exclusive else {own: [] for own in head.labels}
    return columns


def read_sheet(
    path: Path,
    emotions: Sequence[str],
    further: Mapping[str, Sequence[str]] = frozendict(),
    name: str | None = None,
) -> Sheet:
    """Read a sample that was filled in and saved in any format. `emotions` are without neutral."""
    name = name or path.name
    with readable(name), ExitStack() as cleanup:
        member = Member(name, lambda: path.open("rb"), Allowance(name, path.stat().st_size))
        options = ReadOptions(text_column="text")
        for table in open_member(decompressed(member), options, cleanup, Summary()):
            if isinstance(table, ParsedTable) and (rows := _rows(table, name)):
                return _sheet(name, rows, emotions, further)
    raise InputError(
        f"{name} is not a checking sheet: it has no rows under the columns position and text."
    )


def sheet_of(sample: Sample, coder: str, labels: Mapping[int, Mapping[str, Any]]) -> Sheet:
    """Make a sheet of labels that were collected elsewhere, as on the web page.

    `labels` has, by a post's `position`, what its row would hold: true or false under each
    emotion that is coded, and a choice under `sentiment`. A post that it lacks is unlabelled.
    """
    rows = []
    for number, post in enumerate(sample.posts, 1):
        cells = {fold(column): cell for column, cell in labels.get(post.position, {}).items()}
        cells[TICKET_COLUMN] = post.ticket
        rows.append(Row(f"post {number}", post.position - 1, post.text, cells))
    return _sheet(coder, rows, sample.emotions, sample.further)


def _rows(table: ParsedTable, name: str) -> list[Row]:
    rows: list[Row] = []
    for number, record in table.records():
        place = f"{table.unit} {number}"
        if not isinstance(record, dict):
            raise InputError(f"{name} cannot be read at {place}.")
        cells = {fold(column): cell for column, cell in record.items()}
        if not cells.keys() >= {"position", "text"}:
            return []
        position = _DECORATION.sub("", fold(cells["position"]))
        if position.isdecimal() and len(position) < 15:
            rows.append(Row(place, int(position) - 1, str(cells["text"] or ""), cells))
        elif fold(cells["text"]) or fold(cells.get(TICKET_COLUMN)):  # else a row of sums, say
            raise InputError(f"{name} has no position in {place}. Restore it.")
        if len(rows) > MAX_SAMPLE:
            raise InputError(f"{name} has more rows than a sample can have, {MAX_SAMPLE:,}.")
    return rows


def _sheet(
    name: str, rows: list[Row], emotions: Sequence[str], further: Mapping[str, Sequence[str]]
) -> Sheet:
    seen: dict[int, Row] = {}
    if twice := [row for row in rows if seen.setdefault(row.position, row) is not row]:
        raise InputError(
            f"{name} holds a post twice: {listing(twice)}. Give each coder's labels in a file of "
            "their own."
        )
    tickets = _tickets(name, rows)
    if tickets:
        tickets.sort(key=lambda ticket: ticket.rank)
        rows = [seen[ticket.position] for ticket in tickets]
    columns = [c for c in (*emotions, NEUTRAL, *further) if any(fold(c) in r.cells for r in rows)]
    cells = {column: [fold(row.cells.get(fold(column))) for row in rows] for column in columns}
    try:
        marks, labelled, unused = read_marks(cells, emotions, further, len(rows))
    except MarkError as error:
        places = listing([rows[row] for row in np.flatnonzero(error.rows)])
        raise InputError(f"{name} {error.fault}: {places}. {error.advice}") from None
    return Sheet(name, rows, tickets, labelled, marks, unused)


def _tickets(name: str, rows: list[Row]) -> list[Ticket] | None:
    """Match tickets to rows by position, in case the sheet was sorted without their column."""
    decoded = (Ticket.decode(str(row.cells.get(TICKET_COLUMN) or "")) for row in rows)
    found = {ticket.position: ticket for ticket in decoded if ticket}
    if not found:
        return None
    if lacking := [row for row in rows if row.position not in found]:
        raise InputError(
            f"{name} has rows that were not drawn with it, or whose cell under {TICKET_COLUMN} "
            f"was changed: {listing(lacking)}. Restore or remove them."
        )
    if len({ticket.design for ticket in found.values()}) > 1:
        raise InputError(f"{name} joins several samples. Give each in a file of its own.")
    return [found[row.position] for row in rows]
