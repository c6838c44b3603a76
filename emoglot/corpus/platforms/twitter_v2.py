"""The X API v2, as it answers and as twarc2 saves it: pages, stream items and flattened tweets."""

from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, child, each, make_post, scalars, unescape
from emoglot.posts import Post

NAME = "Twitter v2"
_TWEET = frozenset(
    {
        "public_metrics",
        "reply_settings",
        "referenced_tweets",
        "edit_history_tweet_ids",
        "note_tweet",
    }
    | {"referenced_posts", "edit_history_post_ids", "note_post"}  # the X API's present names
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
        or child(record, "meta").keys() & {"newest_id", "total_tweet_count", "total_post_count"}
        or not _TWEET.isdisjoint(first)
    ):
        return None
    if "tweet_count" in first or "post_count" in first:
        return [Skipped("counts of tweets, with no texts")]
    if "username" in first and "text" not in first:
        return [Skipped("a list of users")]
    includes = child(record, "includes")
    tweets = by_id(includes.get("tweets") or includes.get("posts"))
    users = by_id(includes.get("users"))
    return each(items, lambda tweet: _read_tweet(tweet, tweets, users))


def by_id(items: Any) -> dict[Any, Any]:
    listed = items if isinstance(items, list) else ()
    return {str(item.get("id")): item for item in listed if isinstance(item, dict)}


def _read_tweet(tweet: dict[str, Any], tweets: dict[Any, Any], users: dict[Any, Any]) -> Post:
    shown, repost_of = tweet, None
    for reference in tweet.get("referenced_tweets") or tweet.get("referenced_posts") or ():
        if reference.get("type") in ("retweeted", "reposted"):
            repost_of = reference.get("id")
            shown = reference if reference.get("text") else tweets.get(str(repost_of), tweet)
    author = child(tweet, "author") or users.get(str(tweet.get("author_id")), {})
    note = child(shown, "note_tweet") or child(shown, "note_post")
    return make_post(
        tweet.get("id"),
        unescape(note.get("text") or shown["text"]),
        tweet.get("created_at"),
        author.get("username") or tweet.get("author_id"),
        shown.get("lang") or tweet.get("lang"),
        {
            "repost_of": repost_of,
            **scalars(tweet, _USED),
            **scalars(child(tweet, "public_metrics"), ()),
        },
    )
