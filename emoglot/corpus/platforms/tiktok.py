"""TikTok's videos and comments, from its website, its app and the Research API."""

from typing import Any

from emoglot.corpus.platforms.common import Item, child, make_post, scalars
from emoglot.corpus.table_presets import TablePreset

NAME = "TikTok"
MARKS = frozenset({"desc", "aweme_id", "video_description"})
_USED = {"id", "cid", "desc", "text", "createTime", "create_time", "author"}


def read(record: dict[str, Any]) -> list[Item] | None:
    date = record.get("createTime") or record.get("create_time")
    if "video_description" in record and "username" in record and "text" not in record:
        extra = scalars(record, ("id", "video_description", "create_time", "username"))
        text, author = record["video_description"], record["username"]
        return [make_post(record.get("id"), text, date, author, None, extra)] if date else None
    if "cid" in record and "text" in record:
        id, text, user = record["cid"], record["text"], child(record, "user")
    elif "desc" in record and record.keys() & {"createTime", "aweme_id"} and "text" not in record:
        id, text = record.get("id") or record.get("aweme_id"), record["desc"]
        user = child(record, "author")
    else:
        return None
    handle = user.get("uniqueId") or user.get("unique_id") or user.get("nickname")
    counts = child(record, "stats") or child(record, "statsV2") or child(record, "statistics")
    extra = scalars(counts, ()) | scalars(record, _USED)
    return [make_post(id, text, date, handle if user else record.get("author"), None, extra)]


# pyktok's and traktok's tables of videos.
PRESETS = [
    TablePreset(NAME, ("video_id", "video_description", date), {"id": ("id", "video_id")})
    for date in ("video_timestamp", "create_time")
]
