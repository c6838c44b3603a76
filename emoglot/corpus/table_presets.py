"""A tool's table, known by its columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class TablePreset:
    name: str
    marks: tuple[str, ...]  # columns that are all there
    # role -> columns, best first. Roles left out are found by their usual names, except "title".
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    restore_csv: Callable[[dict[str, Any]], dict[str, Any]] | None = None  # undoes escapes
    text: Callable[[str, dict[str, Any]], str] | None = None  # from the text cell and the row
    date: Callable[[Any, dict[str, Any]], Any] | None = None  # from the date cell and the row
    zone: str | None = None  # of its times, unless the user names one
    is_event: Callable[[dict[str, Any]], bool] | None = None  # such a row is not a post
