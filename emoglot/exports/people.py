"""Who appears in a corpus, and where a text names them without an @."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

lazy import wordfreq

from emoglot.corpus import names
from emoglot.languages.codes import macrolanguage
from emoglot.posts import Post
from emoglot.text import marks

# Columns whose values are hidden in their own row. Those of the second kind, in every row.
_ABOUT_PEOPLE = re.compile(r"user|author|name|handle|from|mention|sender|owner|replyto|chat")
_NAMES_PEOPLE = re.compile(
    r"(^|user|author|screen|display|full|real|nick|sender|owner)\.?name$|(handle|replyto)$"
    r"|(user|author|from|sender|owner)\.?id(str)?$"
)
# A name starts and ends with a token. In scripts where a word or a suffix may follow a name with
# no space, each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_COMBINING = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"(?:[^\W_{_UNSPACED}]|[{_COMBINING}])+|[_{_UNSPACED}]")
# wordfreq's rarity of a word: these are about a language's commonest 1,000 and 300 words.
_COMMON_CENTIBELS, _COMMONEST_CENTIBELS = 400, 345


class Names:
    """Spellings of people's names, in lower case, kept so that a text is searched in one pass."""

    def __init__(self, spellings: Iterable[str] = ()) -> None:
        self.whole: set[str] = set()
        self.beginnings: set[str] = set()  # each spelling up to each of its tokens but the last
        self.add(spellings)

    def add(self, spellings: Iterable[str]) -> None:
        for spelling in spellings:
            if spelling not in self.whole:
                self.whole.add(spelling)
                ends = [token.end() for token in _TOKEN.finditer(spelling)]
                self.beginnings.update(spelling[:end] for end in ends[:-1])


def find_names(
    text: str, own: Names, others: Names, language: str | None
) -> Iterator[tuple[int, int]]:
    """Yield the span of each name in a text, taking the longest where two overlap.

    Someone in another row may be called "love", so among `others` an everyday word is no name.
    """
    spans = [token.span() for token in _TOKEN.finditer(text)]
    done = 0
    for first, (start, _) in enumerate(spans):
        if start < done:
            continue
        for last in range(first, len(spans)):
            spelling = (written := text[start : spans[last][1]]).lower()
            if spelling in own.whole or (
                spelling in others.whole and not _is_everyday(written, language)
            ):
                done = spans[last][1]
            if spelling not in own.beginnings and spelling not in others.beginnings:
                break
        if start < done:
            yield start, done


def people_of(post: Post) -> dict[str, str]:
    """Map each spelling of everyone in a post's own row to that person's full handle."""
    people = [*_mentioned(post.text), *_in_columns(post, _ABOUT_PEOPLE)[:50], post.author]
    return {spelling: person for person in people if person for spelling in _spellings(person)}


def names_in(post: Post) -> Iterator[str]:
    """Yield the spellings from this post that are to be hidden in all other posts too."""
    # A mention of letters alone is often no account, as in "@home".
    handles = [h for h in _mentioned(post.text) if h[0].isalpha() and not h.isalpha()]
    for person in filter(None, [*handles, *_in_columns(post, _NAMES_PEOPLE), post.author]):
        yield from _spellings(person)


def _mentioned(text: str) -> list[str]:
    if "@" not in text and "u/" not in text:
        return []
    return [m["handle"] for m in marks.ADDRESS_IN_ANY_SCRIPT.finditer(text) if m["handle"]]


def _in_columns(post: Post, kind: re.Pattern[str]) -> list[str]:
    values: list[Any] = []
    for name, value in post.extra.items():
        if isinstance(value, dict) and _is_column(name, _ABOUT_PEOPLE):
            values += [item for key, item in value.items() if _is_column(f"{name}.{key}", kind)]
        elif _is_column(name, kind):
            values += value if isinstance(value, list) else [value]
    return [str(value) for value in values if type(value) in (str, int)]


@lru_cache(maxsize=8192)
def _is_column(name: str, kind: re.Pattern[str]) -> bool:
    return bool(kind.search(names.key(name)))


@lru_cache(maxsize=65_536)
def _spellings(person: str) -> tuple[str, ...]:
    handle = person.lower().strip().removeprefix("u/").lstrip("@")
    found = []
    for form in (handle, handle.partition("@")[0], handle.removesuffix(".bsky.social")):
        if len(form) < 200 and (tokens := list(_TOKEN.finditer(form))):
            form = form[tokens[0].start() : tokens[-1].end()]  # without the emoji around it
            if len(form) >= (6 if form.isdecimal() else 3 if form.isascii() else 2):
                found.append(form)
    return tuple(found)


def _is_everyday(written: str, language: str | None) -> bool:
    """Common first names are among the 1,000 words, so there a capital letter marks a name."""
    word = written.lower()
    rarest = _COMMON_CENTIBELS if written == word else _COMMONEST_CENTIBELS
    return any(word in _words(code, rarest) for code in ("en", language or "en"))


@cache
def _words(language: str, rarest_centibels: int) -> Container[str]:
    if (language := macrolanguage(language)) not in wordfreq.available_languages("small"):
        return ()
    by_rarity = wordfreq.get_frequency_list(language, "small")
    return frozenset(chain.from_iterable(by_rarity[:rarest_centibels]))
