"""A post's whole text, where a row has it in more than one column."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.cells import MISSING, has_words
from emoglot.corpus.column_roles import Columns, Path, lookup
from emoglot.corpus.platforms import emoglot_export
from emoglot.corpus.platforms.common import paragraphs

Complete = Callable[[str, dict[str, Any]], str]  # from the text cell and the row

_TITLES = (*names.TITLES, "titulo", "titre", "titel", "标题")
_OF_COMMENTS = ("commentid", "commenturl", "cid")  # in a table of comments, a title is the thread's
_NO_TITLE = "Comment"  # what a widely copied Reddit script puts in a comment's title
# Where flattened tweets keep the text that their own `text` cuts short, best first.
_ORIGINALS = (
    "retweeted_status.extended_tweet.full_text",
    "retweeted_status.full_text",
    "retweeted_status.text",
    "retweetedTweet.rawContent",
    "retweetedTweet.content",
    "retweet_text",
)
_LONG = ("note_tweet.text", "note_post.text", "extended_tweet.full_text")


def completer(columns: Columns) -> tuple[Complete | None, list[Path]]:
    """Return what completes a row's text, if anything does, and the columns that it uses."""
    if columns.preset is emoglot_export.PRESET:
        return None, []
    originals, long = _find(columns, _ORIGINALS), _find(columns, _LONG)
    # Some scripts fill full_text only for the tweets that were cut.
    is_full = names.key(columns.paths["text"][-1]).endswith("fulltext")
    short = columns.find(["text"]) if is_full else []
    if not (originals or long or short):
        titles = _titles(columns)
        return (lambda text, row: _with_title(_cell(row, titles), text)) if titles else None, titles

    def whole(text: str, row: dict[str, Any]) -> str:
        text = _cell(row, long) or (text if text not in MISSING else _cell(row, short) or text)
        return (text.startswith("RT @") and _cell(row, originals)) or text

    return whole, [*originals, *long, *short]


def _find(columns: Columns, dotted: Sequence[str]) -> list[Path]:
    return columns.find([form for name in dotted for form in (name, name.replace(".", "_"))])


def _cell(row: dict[str, Any], paths: list[Path]) -> str:
    cells = (lookup(row, path) for path in paths)
    return next((cell for cell in cells if isinstance(cell, str) and cell not in MISSING), "")


def _titles(columns: Columns) -> list[Path]:
    text = columns.paths["text"]
    if columns.preset:
        found = columns.find(columns.preset.columns.get("title", ()))
    elif names.key(text[-1]) in names.TITLED and columns.by_key.keys().isdisjoint(_OF_COMMENTS):
        own = re.sub(r"(text|body|content)$", "", names.key(text[-1])) + "title"  # review_title
        found = columns.find([".".join((*text[:-1], name)) for name in (own, *_TITLES)])
    else:
        found = []
    return [path for path in found if _are_own_titles(columns.values[path])][:1]


def _are_own_titles(cells: list[Any]) -> bool:
    """Titles that mostly repeat belong to the thread or the video that the rows comment on."""
    titles = [cell for cell in cells if has_words(cell) and cell != _NO_TITLE]
    return len(set(titles)) * 2 > len(titles) if titles else not any(cells)


def _with_title(title: str, body: str) -> str:
    if not title.strip() or title == _NO_TITLE:
        return body
    if body.strip() in MISSING or body in ("[removed]", "[deleted]"):
        return title
    # Some tools make a title from the body's first words.
    opening = title.rstrip(".… ")
    is_copy = body.startswith(opening) and (
        title != opening or not re.match(r"\w", body[len(opening) :])
    )
    return body if opening and is_copy else paragraphs(title, body)
