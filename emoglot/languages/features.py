"""What language identification reads: the words of a post, as counts of byte n-grams.

The n-grams and the automaton that finds them are py3langid's. Its own loop takes one byte at a
time; this one takes a whole batch at once.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emoglot.text.marks import HASHTAG, without_addresses
from emoglot.text.spelling import has_triple, plain_letters, unstretched

MAX_CHARS = 1000  # reading more of a post does not improve the guess
_LONGEST_NGRAM = 6
_FEATURE_BITS = 17
_STRETCHED = re.compile(r"(.)\1\1+")
_LOOSE = re.compile(r" [\d']+(?= )")


class _Letters(dict[int, str]):
    """For `str.translate`: plain small letters, digits and apostrophes; all else is a space."""

    def __missing__(self, point: int) -> str:
        char = chr(point)
        category = unicodedata.category(char)
        if char in "'’":
            plain = "'"
        elif char in "\u0640\u00ad":  # Arabic's tatweel and the soft hyphen occur within words
            plain = ""
        elif category[0] == "L":
            plain = char.replace("İ", "i").lower()
        elif category in ("Mn", "Mc") and "VARIATION" not in unicodedata.name(char):
            plain = char
        else:
            plain = char if category == "Nd" else " "  # Arabic in Latin letters spells with digits
        self[point] = plain
        return plain


_LETTERS = _Letters()


def words(text: str) -> str:
    """Return a post's words, between spaces, or "" if it has none.

    Links, mentions, emoji and case are gone. Hashtags count only when there is nothing else.
    """
    text = without_addresses(plain_letters(text))
    return ("#" in text and _plain(HASHTAG.sub(" ", text))) or _plain(text)


def _plain(text: str) -> str:
    spaced = " ".join(_LOOSE.sub("", f" {text.translate(_LETTERS)} ").split())[:MAX_CHARS]
    if len(spaced) == 1 and spaced.isascii():  # the letter of an emoticon such as ":D"
        return ""
    if not any(map(str.isalpha, spaced)):
        return ""
    if has_triple(spaced):
        spaced = _STRETCHED.sub(r"\1\1", unstretched(spaced))
    return f" {spaced} "


class Automaton(NamedTuple):
    """Finds the longest known n-gram that ends at each byte."""

    moves: NDArray[np.uint32]  # the next state, at a state's offset plus the byte
    offsets: NDArray[np.uint32]
    features: NDArray[np.int32]  # each state's n-gram, or -1


class Counts(NamedTuple):
    """The distinct n-grams of text i, and their weights, lie from bounds[i] to bounds[i + 1]."""

    features: NDArray[np.intp]
    weights: NDArray[np.float32]
    bounds: list[int]


def count_ngrams(automaton: Automaton, texts: Sequence[bytes]) -> Counts:
    """Count the n-grams of up to 32,768 texts in UTF-8."""
    # No n-gram holds the byte 0xff, so the automaton starts afresh after one.
    stream = np.frombuffer(b"\xff" * _LONGEST_NGRAM + b"\xff".join([*texts, b""]), np.uint8)
    size = len(stream) - _LONGEST_NGRAM
    # A state depends on the last few bytes alone, so all positions are computed at once.
    states = np.zeros(size, np.uint32)
    for step in range(1, _LONGEST_NGRAM + 1):
        states = automaton.moves.take(automaton.offsets.take(states) + stream[step : step + size])
    features = automaton.features.take(states)

    firsts = np.arange(len(texts), dtype=np.uint32) << _FEATURE_BITS
    owners = np.repeat(firsts, [len(text) + 1 for text in texts])
    keys, counts = np.unique((owners | features.view(np.uint32))[features >= 0], return_counts=True)
    return Counts(
        (keys & ((1 << _FEATURE_BITS) - 1)).astype(np.intp),
        np.log1p(counts, dtype=np.float32),
        [*np.searchsorted(keys, firsts).tolist(), len(keys)],
    )
