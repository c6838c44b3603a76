"""The size of a figure, as a journal states it."""

import re
from typing import NamedTuple

from emoglot.errors import InputError

_SIZE = re.compile(r"(\d+(?:\.\d+)?)(?:[x×](\d+(?:\.\d+)?))?(mm|cm|in)")
_INCHES = {"mm": 1 / 25.4, "cm": 1 / 2.54, "in": 1.0}


class Size(NamedTuple):
    """In inches. Without a height, a figure takes what it needs."""

    width: float = 9
    height: float | None = None

    @classmethod
    def parse(cls, text: str | None) -> Size:
        if not text:
            return cls()
        if found := _SIZE.fullmatch(text.lower().replace(" ", "")):
            width, height = (own and float(own) * _INCHES[found[3]] for own in found.groups()[:2])
            if 2.3 <= float(width) <= 20 and (height is None or 1.1 <= float(height) <= 20):
                return cls(float(width), float(height) if height else None)
        raise InputError(
            f"{text!r} is no figure size. Give a width, or a width and a height, like 85mm, "
            "17x10cm or 6.5x4in: from 6x3cm to 50x50cm."
        )

    @property
    def narrow(self) -> bool:
        return self.width < 5.5


PAGE_WIDTH, PHONE_WIDTH = Size(), Size(3.7)
