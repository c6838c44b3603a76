"""Strings and values that UTF-8, JSON and Postgres all accept."""

import math
from collections.abc import Mapping
from datetime import date, time
from typing import Any

from emoglot.corpus.limits import MAX_NESTING, TOO_DEEP


def clean_text(text: str) -> str:
    """Drop NULs and put U+FFFD for each lone surrogate. Nothing else changes."""
    if "\0" in text:
        text = text.replace("\0", "")
    try:
        text.encode()
    except UnicodeEncodeError:
        # A round trip through UTF-16 joins each valid pair of surrogates into one character.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def clean_value(value: Any, depth: int = 0) -> Any:
    """Return the value as clean JSON data. Raises ValueError if it is nested too deeply."""
    if isinstance(value, str):
        return clean_text(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, Mapping):
        return {clean_text(str(key)): clean_value(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [clean_value(item, depth + 1) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    return clean_text(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def cell_text(value: Any) -> str:
    """Return a single value as a person would type it. Raises TypeError for a list or object."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        raise TypeError("expected a single value")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if value is None else str(value)
