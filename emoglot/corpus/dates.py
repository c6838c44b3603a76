"""Times in the spellings that platforms and spreadsheets use, as UTC."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

lazy from dateutil import parser

from emoglot.corpus.options import DateOrder
from emoglot.errors import InputError

_NUMBER = re.compile(r"[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?")
_NUMERIC = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{1,2})(?![0-9])(.*)")
_TWITTER = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([-+]\d{4}) (\d{4})", re.ASCII)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Abbreviations with several meanings (IST, CST) are left out, so such times are not read.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6}
_ZONES |= {"PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "BST": 1, "JST": 9}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_EPOCH = datetime(1899, 12, 30)


def parse_time(
    value: Any, zone: tzinfo | None = UTC, order: Callable[[str], DateOrder] | None = None
) -> datetime | None:
    """Return the time in UTC, or None. `order` settles dates such as 01/02/2024.

    A time that names no zone is in `zone`, or is left without one if that is None.
    """
    try:
        if isinstance(value, str):
            if len(value) == 20 and value[10::9] == "TZ" and value[4] == "-":  # the usual case
                return datetime.fromisoformat(value)
            moment = _from_text(value.strip(), order)
        elif isinstance(value, dict):  # MongoDB's {"$date": ...}
            return parse_time(value.get("$date", value.get("$numberLong")), zone, order)
        else:
            moment = _from_number(value) if type(value) in (int, float) else None
        if moment is None or moment.tzinfo is UTC or not (zone or moment.tzinfo):
            return moment
        return in_utc(moment, zone or UTC)
    except ValueError, ArithmeticError, RecursionError:
        return None


def in_utc(moment: datetime, zone: tzinfo) -> datetime | None:
    try:
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except OverflowError:
        return None


def _from_text(text: str, order: Callable[[str], DateOrder] | None) -> datetime | None:
    if not 4 < len(text) < 64:
        return None
    if text[4] == "-" or len(text) == 8:
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if _NUMBER.fullmatch(text):
        return _from_number(int(text) if text.isdigit() else float(text))
    if found := _TWITTER.fullmatch(text):
        month, day, clock, offset, year = found.groups()
        return datetime.fromisoformat(f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{offset}")
    if found := _NUMERIC.fullmatch(text):
        first, _, second, third, clock = found.groups()
        if len(first) == 4:
            fields = {"y": first, "m": second, "d": third}
        elif order:
            fields = dict(zip(order(text), (first, second, third), strict=True))
        else:
            return None
        number = int(fields["y"])
        number += 0 if number > 99 else 2000 if number < 69 else 1900
        text = f"{number:04}-{int(fields['m']):02}-{int(fields['d']):02}"
        datetime.fromisoformat(text)  # dateutil would swap an impossible month with the day
        text += re.sub(r"^[.,]* *", " ", clock).rstrip().replace(" T", "T")
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return _from_words(text)
    if re.search(r"[A-Za-z]{3}", text) and re.search(r"\d{4}|^\d\d?-\w{3}-\d\d\b", text):
        return _from_words(text)
    return None


def _from_words(text: str) -> datetime | None:
    def offset(name: str | None, seconds: int | None) -> int | None:
        if seconds is None and name and name not in _ZONES:
            raise ValueError("unknown time zone")
        return _ZONES[name] * 3600 if name and seconds is None else seconds

    # dateutil reads "GMT+2" as POSIX does, two hours behind; people and JavaScript mean ahead.
    text = re.sub(r"(GMT|UTC) ?(?=[-+]\d)| \(.*\)$", "", text)
    # dateutil fills missing fields from `default`. If two defaults disagree, a field is missing.
    one, other = (
        parser.parse(text, default=default, tzinfos=offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    return one if one == other else None


def _from_number(number: float) -> datetime | None:
    if 20_000 < number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if 19_000_101 <= number <= 21_001_231:
        return datetime.fromisoformat(str(number))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return _EPOCH + timedelta(microseconds=number * 10**6 // per_second)
    return None


class OrderFinder:
    """Tells day from month in a column, by a value in it that can be read only one way."""

    def __init__(
        self, where: str, given: DateOrder | None, column: Callable[[], Iterable[Any]]
    ) -> None:
        self._where, self._given, self._column = where, given, column
        self._found: tuple[DateOrder, str] | None = None

    def __call__(self, text: str) -> DateOrder:
        if self._given:
            return self._given
        own = _order_of(text)
        self._found = self._found or ((own, text) if own else self._search(text))
        if not self._found:
            return "dmy"  # day and month are the same number, so the order does not matter
        order, evidence = self._found
        if own and own != order:
            raise InputError(
                f"{self._where} has the day first in some dates and the month first in others "
                f"({evidence} and {text}). Correct them, or read no dates with --date-column ''."
            )
        return order

    def _search(self, text: str) -> tuple[DateOrder, str] | None:
        found = _NUMERIC.fullmatch(text)
        if found and int(found[1]) == int(found[3]):
            return None
        for value in self._column():
            if isinstance(value, str) and (order := _order_of(value.strip())):
                return order, value
        raise InputError(
            f"{self._where} has dates such as {text}, and none shows whether the day or the month "
            "comes first. Say which with --date-order dmy or --date-order mdy."
        )


def _order_of(text: str) -> DateOrder | None:
    found = _NUMERIC.fullmatch(text)
    if not found or len(found[1]) == 4:
        return None
    first, second = int(found[1]), int(found[3])
    if first <= 12 < second <= 31:
        return "mdy"
    # No country writes the month first with dots.
    return "dmy" if second <= 12 and (12 < first <= 31 or found[2] == ".") else None
