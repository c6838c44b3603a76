"""minet's and twitwi's tables, for X and Bluesky."""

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
