"""Language codes, in one spelling: ISO 639-1 where there is one, else ISO 639-3."""

import re
from collections.abc import Collection
from functools import lru_cache

import langcodes
from langcodes.data_dicts import MACROLANGUAGES

from emoglot.errors import InputError

# What tables hold for a missing value. Some are codes too: "nan" is Min Nan and "na" Nauruan.
_MISSING = frozenset({"na", "nan", "nil", "non", "unk", "mis", "mul", "und", "zxx", "art"})
# ISO 639-2's range for private use, which X uses for posts with no words (qme, qst, qht).
_PRIVATE = re.compile(r"q[a-t][a-z]")
_SPELLINGS = {
    "fil": "tl",
    "nb": "no",
    # BRIGHTER's own names. In ISO 639-3 "chn" is Chinook Jargon, and "esp" is nothing.
    "chn": "zh",
    "esp": "es",
    "ptbr": "pt",
    "ptmz": "pt",
}


@lru_cache(maxsize=4096)
def normalise_language(code: str | None) -> str | None:
    """Return the code for a tag ("pt-BR", "POR", "iw") or an English name, or None if it is none.

    A standard variety takes its macrolanguage's code: "cmn" is "zh" and "swh" is "sw".
    """
    written = (code or "").strip().lower()
    first = re.split(r"[-_.@]", written)[0]
    if first in _MISSING or _PRIVATE.fullmatch(first) or not 1 < len(written) < 50:
        return None
    if written in _SPELLINGS:
        return _SPELLINGS[written]
    if re.fullmatch(r"[a-z]{2,3}", first):
        found = langcodes.get(first) if langcodes.tag_is_valid(first) else None
    else:
        found = _named(written)
    language = found and found.prefer_macrolanguage().language
    return _SPELLINGS.get(language, language) if language and language not in _MISSING else None


def require_language(code: str) -> str:
    """Normalise a language that a user named, or refuse it."""
    if language := normalise_language(code):
        return language
    raise InputError(f"{code!r} is not a language. Give an ISO 639 code, such as en, es or pcm.")


@lru_cache(maxsize=4096)
def macrolanguage(language: str) -> str:
    """Return the language that this is a variety of ("ar" for "arq"), or else itself."""
    if len(language) == 2 and language != "nn":  # ISO would put Indonesian under Malay
        return language
    return normalise_language(MACROLANGUAGES.get(language)) or language


def covers(languages: Collection[str], language: str) -> bool:
    """Tell whether `languages` holds this language, or the one that it is a variety of."""
    return language in languages or macrolanguage(language) in languages


def language_name(language: str, written_in: str = "en") -> str:
    return langcodes.get(language, normalize=False).language_name(written_in)


def _named(name: str) -> langcodes.Language | None:
    if not name.isprintable():
        return None
    try:
        # A name can lead to a retired code, which `get` replaces.
        return langcodes.get(langcodes.find(name, language="en").to_tag())
    except LookupError:
        return None
