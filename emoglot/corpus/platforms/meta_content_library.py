"""The tables of Meta's Content Library."""

from emoglot.corpus.table_presets import TablePreset

PRESET = TablePreset(
    "Meta Content Library",
    ("id", "text", "creation_time"),
    {
        "text": ("text",),
        "date": ("creation_time",),
        "author": ("post_owner.username", "post_owner.name", "post_owner.id", "author"),
    },
)
