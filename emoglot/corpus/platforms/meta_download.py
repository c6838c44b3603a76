"""What Facebook, Messenger and Instagram give a person who downloads their data as JSON.

These files hold each byte of a UTF-8 text as one character.
"""

import re
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.escapes import from_latin1
from emoglot.corpus.platforms.common import Item, Skipped, child, each, make_post, scalars
from emoglot.corpus.table_presets import TablePreset
from emoglot.posts import Post

NAME = "Meta download"
_OLD_COMMENTS = "comments_media_comments"
MARKS = frozenset(
    {"sender_name", "senderName", "data", "attachments", "media", "creation_timestamp"}
    | {"string_map_data", _OLD_COMMENTS}
)
LISTS = frozenset(
    {"comments_v2", "group_comments_v2", "group_posts_v2", "status_updates", "status_updates_v2"}
    | {"ig_stories", "ig_reels_media", "ig_archived_post_media", "text_post_app_text_posts"}
    | {"comments_reels_comments"}
)
_FACEBOOK_FIELDS = {"timestamp", "data", "attachments", "title", "tags"}
# Newer exports give events no type, so they are known only by their English wording.
_EVENT = re.compile(
    r"Liked a message|(?:.{1,60} r|R)eacted \S{1,12} to your message ?"
    r"|.{1,60} (?:(?:joined|left) the (?:group|call|video chat)|pinned a message"
    r"|added .{1,200} to the group|removed .{1,60} from the group|changed the group photo"
    r"|started (?:a|an audio) call|started a video chat)\."
    r"|You are now connected on Messenger\.?"
)
_ATTACHMENT = re.compile(r".{1,60} sent (?:an attachment|a link|a photo|a voice message)\.")


def read(record: dict[str, Any]) -> list[Item] | None:
    if _is_message(record):
        return [_message(repaired(record))]
    if record.keys() >= {"senderName", "timestamp", "isUnsent"}:  # an end-to-end encrypted chat
        text = "" if record["isUnsent"] else record.get("text")
        return [make_post(None, text, record["timestamp"], record["senderName"], None, {})]
    if type(record.get("timestamp")) is int and record.keys() <= _FACEBOOK_FIELDS:
        return _facebook(record)
    if _OLD_COMMENTS in record:
        return each(record[_OLD_COMMENTS], _instagram_comment)
    if "string_map_data" in record:
        return [_instagram_comment(record)]
    media = record.get("media")
    first = media[0] if isinstance(media, list) and media else record
    if isinstance(first, dict) and first.keys() >= {"uri", "creation_timestamp"}:
        # An album's caption is its own title, and a single picture's is the picture's.
        # On Facebook, the title is the album's name and the caption is the description.
        own = first.get("description") if "description" in first else first.get("title")
        text = record.get("title") if first is not record and record.get("title") else own
        return [_post(text, record.get("creation_timestamp") or first["creation_timestamp"], None)]
    return None


def repaired(record: dict[str, Any]) -> dict[str, Any]:
    """Return a Messenger message with its texts decoded, and any other record as it is."""
    if not _is_message(record):
        return record
    return {name: from_latin1(v) if isinstance(v, str) else v for name, v in record.items()}


def _is_message(record: dict[str, Any]) -> bool:
    return "sender_name" in record and "timestamp_ms" in record and "text" not in record


def _is_event(message: dict[str, Any]) -> bool:
    is_call = message.get("call_duration") not in (None, "")
    is_typed = message.get("type") in ("Subscribe", "Unsubscribe", "Call")
    return is_call or is_typed or bool(_EVENT.fullmatch(str(message.get("content"))))


def _message(message: dict[str, Any]) -> Item:
    if _is_event(message):
        return Skipped("a service message")
    text = message.get("content") or ""
    text = "" if _ATTACHMENT.fullmatch(text) else text
    date, author = message["timestamp_ms"], message["sender_name"]
    extra = scalars(message, ("id", "content", "timestamp_ms", "sender_name"))
    return make_post(message.get("id"), text, date, author, None, extra)


def _facebook(record: dict[str, Any]) -> list[Item] | None:
    """Read a post or a comment. Its `title` is Facebook's own: "Ana updated her status."."""
    parts = record.get("data", [])
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        return None
    fields = {name: value for part in parts for name, value in part.items()}
    if comment := child(fields, "comment"):
        return [_post(comment.get("comment"), record["timestamp"], comment.get("author"))]
    # Other tools save a page of posts, or an empty one, under the same two names.
    if any(len(part) > 1 for part in parts) or not (
        fields or record.keys() - {"timestamp", "data"}
    ):
        return None
    if "post" not in fields and not all(name.endswith("timestamp") for name in fields):
        return [Skipped("an activity that is not a post")] if "title" in record else None
    attached = (item for group in record.get("attachments", ()) for item in group["data"])
    captions = (child(item, "media").get("description") for item in attached)
    return [
        _post(fields.get("post") or next(filter(None, captions), ""), record["timestamp"], None)
    ]


def _instagram_comment(record: dict[str, Any]) -> Item:
    """Read a comment. The fields are named in the account's language, and name no author."""
    if "string_list_data" in record:
        first = record["string_list_data"][0]
        return _post(first["value"], first["timestamp"], None)
    fields = record["string_map_data"]
    texts = [v for name, v in fields.items() if names.key(from_latin1(name)) in names.BODY_KEYS]
    if not texts:
        return Skipped("an activity that is not a post")
    times = (field.get("timestamp") for field in fields.values())
    return _post(texts[0]["value"], next(filter(None, times), None), None)


def _post(text: str | None, date: Any, author: str | None) -> Post:
    return make_post(None, from_latin1(text or ""), date, from_latin1(author or ""), None, {})


PRESET = TablePreset(
    "Messenger",
    ("sender_name", "timestamp_ms", "content"),
    {"text": ("content",)},
    restore_csv=repaired,
    is_event=_is_event,
)
