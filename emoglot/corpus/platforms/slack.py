"""Slack's messages, from a workspace's export or the API."""

from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, child, make_post, scalars, unescape

NAME = "Slack"
MARKS = frozenset({"ts"})
# Every other subtype is an event, such as a join or a pin.
_WRITTEN = (None, "bot_message", "me_message", "thread_broadcast", "file_share")


def read(record: dict[str, Any]) -> list[Item] | None:
    if record.get("type") != "message":
        return None
    if record.get("subtype") not in _WRITTEN:
        return [Skipped("a service message")]
    if "text" not in record:
        return None
    author = child(record, "user_profile").get("name") or record.get("user")
    extra = scalars(record, ("type", "text", "ts"))
    return [make_post(record["ts"], unescape(record["text"]), record["ts"], author, None, extra)]
