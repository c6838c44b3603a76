"""What kind of value a cell holds: words, a number, a date or a link."""

import re
from typing import Any

MISSING = frozenset({"", "NA", "NaN", "nan", "NaT", "NULL", "null", "None", "#N/A", "N/A"})
_DATA = re.compile(r"[-\d.,:/ TZ+]*\d[-\d.,:/ TZ+]*")
_COUNT_OR_LINK = re.compile(
    r"\s*[-+]?\d[-+\d\s.,eE]*(?:[kKM] ?)?(?:comments?|replies|reply|posts?|tweets?)?"
    r"|https?://\S+|(?:[a-z0-9-]+\.)+(?:com|org|net|edu|gov|info|[a-z]{2})(?:/\S*)?"
)
_BLANK = re.compile(r"[-+\s.,]*|NA|(?i:true|false|nan|null|none)")


def is_data(cell: str) -> bool:
    """Say whether a cell is a number or a numeric date, as a column's name seldom is."""
    return len(cell) < 40 and bool(_DATA.fullmatch(cell))


def is_count_or_link(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) < 2000 and bool(_COUNT_OR_LINK.fullmatch(value))
    return type(value) in (int, float)


def has_words(value: Any) -> bool:
    return isinstance(value, str) and not _BLANK.fullmatch(value) and not is_count_or_link(value)
