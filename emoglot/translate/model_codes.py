"""From ordinary language codes to a translator's own, such as `als_Latn` or `cmn_Hans`."""

import re
from collections.abc import Iterable
from functools import cache

import langcodes
import regex

from emoglot.languages.codes import macrolanguage, normalise_language

# Where a translator's spelling is not ISO's.
_SPELLINGS = {"ns": "nso", "pob": "pt", "jap": "ja"}
_CODE = re.compile(r"[A-Za-z]{2,3}([-_].*)?")


class Codes:
    """The languages that a translator names, each with its codes, the usual one first."""

    def __init__(self, codes: Iterable[str]) -> None:
        named = [(code, language) for code in codes if (language := code_language(code))]
        self._codes: dict[str, list[str]] = {}
        for code, language in sorted(named, key=lambda pair: _rarity(*pair)):
            self._codes.setdefault(language, []).append(code)
        # Where a language is there only as a variety, as Pashto is in NLLB, that stands for it.
        for language, own in list(self._codes.items()):
            self._codes.setdefault(macrolanguage(language), own)

    def __bool__(self) -> bool:
        return bool(self._codes)

    def languages(self) -> list[str]:
        return sorted(self._codes)

    def for_target(self, language: str) -> str | None:
        return self._codes[language][0] if language in self._codes else None

    def for_source(self, language: str, text: str) -> str | None:
        """Return the code that suits the text's script. A variety may borrow its language's."""
        codes = self._codes.get(language) or self._codes.get(macrolanguage(language))
        if not codes:
            return None
        return codes[0] if len(codes) == 1 else max(codes, key=lambda c: _written_in(c, text))


def code_language(code: str) -> str | None:
    """Return None for a group's name, such as Marian's "ROMANCE", which is not a code."""
    return normalise_language(_SPELLINGS.get(code, code)) if _CODE.fullmatch(code) else None


def usual_script(language: str) -> str | None:
    return langcodes.get(language).maximize().script


def _script(code: str) -> str | None:
    named = re.search(r"[-_]([A-Z][a-z]{3})\b", code)
    return named[1] if named else usual_script(code_language(code) or "und")


def _rarity(code: str, language: str) -> tuple[bool, bool, int, str]:
    # Dari (prs) is Persian of a region, and `es_MX` Spanish of one.
    first = re.split("[-_]", code)[0]
    regional = first == "pob" or bool(langcodes.get(first).territory)
    return _script(code) != usual_script(language), regional, len(code), code


def _written_in(code: str, text: str) -> int:
    """Count the characters of a text that belong to this code's script."""
    script = _script(code)
    if script in ("Hans", "Hant"):  # Unicode has one script for both; their old encodings differ
        return len(text.encode("gb2312" if script == "Hans" else "big5", "ignore")) // 2
    return len(_letters(script).findall(text))


@cache
def _letters(script: str | None) -> regex.Pattern[str]:
    try:
        return regex.compile(rf"\p{{Script={script}}}")
    except regex.error:  # a mix of scripts, such as Jpan
        return regex.compile(r"\P{ASCII}")
