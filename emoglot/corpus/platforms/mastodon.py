"""Mastodon's statuses, and those of servers with its API."""

import html
import re
from typing import Any

from emoglot.corpus.cleaning import clean_text
from emoglot.corpus.platforms.common import Item, child, make_post, paragraphs, scalars

NAME = "Mastodon"
MARKS = frozenset({"account"})
_USED = {"id", "uri", "content", "spoiler_text", "created_at", "language", "text"}
# Servers sanitise this HTML, so it has no scripts or comments, and no bracket inside a tag.
_BREAK = re.compile(r"<br\b[^<>]*>\n?|</li>", re.IGNORECASE)
_BLOCK_END = re.compile(r"</(p|blockquote|pre|div|h\d)>\n*", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def read(record: dict[str, Any]) -> list[Item] | None:
    # When a status is deleted, the API returns its source `text` in place of `content`.
    if record.keys().isdisjoint({"content", "spoiler_text"}) or "acct" not in child(
        record, "account"
    ):
        return None
    original = child(record, "reblog")
    shown = original or record
    post = make_post(
        record.get("uri") or record.get("id"),
        paragraphs(
            shown.get("spoiler_text"), _plain(shown.get("content") or "") or shown.get("text")
        ),
        record.get("created_at"),
        record["account"]["acct"],
        shown.get("language"),
        {"repost_of": original.get("uri"), **scalars(record, _USED)},
    )
    return [post]


def _plain(content: str) -> str:
    # A span splits a mention or a link, so other tags leave no space. Entities come last, since
    # "&lt;b&gt;" is what the author typed.
    text = _TAG.sub("", _BLOCK_END.sub("\n\n", _BREAK.sub("\n", content)))
    return clean_text(html.unescape(text)).strip("\n")
