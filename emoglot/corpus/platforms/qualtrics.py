"""Qualtrics' responses. Only the user knows which question holds the text."""

from emoglot.corpus.table_presets import TablePreset

PRESETS = [
    TablePreset(
        "Qualtrics",
        ("ResponseId", date),
        {"id": ("ResponseId",), "date": ("RecordedDate", "EndDate", "StartDate")},
    )
    for date in ("RecordedDate", "StartDate")
]
