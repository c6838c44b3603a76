"""twarc-csv, which writes a line break as a backslash and an n."""

from emoglot.corpus.platforms.common import unescape
from emoglot.corpus.table_presets import TablePreset

PRESET = TablePreset(
    "twarc-csv",
    ("id", "text", "referenced_tweets.retweeted.id"),
    {"text": ("text",), "author": ("author.username", "author_id")},
    text=lambda text, _: unescape(text.replace("\\n", "\n")),
)
