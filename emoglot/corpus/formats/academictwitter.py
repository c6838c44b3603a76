"""The folder that academictwitteR fills, with two files for each page of results.

data_ID.json holds the tweets. users_ID.json holds their authors and the tweets that they repost.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from emoglot.corpus.containers import Member
from emoglot.corpus.decoding import Text
from emoglot.corpus.formats import json_document
from emoglot.corpus.parsed import ParsedTable, Record
from emoglot.corpus.platforms.twitter_v2 import by_id
from emoglot.corpus.selection import companions

_BESIDE = re.compile(r"(?:users|errors)_(\d*)\.json")
_INCLUDES = re.compile(rb'\s*(\{\s*("(users|tweets|places|media|polls)"|\})|\[\s*\])')


def includes_of(member: Member) -> Member | None:
    """Return the users file that goes with a data file, if this is one."""
    folder, name = posixpath.split(member.name)
    for beside in companions(name) if name.startswith("data_") else ():
        found = member.siblings.get(posixpath.join(folder, beside))
        if found and _INCLUDES.match(found.head()):
            return found
    return None


def is_context(member: Member) -> bool:
    """Say whether this file of the folder has no tweets: the query, users or errors."""
    folder, name = posixpath.split(member.name)
    if name == "query":
        beside = (m for path, m in member.siblings.items() if posixpath.dirname(path) == folder)
        return any(map(includes_of, beside))
    if name == "data_.json":  # a page with no results has no id
        return member.head().strip() in (b"{}", b"[]")
    found = _BESIDE.fullmatch(name)
    data = found and member.siblings.get(posixpath.join(folder, f"data_{found[1]}.json"))
    return bool(data and includes_of(data))


def table(text: Text, includes: Text) -> ParsedTable:
    return text.table("academictwitteR", lambda: _pages(text, includes), nested=True)


def _pages(text: Text, includes: Text) -> Iterator[Record]:
    """Yield each tweet as the API gave it, with what it refers to."""
    users: dict[Any, Any] = {}
    tweets: dict[Any, Any] = {}
    for _, part in json_document.records(includes):
        if isinstance(part, dict):
            users |= by_id(part.get("users"))
            tweets |= by_id(part.get("tweets"))
    for line, tweet in json_document.records(text):
        if not isinstance(tweet, dict) or "text" not in tweet:
            yield line, tweet
            continue
        referred = [tweets.get(id) for id in by_id(tweet.get("referenced_tweets"))]
        author = users.get(str(tweet.get("author_id")))
        yield line, {"data": [tweet], "includes": {"users": [author], "tweets": referred}}
