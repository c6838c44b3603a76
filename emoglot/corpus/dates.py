"""Times in the spellings that platforms and spreadsheets use, as UTC."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Any

lazy from dateutil import parser

from emoglot.corpus.clocks import at_time
from emoglot.corpus.options import DateOrder

Order = Callable[[str], DateOrder]

NUMERIC = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{1,2})(?![0-9])(.*)")
_NUMBER = re.compile(r"[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?")
# `fromisoformat` takes more than this, and wrongly: 11.35 as 11:00:00.35, and 11-05 as a zone.
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d(?::\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[-+]\d\d(?::?[034][05])?)?)?)?"
    r"|(?:\d{8}T|\d{4}-\d\d-\d\d[T ])\d{4}(?:\d\d)?(?:Z|[-+]\d{4})?",
    re.ASCII,
)
_TWITTER = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([-+]\d{4}) (\d{4})", re.ASCII)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAY = re.compile(r"^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*[.,]? ")
_CLOCK_FIRST = re.compile(r"(\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?)[-,· ]+(.*\d)", re.IGNORECASE)
_BEFORE_CLOCK = re.compile(r"^(?:[.,·|@_ ]|- |T(?=\d)|(?:at|um|à|às|a las|alle|om|kl|klo|в|г)\b)*")
# A date with the month's name, then a clock, and last perhaps the year.
_WORDED = re.compile(
    r"(.*?)(?:(?:,| at| [-·@])? (\d\d?(?::\d|[.h]\d\d| ?[ap]\.?m\b).*?)( \d{4})?)?",
    re.IGNORECASE,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_EPOCH = datetime(1899, 12, 30)
# What programs write in place of a missing date.
_ZERO_DAYS = {date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1904, 1, 1)}
_ZERO_DAYS |= {date(1899, 12, 30), date(1899, 12, 31), date(1601, 1, 1), date.min}
_LAST_YEAR = datetime.now(UTC).year - 1
_CLOCK_ERROR = timedelta(minutes=10)


def parse_time(
    value: Any, zone: tzinfo | None = UTC, order: Order | None = None
) -> datetime | None:
    """Return the time in UTC, or None if it is not wholly understood or cannot be true.

    A time that names no zone is in `zone`, or is left without one if that is None. `order`
    settles dates such as 01/02/2024.
    """
    try:
        if isinstance(value, str):
            # The usual cases skip the patterns, which take most of the time.
            marks = value[4:20:3]
            if marks == "--T::Z" or (marks == "--T::." and value[-1] == "Z" and " " not in value):
                moment: datetime | None = datetime.fromisoformat(value)
            elif marks in ("--T::", "-- ::") and len(value) == 19:
                moment = datetime.fromisoformat(value + "Z" if zone is UTC else value)
            else:
                moment = _from_text(value.strip(), zone, order)
        elif isinstance(value, dict):  # MongoDB's {"$date": ...}
            return parse_time(value.get("$date", value.get("$numberLong")), zone, order)
        else:
            moment = _from_number(value) if type(value) in (int, float) else None
        if moment is None or not (1970 < moment.year <= _LAST_YEAR or _is_possible(moment)):
            return None
        if moment.tzinfo is UTC or not (zone or moment.tzinfo):
            return moment
        return in_utc(moment, zone or UTC)
    except ValueError, ArithmeticError, RecursionError:
        return None


def in_any_order(value: Any) -> datetime | None:
    """Return some reading of a time, to tell what a column holds. Day and month may be swapped."""
    return parse_time(value, None, lambda _: "dmy") or parse_time(value, None, lambda _: "mdy")


def in_utc(moment: datetime, zone: tzinfo) -> datetime | None:
    try:
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except OverflowError:
        return None


def no_later_than(claimed: datetime | None, received: Any) -> datetime | None:
    """Return the time that a post claims, unless a server had received the post before then."""
    moment = claimed if not claimed or claimed.tzinfo else claimed.replace(tzinfo=UTC)
    # A Bluesky stream gives microseconds on every line, and nearly all its posts pass this test.
    if moment and type(received) is int and moment.timestamp() * 1e6 <= received:
        return claimed
    if (latest := parse_time(received)) is None:
        return claimed
    return claimed if moment and moment <= latest + _CLOCK_ERROR else latest


def normalised(text: str) -> str:
    """Return a written time with ASCII digits, single spaces, and the date before the clock."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("،", ",").replace("−", "-")
        text = re.sub(r"[\u200e\u200f\u061c\u202a-\u202e]", "", text)  # marks of direction
        text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
        text = re.sub(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3 ", text)
    text = " ".join(text.split())
    if found := _CLOCK_FIRST.fullmatch(text):
        text = f"{found[2]} {found[1]}"
    return _WEEKDAY.sub("", text)


def _is_possible(moment: datetime) -> bool:
    day = moment.date()
    return day not in _ZERO_DAYS and day <= datetime.now(UTC).date() + timedelta(days=1)


def _from_text(text: str, zone: tzinfo | None, order: Order | None) -> datetime | None:
    if not 4 < len(text) < 100:
        return None
    if _ISO.fullmatch(text):
        return datetime.fromisoformat(text)
    if _NUMBER.fullmatch(text):
        return _from_number(int(text) if text.isdigit() else float(text))
    if found := _TWITTER.fullmatch(text):
        month, day, clock, offset, year = found.groups()
        return datetime.fromisoformat(f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{offset}")
    text = normalised(text)
    if found := NUMERIC.fullmatch(text):
        first, _, second, third, rest = found.groups()
        if len(first) == 4:
            fields = {"y": first, "m": second, "d": third}
        elif order:
            fields = dict(zip(order(text), (first, second, third), strict=True))
        else:
            return None
        number = int(fields["y"])
        number += 0 if number > 99 else 2000 if number < 69 else 1900
        whole = date(number, int(fields["m"]), int(fields["d"]))
        clock = _BEFORE_CLOCK.sub("", rest)
    elif found := _WORDED.fullmatch(text):
        whole, clock = _named_day(found[1] + (found[3] or "")), found[2]
    else:
        return None
    return at_time(whole, clock, zone) if clock else datetime.combine(whole, time())


@lru_cache(maxsize=4096)
def _named_day(text: str) -> date:
    """Read a date with an English month. Raises ValueError if it holds any more or less."""
    if not re.search(r"[A-Za-z]{3}", text) or not re.search(r"\d{4}|^\d\d?-\w{3}-\d\d$", text):
        raise ValueError("not a date")
    # dateutil fills missing fields from `default`. If two defaults disagree, a field is missing.
    one, other = (
        parser.parse(text, default=default, ignoretz=True)
        for default in (datetime(2000, 1, 1, 1), datetime(2004, 3, 2, 2))
    )
    day: date = one.date()
    if day != other.date() or one.hour == other.hour:
        raise ValueError("not a date alone")
    return day


def _from_number(number: float) -> datetime | None:
    if 20_000 < number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if 19_000_101 <= number <= 21_001_231 or 19e10 < number < 21e10 or 19e12 < number < 21e12:
        digits = str(number).removesuffix(".0")  # 20240314, perhaps with 1530 or 153000 after it
        return (
            datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
            if digits.isdigit()
            else None
        )
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return _EPOCH + timedelta(microseconds=number * 10**6 // per_second)
    return None
