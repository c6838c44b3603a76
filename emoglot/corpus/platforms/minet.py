"""minet's and twitwi's tables, for X, Bluesky and Reddit."""

from emoglot.corpus.platforms.reddit import title_and_body
from emoglot.corpus.table_presets import TablePreset

PRESET = TablePreset(
    "minet",
    ("text", "timestamp_utc"),
    {
        "text": ("text",),
        "id": ("id", "uri"),
        "date": ("timestamp_utc",),
        "author": ("user_screen_name", "user_handle", "author"),
    },
)
REDDIT_POSTS = TablePreset(
    "minet",
    ("title", "author_text"),
    {"text": ("author_text",), "id": ("url",)},
    text=title_and_body,
)
