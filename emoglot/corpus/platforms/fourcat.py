"""4CAT's CSV. `timestamp` is in the server's time, so `unix_timestamp` goes first."""

from emoglot.corpus.table_presets import TablePreset

PRESET = TablePreset(
    "4CAT",
    ("id", "body", "unix_timestamp"),
    {"text": ("body",), "title": ("subject",), "date": ("unix_timestamp", "timestamp")},
    # A thread's opening post may be all subject.
    text=lambda text, row: text or str(row.get("subject") or ""),
)
