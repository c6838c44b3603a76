"""The objects of X's web client, as Zeeschuimer and twscrape capture them."""

from collections.abc import Iterator
from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, child, each, make_post, scalars, unescape

NAME = "X"
MARKS = frozenset({"rest_id", "__typename", "entryId", "data"})
_USED = {"id_str", "full_text", "created_at", "lang"}


def read(record: dict[str, Any]) -> list[Item] | None:
    kind = record.get("__typename")
    if "full_text" in child(record, "legacy") or (isinstance(kind, str) and kind[:5] == "Tweet"):
        return [_read_tweet(record)]
    if "entryId" in record or (child(record, "data") and len(record) <= 3):
        found = list(_results(record, 0))
        return each(found, _read_tweet) if found else None
    return None


def _results(value: Any, depth: int) -> Iterator[Any]:
    """Yield a timeline's own tweets, without the quoted ones that are nested inside them."""
    if depth > 20:
        return
    if isinstance(value, list):
        for item in value:
            yield from _results(item, depth + 1)
    elif isinstance(value, dict):
        for name, item in value.items():
            if name in ("tweet_results", "tweetResult"):
                yield child(item, "result")
            else:
                yield from _results(item, depth + 1)


def _read_tweet(result: dict[str, Any]) -> Item:
    tweet = child(result, "tweet") or result  # a tweet with a warning is wrapped once more
    legacy = child(tweet, "legacy")
    if not legacy:
        if "rest_id" in tweet:
            return make_post(tweet["rest_id"], "", None, None, None, {})
        return Skipped("a placeholder for a tweet that is not shown")
    original = child(legacy, "retweeted_status_result", "result")
    original = child(original, "tweet") or original
    shown = original if child(original, "legacy") else tweet
    note = child(shown, "note_tweet", "note_tweet_results", "result")
    user = child(tweet, "core", "user_results", "result")
    return make_post(
        tweet.get("rest_id") or legacy.get("id_str"),
        unescape(note.get("text") or shown["legacy"]["full_text"]),
        legacy.get("created_at"),
        child(user, "core").get("screen_name") or child(user, "legacy").get("screen_name"),
        shown["legacy"].get("lang"),
        {"repost_of": original.get("rest_id"), **scalars(legacy, _USED)},
    )
