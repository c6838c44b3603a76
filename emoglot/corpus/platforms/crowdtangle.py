"""CrowdTangle's CSV, and the posts from its API."""

from typing import Any

from emoglot.corpus.dates import parse_time
from emoglot.corpus.platforms.common import Item, child, make_post, scalars
from emoglot.corpus.table_presets import TablePreset

NAME = "CrowdTangle"
MARKS = frozenset({"platformId"})


def read(record: dict[str, Any]) -> list[Item] | None:
    if not (account := child(record, "account")) or "platform" not in record:
        return None
    # On Facebook, `title`, `caption` and `description` are those of the page that is linked to.
    field = "description" if record["platform"] == "Instagram" else "message"
    post = make_post(
        record.get("id") or record["platformId"],
        record.get(field),
        record.get("date"),
        account.get("handle") or account.get("name"),
        record.get("languageCode"),
        scalars(record, ("id", field, "date", "languageCode")),
    )
    post.created_at = parse_time(record.get("date"))  # the API's times are in UTC
    return [post]


PRESET = TablePreset(
    NAME,
    ("Post Created",),
    {
        "text": ("Message", "Description"),  # Instagram's caption is its Description
        "id": ("URL",),  # "Facebook Id" is the page's
        "date": ("Post Created",),
        "author": ("User Name", "Page Name", "Group Name", "Account"),
    },
)
