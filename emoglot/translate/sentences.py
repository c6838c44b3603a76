"""Cut a post into what a translator should read and what must come through untouched.

Translators drop later sentences, lose emoji, mangle links and invent text for punctuation. So they
get one sentence of words at a time, and the rest is put back around it.
"""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex
import sentencex

from emoglot.text.marks import ADDRESS, HASHTAG

_EMOJI = (
    r"(?:[#*0-9]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{So}--[°№]]"
    r"[\p{Emoji_Modifier}\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*)+"
)
_EMOTICON = (
    r"(?<!\d)[:;=]['-]?(?:[()]+|[DPpO/|*]+(?!\w))|</?3+(?!\d)|\^[_.-]*\^|\b[xX]D+\b|\bT_T\b|-_+-"
)
_LAUGHTER = (
    r"(?i:\b(?:a?(?:ha|ха){2,}+[hх]?|(?:j[ae]|he|hi){3,}+|[hkwه]{3,}+|lol|lmao)\b)|[ㅋㅎㅠㅜ]{2,}"
)
_TAG = r"<[^\s<>]{1,24}>"  # markup, or what a model would take for a control token
_SYMBOL = regex.compile("|".join([_EMOJI, _TAG, _EMOTICON, _LAUGHTER]), regex.V1)

# Marks are masked, character for character, while sentences are found. These code points are
# noncharacters, which Unicode keeps for such use.
_MARK, _WORD_MARK = "\ufdd0", "\ufdd1"
_MASKED = re.compile(f"{_MARK}+|{_WORD_MARK}+")
# From the first letter to the last word, which may be a lone hashtag: "estoy #triste".
_BODY = regex.compile(
    rf"(?s)\p{{L}}(?:.*[\p{{L}}\p{{M}}\p{{N}}])?(?: {_WORD_MARK}++(?! {_WORD_MARK}))?"
)
_OPENING = regex.compile(rf"(?r)[^\s{_MARK}{_WORD_MARK}]*(?:\d[\s\p{{P}}]{{0,3}})*$")
_CLOSING = regex.compile(r"[%°\"'\p{Pe}\p{Pf}]*(?: ?\p{Sentence_Terminal}[\"'\p{Pe}\p{Pf}]*)?")
# sentencex keeps a quotation or a bracket in one piece, however many sentences it holds.
_ENCLOSURE = regex.compile(r"[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"]|(?<!\p{L})['’]|['’](?!\p{L})")
_OPENER = regex.compile(r"(?r)(?:(?<=\s)\S+|[\p{Ps}\p{Pi}])\Z")
_BREAK = regex.compile(
    rf"[\n\r\u2028\u2029]|(?<=[!?] ?)(?=[\p{{L}}\d¿¡])"
    rf"|(?<={_MARK} ?)(?=[¿¡]|\p{{Lu}}\p{{Ll}}+ \p{{Ll}})"
    r"|(?<=\p{Ll}{3}\.)(?=\p{Lu}\p{Ll})"
)
# Where to cut a sentence that is too long, best first.
_PAUSES = [regex.compile(p) for p in (r"[,;:…،፣]\s|[，、；：]", r"\s", r"(?=\P{M})")]
_NO_FULL_STOP = regex.compile(r"[\p{Thai}\p{Lao}] [\p{Thai}\p{Lao}]")  # a space ends a sentence
_MAX_CHARS, _MAX_CHARS_NO_FULL_STOP = 1000, 100
_STRETCHED = regex.compile(r"(\D)\1{3,}")
_STRANDED = re.compile(r",? (?=[,.])")  # what a lifted mark leaves behind
_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?:[.,:'\u00a0\u202f]\d+| \d{3}\b)*")


class Sentence(NamedTuple):
    """`text` is for the translator. It is empty if this stretch of the post has no words."""

    before: str
    text: str
    after: str
    shouted: bool = False

    def around(self, translation: str) -> str:
        """Return the sentence with its words replaced, and any number that was lost added."""
        written = translation.upper() if self.shouted else translation
        return self.before + " ".join([written, *_lost_numbers(self.text, written)]) + self.after


def split(post: str, language: str, fits: Callable[[str], bool]) -> list[Sentence]:
    """Cut a whole post into sentences, each short enough that `fits` accepts its text."""
    post = unicodedata.normalize("NFC", post)
    masked = re.sub(f"[{_MARK}{_WORD_MARK}]", " ", post)
    for pattern, mask in ((ADDRESS, _MARK), (_SYMBOL, _MARK), (HASHTAG, _WORD_MARK)):
        masked = pattern.sub(lambda found, mask=mask: mask * len(found[0]), masked)  # type: ignore[misc]

    def pieces(start: int, end: int) -> Iterator[Sentence]:
        stretch = masked[start:end]
        limit = _MAX_CHARS_NO_FULL_STOP if _NO_FULL_STOP.search(stretch) else _MAX_CHARS
        if end - start <= limit or not _BODY.search(stretch):
            sentence = _sentence(post[start:end], stretch)
            if end - start == 1 or not sentence.text or fits(sentence.text):
                yield sentence
                return
        middle = start + _pause(stretch)
        yield from pieces(start, middle)
        yield from pieces(middle, end)

    ends = sorted({len(post), *_sentence_ends(masked, language)} - {0})
    return [s for start, end in itertools.pairwise([0, *ends]) for s in pieces(start, end)]


def join(sentences: list[Sentence], translations: dict[str, str]) -> str:
    """Put a post together again, given the translation of each sentence's text."""
    parts = [s.around(translations[s.text]) if s.text else s.before for s in sentences]
    # Chinese has no spaces between sentences, but the target may.
    spaced = (
        part if part[-1:].isspace() or following[:1].isspace() else f"{part} "
        for part, following in itertools.pairwise([*parts, ""])
    )
    return "".join(spaced).strip()


def _sentence_ends(masked: str, language: str) -> Iterator[int]:
    yield from (found.end() for found in _BREAK.finditer(masked))
    plain, end = _ENCLOSURE.sub(" ", masked), 0
    for sentence in sentencex.segment(language, plain):
        end = max(end, plain.find(sentence, end) + len(sentence))
        # What was taken for trailing space may hold the next sentence's opening quote.
        opener = _OPENER.search(masked, end - len(sentence) + len(sentence.rstrip()), end)
        yield opener.start() if opener else end


def _pause(masked: str) -> int:
    """Return the best place near the middle to cut, never inside a mark."""
    size = len(masked)
    for pattern in _PAUSES:
        places = [
            end
            for found in pattern.finditer(masked, size // 4, size - size // 4)
            if 0 < (end := found.end()) < size and not _MASKED.fullmatch(masked, end - 1, end + 1)
        ]
        if places:
            return min(places, key=lambda place: abs(place - size // 2))
    mark = next((m for m in _MASKED.finditer(masked) if m.start() < size // 2 < m.end()), None)
    return (mark.start() or min(mark.end(), size - 1)) if mark else size // 2


def _sentence(original: str, masked: str) -> Sentence:
    body = _BODY.search(masked)
    if body is None:
        return Sentence(original, "", "")
    start = _OPENING.search(masked, 0, body.start()).start()  # type: ignore[union-attr]
    end = _CLOSING.match(masked, body.end()).end()  # type: ignore[union-attr]
    marks: list[str] = []

    def lift(found: re.Match[str]) -> str:
        marks.append(mark := original[start + found.start() : start + found.end()])
        # Inside a sentence, a hashtag is also one of its words.
        return mark.replace("#", " ").replace("_", " ") if found[0][0] == _WORD_MARK else " "

    text = _STRETCHED.sub(r"\1\1", " ".join(_MASKED.sub(lift, masked[start:end]).split()))
    if marks:
        text = _STRANDED.sub("", text)
    shouted = text.isupper() and sum(map(str.isalpha, text)) > 5
    tail = original[end:]
    # A tail of "!!" joins the translation's own "!", ahead of the marks that were inside.
    joined = len(tail) - len(tail.lstrip(".!?…"))
    lifted = "".join(f" {mark}" for mark in marks)
    gap = " " if marks and tail[joined : joined + 1].strip() else ""
    after = tail[:joined] + lifted + gap + tail[joined:]
    return Sentence(original[:start], text.capitalize() if shouted else text, after, shouted)


def _lost_numbers(source: str, translation: str) -> list[str]:
    def digits(number: str) -> str:
        return "".join(str(int(char)) for char in number if char.isdecimal())

    kept = Counter(map(digits, _NUMBER.findall(translation)))
    lost = []
    for number in _NUMBER.findall(source):
        kept[digits(number)] -= 1
        if kept[digits(number)] < 0:
            lost.append(number)
    return lost
