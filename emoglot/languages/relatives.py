"""Recognising, by their common words, languages that the n-gram model takes for a relative."""

import tomllib
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

WORDS_FILE = Path(__file__).with_name("relatives.toml")

# One such word may be a name or a slip, and a few in a long post may be a quotation.
_MIN_WORDS, _MIN_SHARE = 2, 0.15
_SURE_WORDS, _SURE_SHARE = 3, 0.2


class Relative(NamedTuple):
    language: str
    sure: bool


class Relatives:
    def __init__(self) -> None:
        # The n-gram model's guess -> a word -> the relatives that have it.
        self._owners: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        listed = tomllib.loads(WORDS_FILE.read_text(encoding="utf-8"))
        for language, lists in listed.items():
            for guesses, words in lists.items():
                for guess, word in product(guesses.split(), words.split()):
                    self._owners[guess][word].append(language)

    def find(self, guess: str, words: str) -> Relative | None:
        """Return the relative of `guess` that a post's words show it to be in, if any."""
        if not (owners := self._owners.get(guess)):
            return None
        distinct = set(words.split())
        if len(found := distinct & owners.keys()) < _MIN_WORDS:
            return None
        votes = Counter(language for word in found for language in set(owners[word]))
        language, count = max(votes.items(), key=lambda vote: (vote[1], vote[0]))
        share = count / len(distinct)
        if count < _MIN_WORDS or share < _MIN_SHARE:
            return None
        return Relative(language, count >= _SURE_WORDS and share >= _SURE_SHARE)
