"""The time of day and the time zone, as they follow a date."""

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

# Words that go with a 12-hour clock, by the hour at which their twelve hours begin.
_PERIODS = {
    0: "am|in the morning|morgens|vorm|da manhã|da madrugada|de la mañana|de la madrugada|öö|πμ"
    "|ص|上午|早上|清晨|凌晨|午前|오전|pg|sa",
    9: "noon|mittags|中午",
    12: "pm|in the afternoon|in the evening|nachm|abends|da tarde|de la tarde|ös|μμ"
    "|م|下午|傍晚|午後|오후|ptg|ch",
    18: "at night|nachts|da noite|de la noche|晚上",
}
_STARTS = {word: hour for hour, words in _PERIODS.items() for word in words.split("|")}
_WORDS = sorted(_STARTS, key=len, reverse=True)
_PERIOD = rf"(?:[ap]\. ?m|[πμ]\.μ|{'|'.join(_WORDS)})\.?"
_CLOCK = re.compile(
    rf"(?P<before>{_PERIOD})? ?(?P<hour>\d\d?)"
    r"(?:(?P<mark>[:.]| ?h ?)(?P<minute>\d\d|(?<=:)\d)"
    r"(?:(?P=mark)(?P<second>\d\d?)(?P<fraction>[.,]\d+)?)?)?(?![\d:.,])"
    rf" ?(?:(?:(?P<after>{_PERIOD})|uhr|hrs?|hs?)(?!\w))? ?(?P<zone>.*)",
    re.IGNORECASE,
)
_OFFSET = re.compile(
    # A name after the offset only repeats it: "-0700 PDT", "+01:00[Europe/Paris]".
    r"(?:GMT|UTC)? ?([-+])(\d\d?)(?:[:.]?([0-5]\d))?(?: [A-Z]{3,5}| ?\(.*\)|\[.*\])?"
)
# Abbreviations with several common meanings (IST, CST) are left out.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6}
_ZONES |= {"PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "BST": 1, "JST": 9}
_ZONES |= {"WET": 0, "WEST": 1, "MEZ": 1, "MESZ": 2, "MSK": 3, "WAT": 1, "SAST": 2, "EAT": 3}
_ZONES |= {"PKT": 5, "WIB": 7, "WITA": 8, "SGT": 8, "HKT": 8, "KST": 9, "BRT": -3, "HST": -10}
_ZONES |= {"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "AKST": -9, "AKDT": -8}


def at_time(day: date, text: str, zone: tzinfo | None) -> datetime:
    """Return the day at a time such as "9.42" or "3:30 pm EST".

    Raises ValueError unless all of the text is understood. `zone` serves only to explain an
    abbreviation with several meanings.
    """
    found = _CLOCK.fullmatch(text)
    period = found and (found["before"] or found["after"])
    if not found or not (period or found["minute"]):
        raise ValueError("not a time of day")
    hour = _hour(int(found["hour"]), period) if period else int(found["hour"])
    fraction = (found["fraction"] or ".")[1:7].ljust(6, "0")
    clock = time(hour, int(found["minute"] or 0), int(found["second"] or 0), int(fraction))
    moment = datetime.combine(day, clock)
    if not (name := found["zone"]):
        return moment
    named = zone if zone and zone.tzname(moment) == name.strip("()") else parse_zone(name)
    if named is None:
        raise ValueError("not a known time zone")
    return moment.replace(tzinfo=named)


def is_clock(text: str) -> bool:
    found = _CLOCK.fullmatch(text)
    return bool(found and (found["minute"] or found["before"] or found["after"]))


def _hour(written: int, period: str) -> int:
    word = period.lower().replace(".", "")
    start = _STARTS.get(word, _STARTS.get(word.replace(" ", "")))
    if start is None:
        raise ValueError("not a part of the day")
    hour = ((written - start) % 12 + start) % 24
    if written > 12 and hour != written:
        raise ValueError("the hour contradicts the part of the day")
    return hour


@lru_cache(maxsize=1024)
def parse_zone(text: str) -> tzinfo | None:
    """Return the zone for "+0700", "UTC+5:30", "CET" or "Europe/Madrid", or None."""
    name = text[1:-1] if text[:1] in "([" else text
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        # No zone has other minutes, so "+5.50" is a decimal and "10:00-10:20" a range.
        if offset > timedelta(hours=14) or found[3] not in (None, "00", "30", "45"):
            return None
        return timezone(-offset if found[1] == "-" else offset)
    if name.upper() in _ZONES:
        return timezone(timedelta(hours=_ZONES[name.upper()]))
    try:
        return ZoneInfo(name) if "/" in name else None
    except LookupError, ValueError, OSError:
        return None
