"""One module a format, each with `write(sheet, file)`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from emoglot.exports.layout import Field
from emoglot.exports.tally import Tally


@dataclass(frozen=True)
class Sheet:
    fields: list[Field]
    batches: Iterator[list[Sequence[Any]]]  # a batch has one column of values for each field
    provenance: Callable[[], dict[str, Any]]  # call it after reading the last batch
    scratch: Path  # a folder that is removed afterwards
    tally: Tally


def as_text(value: Any) -> str | None:
    """Return any JSON value as a cell of text."""
    return value if value is None or type(value) is str else msgspec.json.encode(value).decode()
