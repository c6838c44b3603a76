"""Telegram Desktop's export of a chat, or of a whole account."""

from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, each, make_post

NAME = "Telegram"
MARKS = frozenset({"messages", "date_unixtime", "text_entities"})
_FIELDS = frozenset({"date_unixtime", "text_entities", "from_id", "actor_id", "from", "actor"})


def read(record: dict[str, Any]) -> list[Item] | None:
    messages = record.get("messages")
    if not isinstance(messages, list):
        return [_read_message(record, {})] if _is_message(record) else None
    if any(map(_is_message, messages[:5])) or (not messages and "type" in record):
        return each(messages, lambda message: _read_message(message, record))
    return None


def _is_message(value: Any) -> bool:
    is_typed = isinstance(value, dict) and value.get("type") in ("message", "service")
    return is_typed and not _FIELDS.isdisjoint(value)


def _read_message(message: dict[str, Any], chat: dict[str, Any]) -> Item:
    if message.get("type") == "service":
        return Skipped("a service message")
    text, mentions = message.get("text"), []
    if isinstance(text, list):
        spans = [span for span in text if isinstance(span, dict)]
        mentions = [span["text"] for span in spans if span.get("type") == "mention_name"]
        text = "".join(span if isinstance(span, str) else span["text"] for span in text)
    return make_post(
        # Ids count from 1 in each chat.
        f"{chat['id']}/{message['id']}" if "id" in chat else message.get("id"),
        text,
        message.get("date_unixtime") or message.get("date"),
        message.get("from") or message.get("from_id"),
        None,
        {
            "chat": chat.get("name"),
            "from_id": message.get("from_id"),
            "forwarded_from": message.get("forwarded_from"),
            "reply_to": message.get("reply_to_message_id"),
            "mentions": mentions or None,
        },
    )
