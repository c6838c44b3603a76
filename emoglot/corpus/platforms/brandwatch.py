"""Brandwatch's mentions. `Snippet` and `Title` are cut from `Full Text`."""

from emoglot.corpus.table_presets import TablePreset

PRESET = TablePreset(
    "Brandwatch",
    ("Resource Id", "Full Text"),
    {"text": ("Full Text",), "id": ("Resource Id",), "date": ("Date",)},
)
