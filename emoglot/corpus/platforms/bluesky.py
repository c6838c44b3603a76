"""Bluesky: Jetstream and Tap events, and the API's post views."""

from typing import Any

from emoglot.corpus.dates import no_later_than
from emoglot.corpus.parsed import Broken
from emoglot.corpus.platforms.common import Item, Skipped, child, make_post, scalars
from emoglot.posts import Post

NAME = "Bluesky"
MARKS = frozenset({"did", "uri", "$type", "thread", "post"})
_POST = "app.bsky.feed.post"


def read(record: dict[str, Any]) -> list[Item] | None:
    uri = record.get("uri")
    is_wrapped = "post" in record or "thread" in record
    if is_wrapped and ("record" in child(record, "post") or "post" in child(record, "thread")):
        # A feed's item or a thread. Parents and reasons are context, and replies are posts.
        view = child(record, "thread") or record
        views = [view["post"], *view.get("replies", ())]
        return [post for inner in views for post in read(inner) or ()] or None
    if record.get("notFound") or record.get("blocked"):
        return [make_post(uri, "", None, None, None, {})] if uri else None
    if isinstance(uri, str) and uri.startswith("at://") and "text" not in record:
        body = child(record, "record") or child(record, "value")
        if f"/{_POST}/" not in uri:
            return [Skipped("a record that is not a post")]
        if not body:
            return [Broken("the post has no record")]
        author = child(record, "author").get("handle") or uri.split("/")[2]
        return [_post(uri, body, author, record.get("indexedAt"), scalars(record, ("uri", "cid")))]
    if record.get("$type") == _POST:
        return [_post(uri, record, record.get("did"), record.get("indexedAt"), {})]
    if "did" not in record or record.keys().isdisjoint({"kind", "collection", "time_us", "seq"}):
        return None
    if "text" in record:  # a researcher's own flat table
        return None
    commit = child(record, "commit") or record
    action = commit.get("operation") or commit.get("action")
    if commit.get("collection") != _POST or action != "create":
        return [Skipped("an event that is not a new post")]
    did = record["did"]
    return [
        _post(
            f"at://{did}/{_POST}/{commit['rkey']}", commit["record"], did, record.get("time_us"), {}
        )
    ]


def _post(
    uri: Any, body: dict[str, Any], author: Any, received: Any, extra: dict[str, Any]
) -> Post:
    languages = body.get("langs") or []
    post = make_post(
        uri,
        body.get("text"),
        body.get("createdAt"),
        author,
        languages[0] if len(languages) == 1 else None,
        {"reply_to": child(body, "reply", "parent").get("uri"), **extra},
    )
    # The author's app sets `createdAt`, to any time that it likes.
    if received and (moment := no_later_than(post.created_at, received)) is not post.created_at:
        post.created_at, post.extra["created_at"] = moment, body.get("createdAt")
    return post
