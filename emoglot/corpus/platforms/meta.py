"""Meta's exports for researchers."""

from emoglot.corpus.table_presets import TablePreset

CROWDTANGLE = TablePreset(
    "CrowdTangle",
    ("Post Created",),
    {
        "text": ("Message", "Description"),  # Instagram's caption is its Description
        "id": ("URL",),  # "Facebook Id" is the page's
        "date": ("Post Created",),
        "author": ("User Name", "Page Name", "Group Name", "Account"),
    },
)
CONTENT_LIBRARY = TablePreset(
    "Meta Content Library",
    ("id", "text", "creation_time"),
    {
        "text": ("text",),
        "date": ("creation_time",),
        "author": ("post_owner.username", "post_owner.name", "post_owner.id", "author"),
    },
)
