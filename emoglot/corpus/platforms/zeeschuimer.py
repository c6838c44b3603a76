"""Zeeschuimer's Instagram captures. Its other lines go to their platform's module."""

from typing import Any

from emoglot.corpus.platforms.common import Item, child, make_post

NAME = "Zeeschuimer"
MARKS = frozenset({"timestamp_collected"})


def read(record: dict[str, Any]) -> list[Item] | None:
    data = child(record, "data")
    if "caption" in data and "taken_at" in data:
        author = child(data, "user").get("username") or child(data, "owner").get("username")
        counts = {name: data.get(name) for name in ("like_count", "comment_count")}
        text = child(data, "caption").get("text")
        return [make_post(data["id"], text, data["taken_at"], author, None, counts)]
    return None
