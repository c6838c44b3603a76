"""Reading the numbers and dates in a column of text, and the dates that a user types."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
from dateutil.relativedelta import relativedelta

from emoglot.errors import InputError

_DATE = re.compile(
    r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ](\d\d?)(?::(\d\d)(?::(\d\d))?)?(Z|[+-]\d\d:?\d\d)?)?)?)?"
)
_UNITS = ("years", "months", "days", "hours", "minutes", "seconds")
_WITHOUT_ZONE = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")


def as_numbers(cells: pl.Series) -> pl.Series:
    """Return null where a cell is no finite number."""
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def numbers(cells: pl.Series, column: str) -> pl.Series:
    if cells.dtype != pl.String:
        raise InputError(f"The column {column} holds dates, not numbers.")
    found = as_numbers(cells)
    _refuse_unread(cells, found, column, "number")
    return found


def times(cells: pl.Series, column: str, zone: str) -> pl.Series:
    """Return a column's dates in this zone. Those that name no zone are taken to be in it."""
    if cells.dtype != pl.String:
        return cells.dt.convert_time_zone(zone)
    text = pl.first().str.replace("T", " ", literal=True)
    zoned = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%#z", time_unit="us", strict=False)
    local = pl.coalesce(
        text.str.to_datetime(f, time_unit="us", strict=False) for f in _WITHOUT_ZONE
    )
    # A time that the clocks skipped in spring is read as the one an hour later.
    placed = (
        time.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for time in (local, local + pl.duration(hours=1))
    )
    found = cells.to_frame().select(pl.coalesce(zoned.dt.convert_time_zone(zone), *placed))
    _refuse_unread(cells, found.to_series(), column, "date such as 2026-03-14")
    return found.to_series()


def _refuse_unread(cells: pl.Series, read: pl.Series, column: str, kind: str) -> None:
    if len(unread := cells.filter(cells.is_not_null() & read.is_null())):
        raise InputError(f"The column {column} holds {unread[0][:40]!r}, which is no {kind}.")


def looks_like_date(text: str) -> bool:
    return "-" in text and bool(_DATE.fullmatch(text))


def span(text: str, zone: str) -> tuple[datetime, datetime]:
    """Return the start of a year, month, day or time, and the start of the next one."""
    try:
        if not (found := _DATE.fullmatch(text.strip())):
            raise ValueError(text)
        given = [int(part) for part in found.groups()[:6] if part]
        year, month, day, hour, minute, second = [*given, *(1, 1, 1, 0, 0, 0)[len(given) :]]
        own = datetime.strptime(found[7], "%z").tzinfo if found[7] else ZoneInfo(zone)
        start = datetime(year, month, day, hour, minute, second, tzinfo=own)
        stop = start + relativedelta(**{_UNITS[len(given) - 1]: 1})
        return start.astimezone(ZoneInfo(zone)), stop.astimezone(ZoneInfo(zone))
    except ValueError, OverflowError:
        raise InputError(
            f"{text!r} is not a date. Write it like 2026-03, 2026-03-14 or 2026-03-14T18:30."
        ) from None
