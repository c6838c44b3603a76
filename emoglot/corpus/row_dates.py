"""A row's time, from its date column and any columns for the clock and the zone."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.cells import MISSING
from emoglot.corpus.clocks import is_clock, parse_zone
from emoglot.corpus.column_roles import Columns, Path, lookup
from emoglot.corpus.date_order import OrderFinder
from emoglot.corpus.dates import in_any_order, no_later_than, normalised, parse_time
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import ParsedTable

UNREADABLE = "the date cannot be read, or cannot be true, so the post has none"
REPLACED = "the post's own date cannot be true, so it has the time when a server received it"
_NO_ZONE = "the time zone is not known, so the post has no date; name one with --timezone"
_CLOCKS = (
    "time",
    "time_of_day",
    "timestamp",
    "hora",
    "heure",
    "ora",
    "uhrzeit",
    "zeit",
    "tijd",
    "время",
    "waktu",
    "jam",
    "saat",
    "时间",
)
_ZONES = ("timezone", "tz", "zeitzone", "zona_horaria", "fuseau_horaire", "时区")
_MAYBE_ZONES = ("zone", "utc_offset", "gmt_offset", "tz_offset", "timezone_offset", "offset")


class RowDates:
    """Reads the times of one table. `rows` starts the table again, to tell day from month."""

    def __init__(
        self,
        table: ParsedTable,
        columns: Columns,
        options: ReadOptions,
        stated_zone: str | None,
        rows: Callable[[], Iterator[dict[str, Any]]],
    ) -> None:
        path, preset = columns.paths["date"], columns.preset
        self._table, self._rewrite = table, preset and preset.date
        self._clock, self._fractions = _clock_column(columns, path)
        unused = [] if self._clock else columns.find(["time", "hour"])
        if (
            unused
            and _filled(columns, unused[0])
            and all(map(_is_day, _filled(columns, path)[:20]))
        ):
            table.note(f"the column {unused[0][0]} holds no clock, so every time is midnight", 1)
        self._received = _received_column(columns)
        # A zone that the file states holds. One that its tool implies is only a default.
        stated = "UTC" if names.key(path[-1]).endswith(("utc", "gmt")) else stated_zone
        fixed = stated or (preset.zone if preset and not options.timezone else None)
        self._zone = (fixed and parse_zone(fixed)) or options.zone()
        self._has_zone = bool(options.timezone)
        self._zone_column = None if stated else _zone_column(columns)
        used = [column for column in (path, self._clock, self._zone_column) if column]
        self.is_one_cell = len(used) == 1 and not self._rewrite and not self._received
        self.label = " + ".join(map(".".join, used))
        self.label += f" in {fixed}" if fixed and self._zone is not UTC else ""
        self._order = OrderFinder(
            f"{table.source}'s column {'.'.join(path)}",
            options.date_order,
            lambda: (lookup(row, path) for row in rows()),
        )

    def read(self, number: int, row: dict[str, Any], written: Any) -> datetime | None:
        """Return the row's time in UTC, or note why it has none."""
        if self.is_one_cell:
            moment = parse_time(written, self._zone, self._order)
        else:
            moment = claimed = self._combined(row, written)
            if self._received:
                moment = no_later_than(claimed, lookup(row, self._received))
            if moment is not claimed:
                self._table.note(REPLACED, number)
            if moment and not moment.tzinfo:
                self._table.note(_NO_ZONE, number)
                return None
        if moment is None and str(written).strip() not in MISSING:
            self._table.note(UNREADABLE, number)
        return moment

    def _combined(self, row: dict[str, Any], written: Any) -> datetime | None:
        """Return the time from all its columns. It has no zone if the row's is not known."""
        if self._clock and (clock := _text(lookup(row, self._clock))) not in MISSING:
            day = parse_time(written, None, self._order)
            if day and day.time() == time():
                written = f"{day.date()} {_from_fraction(clock) if self._fractions else clock}"
                written = clock if in_any_order(clock) else written
        if self._rewrite:
            written = self._rewrite(written, row)
        zone: tzinfo | None = self._zone
        if self._zone_column and (name := _text(lookup(row, self._zone_column))) not in MISSING:
            zone = _zone(name) or (self._zone if self._has_zone else None)
        return parse_time(written, zone, self._order)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()[:100]


def _filled(columns: Columns, path: Path) -> list[str]:
    return [text for text in map(_text, columns.values[path]) if text not in MISSING]


def _is_day(cell: str) -> bool:
    moment = in_any_order(cell)
    return bool(moment and moment.time() == time())


def _clock_column(columns: Columns, day: Path) -> tuple[Path | None, bool]:
    """Return the column with the time of day, and whether it holds fractions of a day."""
    twin = names.key(".".join(day)).replace("date", "time")  # post_time goes with post_date
    for path in columns.find([twin, *_CLOCKS]):
        cells = _filled(columns, path)
        if all(re.fullmatch(r"0(\.\d+)?", cell) for cell in cells) and set(cells) - {"0"}:
            return path, True
        if any(
            is_clock(normalised(cell)) or (":" in cell and in_any_order(cell)) for cell in cells
        ):
            return path, False
    return None, False


def _from_fraction(cell: str) -> str:
    if not re.fullmatch(r"0(\.\d+)?", cell):
        return "?"
    return str(timedelta(seconds=min(round(float(cell) * 86_400), 86_399)))


def _received_column(columns: Columns) -> Path | None:
    """Return the column that says when Bluesky received each post, in a table of its posts."""
    is_bluesky = any(_text(cells[0])[:5] == "at://" for cells in columns.values.values() if cells)
    return next(iter(columns.find(["indexed_at", "indexed_at_utc"])), None) if is_bluesky else None


def _zone_column(columns: Columns) -> Path | None:
    # "offset" and "zone" may mean something else, so their values must be zones.
    likely = [
        path
        for path in columns.find(_MAYBE_ZONES)
        if (cells := _filled(columns, path)) and all(map(parse_zone, cells))
    ]
    return next(iter(columns.find(_ZONES) + likely), None)


def _zone(name: str) -> tzinfo | None:
    # A spreadsheet drops the plus sign of an offset in hours.
    if re.fullmatch(r"-?(\d|1[0-4])(\.(0|5|75))?", name):
        return timezone(timedelta(hours=float(name)))
    return parse_zone(name)
