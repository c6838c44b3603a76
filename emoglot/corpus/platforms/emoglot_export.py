"""emoglot's own exports, and the escape that keeps their CSV cells from being formulas."""

import re
from typing import Any

from emoglot.corpus.table_presets import TablePreset

LEADING_COLUMNS = ("id", "text", "status", "note", "language")
COLUMNS = (*LEADING_COLUMNS, "created_at", "source")  # that every export has
PROVENANCE_SHEET = "provenance"
CONTINUED_SHEET = "continued"

FORMULA_STARTS = frozenset("=+-@\t\r\n' ＝＋－＠")
# A cell that already has quotes before a formula gets one more, so the escape can be undone.
FORMULA = re.compile(r"'*(?: *[=+\-@＝＋－＠]|[\t\r\n])")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def escape_formula(cell: str) -> str:
    return "'" + cell if FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def _restore(row: dict[str, Any]) -> dict[str, Any]:
    return {unescape_formula(name): unescape_formula(cell) for name, cell in row.items()}


PRESET = TablePreset(
    "emoglot export",
    COLUMNS,
    {"text": ("text",), "id": ("id",)},
    restore_csv=_restore,
)
