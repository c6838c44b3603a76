"""Twitter's API v2, as twarc2 saves it: pages, stream items and flattened tweets."""

from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, child, each, make_post, scalars, unescape
from emoglot.posts import Post

NAME = "Twitter v2"
_TWEET = frozenset(
    {
        "referenced_tweets",
        "edit_history_tweet_ids",
        "public_metrics",
        "note_tweet",
        "reply_settings",
    }
)
MARKS = _TWEET | {"__twarc", "includes", "data", "errors", "meta", "redacted_at", "action"}
_USED = {"id", "text", "created_at", "lang"}


def read(record: dict[str, Any]) -> list[Item] | None:
    if "text" in record:
        is_tweet = not _TWEET.isdisjoint(record) or "__twarc" in record
        return [_read_tweet(record, {}, {})] if is_tweet else None
    if record.keys() - {"redacted_at"} == {"id", "action", "created_at", "reason"}:
        return [Skipped("a compliance event, which says only that a tweet is gone")]
    data = record.get("data")
    if not data:
        if "result_count" in child(record, "meta"):
            return [Skipped("a page with no results")]
        is_error = "errors" in record and record.keys() <= {"errors", "__twarc", "meta", "data"}
        return [Skipped("an error from the API")] if is_error else None
    items = data if isinstance(data, list) else [data]
    first = items[0] if isinstance(items[0], dict) else {}
    if not (
        record.keys() & {"__twarc", "includes", "matching_rules"}
        or child(record, "meta").keys() & {"newest_id", "total_tweet_count"}
        or not _TWEET.isdisjoint(first)
    ):
        return None
    if "tweet_count" in first:
        return [Skipped("counts of tweets, with no texts")]
    if "username" in first and "text" not in first:
        return [Skipped("a list of users")]
    tweets, users = (_by_id(child(record, "includes").get(name)) for name in ("tweets", "users"))
    return each(items, lambda tweet: _read_tweet(tweet, tweets, users))


def _by_id(items: Any) -> dict[Any, Any]:
    return {item.get("id"): item for item in items or () if isinstance(item, dict)}


def _read_tweet(tweet: dict[str, Any], tweets: dict[Any, Any], users: dict[Any, Any]) -> Post:
    shown, repost_of = tweet, None
    for reference in tweet.get("referenced_tweets") or ():
        if reference.get("type") == "retweeted":
            repost_of = reference.get("id")
            shown = reference if reference.get("text") else tweets.get(repost_of, tweet)
    author = child(tweet, "author") or users.get(tweet.get("author_id"), {})
    return make_post(
        tweet.get("id"),
        unescape(child(shown, "note_tweet").get("text") or shown["text"]),
        tweet.get("created_at"),
        author.get("username") or tweet.get("author_id"),
        shown.get("lang") or tweet.get("lang"),
        {
            "repost_of": repost_of,
            **scalars(tweet, _USED),
            **scalars(child(tweet, "public_metrics"), ()),
        },
    )
