"""What a user may say about their files. By default, everything is worked out."""

import io
import re
from datetime import UTC, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec

from emoglot.errors import InputError

DateOrder = Literal["dmy", "mdy", "ymd"]


def column_number(name: str | None) -> int | None:
    """Return 6 for "6" or "column 6", and None for any other name."""
    found = re.fullmatch(r"(?i:column ?)?([0-9]{1,4})", name or "")
    return int(found[1]) if found else None


class ReadOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Columns go by name, by number from 1, or by dotted path. "" means that there is none."""

    text_column: str | None = None
    id_column: str | None = None
    date_column: str | None = None
    author_column: str | None = None
    language_column: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    timezone: str | None = None  # of times that name none; UTC by default

    def check(self) -> None:
        self.zone()
        try:
            io.TextIOWrapper(io.BytesIO(b"a"), self.encoding or "utf-8", "replace").read()
        except LookupError, ValueError:
            raise InputError(
                f"{self.encoding!r} is not an encoding. Try utf-8, utf-16, cp1252 or cp1251."
            ) from None

    def zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.timezone) if self.timezone else UTC
        except LookupError, ValueError, OSError:
            raise InputError(
                f"{self.timezone!r} is not a time zone. Give a name such as Europe/Madrid."
            ) from None

    def columns(self) -> dict[str, str]:
        """Return the columns that were named, by role."""
        named = {
            "text": self.text_column or None,
            "id": self.id_column,
            "date": self.date_column,
            "author": self.author_column,
            "language": self.language_column,
        }
        return {role: name for role, name in named.items() if name is not None}


_FLAGS = "|".join(name.replace("_", "-") for name in ReadOptions.__struct_fields__)
# A flag, and any value that a message gives it.
_FLAG = re.compile(rf"--({_FLAGS})\b(?: (dmy|mdy|''|[\w-]*[0-9]\b))?")


def without_flags(message: str) -> str:
    """Reword a reader's message for someone who has no command line."""

    def in_words(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", " ").replace("timezone", "time zone")
        value = "none" if flag[2] == "''" else flag[2]
        return f"the option “{name}”" + (f" set to {value}" if value else "")

    return _FLAG.sub(in_words, message)
