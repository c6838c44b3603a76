"""The words and hashtags of posts, also in scripts that put no spaces between words."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import regex
from scipy import sparse

from emoglot.text import marks

_CHARS = 1000  # of a post that are read
_CJK, _THAI = r"\p{Han}\p{Hiragana}\p{Katakana}ー", r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_PIECE = regex.compile(
    rf"(?V1)(?P<cjk>[{_CJK}]+)|(?P<thai>[{_THAI}]+)"
    rf"|[\p{{L}}--[{_CJK}{_THAI}]][[\p{{L}}\p{{M}}\p{{N}}\u200c]--[{_CJK}{_THAI}]]+"
)
_UNSPACED = regex.compile(rf"[{_CJK}{_THAI}]")
_PSEUDONYM = regex.compile(r"(?:user|link|id)_[0-9a-f]{16}")
_GRAM_CHARS = {"cjk": 2, "thai": 4}
_USUALLY = 0.7
_LONGEST_PHRASE = 16


class Vocabulary(NamedTuple):
    terms: list[str]
    matrix: Any  # sparse, (texts, terms): 1 where a text has the term
    lengths: Any  # each text's number of terms, rare ones included


def plain(text: str) -> str:
    """Return a post in one spelling, without links and names."""
    text = _PSEUDONYM.sub(" ", marks.without_addresses(text[:_CHARS]))
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def is_unspaced(term: str) -> bool:
    return bool(_UNSPACED.match(term))


def terms_of(text: str) -> set[str]:
    """Where a script has no spaces, every run of a few characters stands in for a word."""
    found = set(marks.HASHTAG.findall(text))
    # In such a script, nothing ends a hashtag that is not closed, so its words count as well.
    rest = marks.HASHTAG.sub(lambda tag: f" {tag[0] if _UNSPACED.search(tag[0]) else ''} ", text)
    for piece in _PIECE.finditer(rest):
        word, size = piece[0], _GRAM_CHARS.get(piece.lastgroup or "")
        found.update([word[n : n + size] for n in range(len(word) - size + 1)] if size else [word])
    return found


def vocabulary(texts: Sequence[str], least: int) -> Vocabulary:
    """Keep the terms that at least `least` texts have."""
    found = [terms_of(text) for text in texts]
    counts = Counter(term for own in found for term in own)
    terms = sorted(term for term, count in counts.items() if count >= least)
    numbers = {term: number for number, term in enumerate(terms)}
    columns = [[numbers[term] for term in own if term in numbers] for own in found]
    starts = np.cumsum([0, *map(len, columns)])
    flat = np.fromiter((number for own in columns for number in own), np.int64)
    matrix = sparse.csr_array((np.ones(len(flat)), flat, starts), (len(texts), len(terms)))
    return Vocabulary(terms, matrix, np.array(list(map(len, found))))


def whole_word(term: str, texts: Sequence[str]) -> str:
    """Grow a run of characters for as long as these texts usually go on in the same way."""
    if not is_unspaced(term):
        return term
    places = [(text, text.find(term)) for text in texts]
    start, stop, needed = 0, len(term), _USUALLY * len(places)
    for forward in True, False:
        while len(term) < _LONGEST_PHRASE:
            offset = stop if forward else start - 1
            chars = [
                text[at + offset : at + offset + 1] * (at + offset >= 0) for text, at in places
            ]
            char, count = Counter(chars).most_common(1)[0]
            if count < needed or not is_unspaced(char):
                break
            places = [place for place, own in zip(places, chars, strict=True) if own == char]
            term = term + char if forward else char + term
            start, stop = (start, stop + 1) if forward else (start - 1, stop)
    return term
