"""Styled letters, stretched words and run-on hashtags, put back into ordinary spelling."""

import itertools
import math
import re
import unicodedata
from functools import cache, lru_cache

lazy import wordfreq

# Unicode's compatibility forms cover bold, italic and fullwidth letters, but not small capitals.
_SMALL_CAPITALS = str.maketrans("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnopqrstuvwyz")
_SURELY_SMALL_CAPITAL = re.compile("[ᴀʙᴄᴅᴇꜰɢʜᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ]")
_LETTERLIKE_EMOJI = re.compile("[ℹ™Ⓜ㊗㊙\U0001f201-\U0001f251]")  # they would turn into letters
_TRIPLE = re.compile(r"(?s)(.)\1\1")
_WORD = re.compile(r"[^\W\d_]{3,}")
_RUN = re.compile(r"(?!III\b|XXX[IV]*\b)([^\W\d_])\1{2,}")  # but not in a Roman numeral
_MAX_RUNS = 4
_MAX_TAG_CHARS, _MAX_WORD_CHARS = 40, 20
# The word lists that are consulted, each with a head start: hashtags are often in English.
_LANGUAGES = {"en": 2.0, "es": 1.0, "pt": 0.5, "fr": 0, "de": 0, "it": 0, "id": 0, "tr": 0, "ru": 0}
# Without a price for each word, a name would be cut into short words.
_WORD_COST, _MIN_MEAN_CHARS = 4.5, 3
_UNKNOWN_COST = 99.0
_SHORT_WORD_CENTIBELS = 370  # rarer words of one or two letters are initials and abbreviations


def plain_letters(text: str) -> str:
    """Return the text with bold, italic, fullwidth and small-capital letters as plain ones."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", _LETTERLIKE_EMOJI.sub(" ", text))
    return text.translate(_SMALL_CAPITALS) if _SURELY_SMALL_CAPITAL.search(text) else text


def has_triple(text: str) -> bool:
    """Whether a character occurs three times in a row. It is quicker than any narrower search."""
    return _TRIPLE.search(text) is not None


def unstretched(text: str) -> str:
    """Shorten each run of a letter to one or two, whichever gives the commoner word."""
    if has_triple(text) and _RUN.search(text):
        return _WORD.sub(lambda word: _shortened(word[0]), text)
    return text


def spaced(tag: str) -> str:
    """Cut a run-on hashtag, such as "sohappy", into words, if one language's words make it up."""
    return _spaced(tag) if tag.isalpha() and len(tag) <= _MAX_TAG_CHARS else tag


@lru_cache(maxsize=20_000)
def _spaced(tag: str) -> str:
    text, known = tag.lower(), _known_words()
    if text in known:
        return tag
    parts = [
        (start, end, word)
        for end in range(1, len(text) + 1)
        for start in range(max(0, end - _MAX_WORD_CHARS), end)
        if (word := text[start:end]) in known
    ]
    _, words = min(_likeliest_words(parts, len(text), _costs(code)) for code in _LANGUAGES)
    return " ".join(words) if 0 < len(words) <= max(2, len(tag) / _MIN_MEAN_CHARS) else tag


def _shortened(word: str) -> str:
    parts = _RUN.split(word)  # each run's letter is at an odd index
    # A word of one letter, such as "kkkk" or "wwww", is laughter.
    if not 0 < len(parts) // 2 <= _MAX_RUNS or len(set(word.lower())) == 1:
        return word
    choices = [(part, part * 2) if n % 2 else (part,) for n, part in enumerate(parts)]
    # German and Russian have a few words with three equal letters in a row.
    return min([*map("".join, itertools.product(*choices)), word], key=_cost)


def _likeliest_words(
    parts: list[tuple[int, int, str]], length: int, costs: dict[str, float]
) -> tuple[float, list[str]]:
    """`parts` has the start, end and letters of each possible word of a text, by their ends."""
    best: dict[int, tuple[float, list[str]]] = {0: (0, [])}  # by how much of the text is used
    for start, end, word in parts:
        if start in best and word in costs:
            cost, words = best[start]
            option = cost + costs[word] + _WORD_COST, [*words, word]
            if end not in best or option < best[end]:
                best[end] = option
    return best.get(length, (math.inf, []))


def _cost(word: str) -> float:
    word = word.lower()
    return min([_costs(language).get(word, _UNKNOWN_COST) for language in _LANGUAGES])


@cache
def _known_words() -> frozenset[str]:
    return frozenset().union(*map(_costs, _LANGUAGES))


@cache
def _costs(language: str) -> dict[str, float]:
    """Return the negative logarithm of each word's frequency, less the language's head start."""
    bands = wordfreq.get_frequency_list(language, "small")  # each a centibel rarer than the last
    return {
        word: cost
        for centibels, words in enumerate(bands)
        for cost in [centibels * math.log(10) / 100 - _LANGUAGES[language]]
        for word in words
        if len(word) > 2 or centibels < _SHORT_WORD_CENTIBELS
    }
