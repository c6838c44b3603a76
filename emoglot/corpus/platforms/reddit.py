"""Reddit's comments and submissions: Pushshift, Arctic Shift and the API."""

from typing import Any

from emoglot.corpus.cells import MISSING
from emoglot.corpus.cleaning import cell_text
from emoglot.corpus.platforms.common import Item, make_post, paragraphs, scalars, unescape
from emoglot.corpus.table_presets import TablePreset

NAME = "Reddit"
MARKS = frozenset({"created_utc", "selftext"})
_GONE = frozenset(
    {"[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]"}
    | {"[ Removed by moderator ]"}
)
_USED = {"id", "body", "title", "selftext", "created_utc", "author"}
# A dump's record has a hundred fields about Reddit's own workings. These are about the post.
_KEPT = ("subreddit", "score", "num_comments", "link_id", "parent_id", "permalink", "over_18")
_FEW_FIELDS = 16


def read(record: dict[str, Any]) -> list[Item] | None:
    if "selftext" in record or ("title" in record and "subreddit" in record):
        text = paragraphs(*(_written(record.get(n)) for n in ("title", "selftext", "body")))
    elif "body" in record:
        text = _written(record["body"])
    else:
        return None
    if len(record) > _FEW_FIELDS:
        extra = {name: record.get(name) for name in _KEPT}
    else:
        extra = scalars(record, _USED)
    author = None if record.get("author") == "[deleted]" else record.get("author")
    return [make_post(record.get("id"), text, record.get("created_utc"), author, None, extra)]


def _written(value: Any) -> str:
    text = cell_text(value)
    return "" if text.strip() in _GONE else unescape(text)


def title_and_body(body: str, row: dict[str, Any]) -> str:
    title = row.get("title") or row.get("Title") or ""
    return paragraphs(_written(str(title)), "" if body in MISSING else _written(body))


SUBMISSIONS = TablePreset(NAME, ("title", "selftext"), {"text": ("selftext",)}, text=title_and_body)
COMMENTS = TablePreset(
    NAME,
    ("body", "subreddit"),
    {"text": ("body",), "title": ("title",)},
    text=lambda t, _: _written(t),
)
