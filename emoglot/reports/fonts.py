"""Finding installed fonts for the letters that Matplotlib's own font lacks."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

OWN_FONT = "DejaVu Sans"
ADVICE = "Install Noto, which on Debian and Ubuntu is fonts-noto-core and fonts-noto-cjk."


def supply_fonts(figure: Figure) -> str:
    """Give each text the fonts that it needs, and return the letters that no font has."""
    own, lacking = font_manager.get_font(font_manager.findfont(OWN_FONT)), ""
    for text in figure.findobj(Text):
        letters = {char for char in text.get_text() if char.isalpha() and not char.isascii()}
        if needed := "".join(sorted(c for c in letters if not own.get_char_index(ord(c)))):
            families, missing = _families(needed)
            text.set_fontfamily([OWN_FONT, *families, "sans-serif"])
            lacking += missing
    return "".join(dict.fromkeys(lacking))


@lru_cache(maxsize=1024)
def _families(letters: str) -> tuple[list[str], str]:
    families = []
    for path in _installed():
        with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps only
            font = FT2Font(path)
            left = "".join(char for char in letters if not font.get_char_index(ord(char)))
            if left != letters and font.scalable:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                letters = left
        if not letters:
            break
    return families, letters


@lru_cache(maxsize=1)
def _installed() -> list[str]:
    """Plain sans-serif fonts come first. Matplotlib's own list would miss one installed since."""

    def rank(path: str) -> tuple[bool, bool, int, str]:
        name = Path(path).stem.lower()
        styled = any(word in name for word in ("bold", "italic", "oblique", "light", "thin"))
        return styled, "sans" not in name, len(name), path

    paths = (path for path in font_manager.findSystemFonts() if "lastresort" not in path.lower())
    return sorted(paths, key=rank)
