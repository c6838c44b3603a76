"""The archive that X gives a user: JSON behind a JavaScript assignment."""

import posixpath
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from emoglot.corpus.column_roles import lookup
from emoglot.corpus.containers import decompressed
from emoglot.corpus.dates import in_utc, parse_time
from emoglot.corpus.decoding import Text
from emoglot.corpus.formats import json_document
from emoglot.corpus.parsed import Broken, NotPostsError, ParsedTable, Record
from emoglot.corpus.platforms import twitter_v1
from emoglot.corpus.platforms.common import each, unescape
from emoglot.posts import Post

START = "window.YTD."
_POSTS = re.compile(r"\s*window\.YTD\.(tweets?|community_tweet|deleted_tweets)\.part\d+\s*=")


def table(text: Text) -> ParsedTable:
    if not _POSTS.match(text.head(512)):
        raise NotPostsError(
            f"{text.member.name} is a part of an X archive that holds no public posts. "
            "Name the archive itself, or its data/tweets.js."
        )
    return ParsedTable(text.member.name, "X archive", lambda: _records(text))


def _records(text: Text) -> Iterator[Record]:
    handles = [lookup(item, ("account", "username")) for item in _beside(text, "account.js")]
    author = next((handle for handle in handles if isinstance(handle, str)), None)
    notes: dict[datetime, list[str]] = {}
    for item in _beside(text, "note-tweet.js"):
        moment = parse_time(lookup(item, ("noteTweet", "createdAt")))
        whole = lookup(item, ("noteTweet", "core", "text"))
        if moment and isinstance(whole, str):
            notes.setdefault(moment.replace(microsecond=0), []).append(whole)

    def read(item: dict[str, Any]) -> Post:
        post = twitter_v1.read_tweet(item.get("tweet", item))
        post.created_at = post.created_at and in_utc(post.created_at, UTC)
        post.author = post.author or author
        post.text = _long_text(post, notes) or post.text
        return post

    for line, item in json_document.records(text, after="="):
        yield line, item if type(item) is Broken else each([item], read)[0]


def _long_text(post: Post, notes: dict[datetime, list[str]]) -> str | None:
    """Return the whole text of a shortened post.

    It is matched by its time and its first words, since a thread's posts share one second.
    """
    if not notes or not post.created_at or "…" not in post.text:
        return None
    start = _opening(post.text.rpartition("…")[0])
    for seconds in (0, -1, 1):
        for whole in notes.get(post.created_at + timedelta(seconds=seconds), ()):
            if _opening(whole).startswith(start):
                return unescape(whole)
    return None


def _opening(text: str) -> str:
    return "".join(re.sub(r"@\w+|https?://\S+", "", unescape(text)).split())[:100]


def _beside(text: Text, name: str) -> Iterator[Any]:
    member = text.member.siblings.get(posixpath.join(posixpath.dirname(text.member.name), name))
    if member:
        companion = Text(decompressed(member), text.encoding, text.errors)
        yield from (item for _, item in json_document.records(companion, after="="))
