"""Brandwatch's mentions. `Snippet` and `Title` are cut from `Full Text`."""

from emoglot.corpus.presets import Preset

PRESET = Preset(
    "Brandwatch",
    ("Resource Id", "Full Text"),
    {"text": ("Full Text",), "id": ("Resource Id",), "date": ("Date",)},
)
