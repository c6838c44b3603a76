"""What a user may say about which posts to count, and how."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec

from emoglot.corpus.options import ReadOptions
from emoglot.errors import InputError

type Names = str | Sequence[str]
Unit = Literal["posts", "texts", "authors"]
MAX_GROUPINGS = 5
MAX_SHEETS = 20


class Selection(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    where: tuple[str, ...] = ()  # conditions that must all hold, such as "language=en"
    by: tuple[str, ...] = ()  # each a grouping, such as "event" or "event,created_at:week"
    timezone: str = "UTC"  # of periods, and of dates that name no zone
    count: Unit = "posts"  # what counts once in a group
    retweets: bool = True
    weight: str | None = None  # a column of numbers

    def __post_init__(self) -> None:
        ReadOptions(timezone=self.timezone).zone()
        if len(self.by) > MAX_GROUPINGS:
            raise InputError(f"At most {MAX_GROUPINGS} groupings can be given at once.")

    @classmethod
    def of(cls, **options: Any) -> Selection:
        """Check the options. A lone string stands for a list of one."""
        for name in options.keys() & {"where", "by"}:
            options[name] = listed(options[name])
        try:
            return msgspec.convert(options, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"The choice of posts cannot be used: {error}.") from None

    def mentions(self, columns: Iterable[str]) -> list[str]:
        """Return the columns that these options may name, so that one pass can read them."""
        said = " ".join([*self.where, *self.by, self.weight or ""]).casefold()
        return [name for name in columns if re.search(rf"\b{re.escape(name.casefold())}\b", said)]


def listed[Item](items: Item | Sequence[Item] | None) -> list[Item]:
    if isinstance(items, Sequence) and not isinstance(items, str):
        return list(items)
    return [] if items is None else [items]
