"""The further header rows that survey tools write under the columns' names."""

import re
from collections.abc import Sequence
from typing import Any

from emoglot.corpus import names

Row = dict[str, Any]
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")  # Qualtrics' third row
_ZONE = re.compile(r'"timeZone": ?"([^"]{1,60})"')


def further_headers(rows: Sequence[Row]) -> list[Row]:
    """Return those of a table's first rows that describe its columns."""
    for count, row in enumerate(rows[:2], 1):
        if any(_IMPORT_ID.match(cell) for cell in _strings(row).values()):
            return [dict(row) for row in rows[:count]]
    cells = _strings(rows[0]) if rows else {}
    # Qualtrics' workbooks spell the names out again: "Start Date" under StartDate.
    repeated = sum(names.key(name) == names.key(cell) != "" for name, cell in cells.items())
    is_surveymonkey = "Open-Ended Response" in cells.values()
    return [dict(rows[0])] if repeated > 1 or is_surveymonkey else []


def stated_zone(headers: Sequence[Row]) -> str | None:
    """Return the zone that Qualtrics says its dates are in."""
    found = (_ZONE.search(cell) for row in headers for cell in _strings(row).values())
    return next((match[1] for match in found if match), None)


def _strings(row: Row) -> dict[str, str]:
    return {name: cell for name, cell in row.items() if isinstance(cell, str)}
