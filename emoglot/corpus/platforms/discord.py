"""Discord's messages, from DiscordChatExporter or the API."""

from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, child, each, make_post, scalars
from emoglot.corpus.table_presets import TablePreset

NAME = "Discord"
MARKS = frozenset({"isPinned", "mention_everyone", "timestampEdited", "guild"})
# Messages, replies and answers to commands. Every other type is an event, such as a join or a pin.
_WRITTEN = frozenset({"Default", "Reply", "0", "19", "20", "23"})
_USED = {"id", "content", "timestamp", "type"}
# The exporter's CSV has no type, and writes these words for the events.
_EVENTS = ("Joined the server.", "Pinned a message.", "Started a thread.", "Left the group.")
_EVENT_STARTS = ("Changed the channel name", "Changed the channel icon.", "Started a call that")


def read(record: dict[str, Any]) -> list[Item] | None:
    if "guild" in record and "channel" in record and isinstance(record.get("messages"), list):
        channel = child(record, "channel").get("name")
        return each(record["messages"], lambda message: _read_message(message, channel))
    is_message = "content" in record and "type" in record and child(record, "author")
    return [_read_message(record, None)] if is_message else None


def _read_message(message: dict[str, Any], channel: Any) -> Item:
    if str(message.get("type", "Default")) not in _WRITTEN:
        return Skipped("a service message")
    author = child(message, "author")
    extra = {
        "channel": channel,
        "is_bot": author.get("isBot", author.get("bot")),
        "reply_to": child(message, "reference").get("messageId"),
        **scalars(message, _USED),
    }
    name = author.get("username") or author.get("name")
    return make_post(message.get("id"), message["content"], message["timestamp"], name, None, extra)


PRESET = TablePreset(
    NAME,
    ("AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"),
    {"text": ("Content",)},
    is_event=lambda row: (
        (text := str(row.get("Content"))) in _EVENTS or text.startswith(_EVENT_STARTS)
    ),
)
