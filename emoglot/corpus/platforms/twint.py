"""twint's tables. Their times are on the clock of the computer that collected them."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from emoglot.corpus.dates import parse_time
from emoglot.corpus.table_presets import TablePreset

_FIRST_ID_AT = datetime(2010, 11, 4, 1, 42, 54, 657_000, tzinfo=UTC)


def _with_zone(written: Any, row: dict[str, Any]) -> Any:
    """Return the time with its offset from UTC, where the row shows one."""
    local = parse_time(str(written)[:19], None)
    if local is None or local.tzinfo:
        return written
    # `timezone` is the offset on the day of collection, so across a change of the clocks it is an
    # hour out. A tweet's id holds the true time.
    if re.fullmatch(r"[0-9]{12,19}", id := str(row.get("id"))):
        made = _FIRST_ID_AT + timedelta(milliseconds=int(id) >> 22)
        ahead_seconds = (local.replace(tzinfo=UTC) - made).total_seconds()
        offset_seconds = round(ahead_seconds / 900) * 900
        if abs(offset_seconds) <= 14 * 3600 and abs(ahead_seconds - offset_seconds) < 3:
            return f"{local - timedelta(seconds=offset_seconds)}Z"
    # pandas and Excel save +0700 as 700.
    if re.fullmatch(r"[-+]?[0-9]{3,4}", offset := str(row.get("timezone"))):
        return f"{local} {int(offset):+05}"
    return str(local)


PRESET = TablePreset(
    "twint",
    ("tweet", "date", "timezone", "username"),
    {"text": ("tweet",), "date": ("date",), "author": ("username",)},
    date=_with_zone,
)
