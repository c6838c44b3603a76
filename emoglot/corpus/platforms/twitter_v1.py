"""Twitter's API v1.1, as twarc 1 and Tweepy saved it."""

from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, child, make_post, scalars, unescape
from emoglot.posts import Post

NAME = "Twitter v1.1"
_NOTICES = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
)
_TWEET = frozenset({"id_str", "retweeted_status", "extended_tweet"})
MARKS = _NOTICES | _TWEET
# The numeric ids are often rounded, and each has a twin that is a string.
_USED = {"id", "id_str", "text", "full_text", "created_at", "lang", "truncated"}
_USED |= {"in_reply_to_status_id", "in_reply_to_user_id", "quoted_status_id"}


def read(record: dict[str, Any]) -> list[Item] | None:
    if len(record) <= 2 and any(child(record, name) for name in _NOTICES):
        return [Skipped("a stream's notice")]
    if _TWEET.isdisjoint(record) or not ("text" in record or "full_text" in record):
        return None
    return [read_tweet(record)]


def read_tweet(tweet: dict[str, Any]) -> Post:
    # A retweet's own text is cut, even though `truncated` is false.
    original = child(tweet, "retweeted_status")
    shown = original or tweet
    text = child(shown, "extended_tweet").get("full_text") or shown.get("full_text")
    user = tweet.get("user")
    flat = (tweet.get(name) for name in ("user", "screen_name", "user_screen_name", "author"))
    return make_post(
        tweet.get("id_str") or tweet.get("id"),
        unescape(text or shown.get("text")),
        tweet.get("created_at"),
        user.get("screen_name") if isinstance(user, dict) else next(filter(None, flat), None),
        shown.get("lang") or tweet.get("lang"),
        {"repost_of": original.get("id_str"), **scalars(tweet, _USED)},
    )
