"""Users' text in figures and on the page: names that fit, and posts that run the right way."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import takewhile

from emoglot.text import marks

_LINES = 3
_NO_LANGUAGE = re.compile(r"\bRT\b|\b(?:user|link|id)_[0-9a-f]{16}")


def fit_names(names: Sequence[str], width: int) -> list[str]:
    """Wrap names to `width` letters. A very long one keeps the part that sets it apart."""
    plain = ["".join(c if c.isprintable() else " " for c in name).strip() for name in names]
    fitted = []
    for name in plain:
        wide = any(unicodedata.east_asian_width(char) == "W" for char in name[:200])
        room = width // 2 if wide else width
        if len(name) > _LINES * room:
            shared = max((_shared(name, o) for o in plain if o != name), default=0)
            start = min(max(room, shared - room), len(name) - 2 * room)
            middle = name[start : start + 2 * room] + ("…" if name[start + 2 * room :] else "")
            name = name[:room] + ("…" if start > room else "") + middle
        # Left-to-right marks keep what follows an Arabic or Hebrew name in its place.
        lines = textwrap.wrap(name or "(blank)", room)
        fitted.append("\n".join(f"\u200e{line}\u200e" if _is_rtl(line) else line for line in lines))
    return fitted


def _shared(name: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, name, other, strict=False)))


def direction(text: str) -> str:
    """Go by most of a post's own letters. A browser goes by the first, as in "RT @name"."""
    return "rtl" if _is_rtl(_NO_LANGUAGE.sub("", marks.without_addresses(text[:2000]))) else "ltr"


def _is_rtl(text: str) -> bool:
    kinds = list(map(unicodedata.bidirectional, text))
    return 2 * (kinds.count("R") + kinds.count("AL")) > kinds.count("L")
