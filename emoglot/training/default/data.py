"""The public corpora that the default model learns from."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from emoglot.errors import InputError

LABELS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
UNKNOWN = -1

# GoEmotions' labels that mean an emotion, and those that leave it open. The published Ekman map
# is looser: it calls every question surprise and all agreement joy.
_GOEMOTIONS_MEANS = {
    "anger": {"anger", "annoyance"},
    "disgust": {"disgust"},
    "fear": {"fear", "nervousness"},
    "joy": {"joy", "amusement", "excitement", "love", "pride", "relief"},
    "sadness": {"sadness", "grief", "disappointment"},
    "surprise": {"surprise"},
}
_GOEMOTIONS_LEAVES_OPEN = {
    "anger": {"disapproval", "disgust", "disappointment"},
    "disgust": {"disapproval", "anger", "annoyance", "embarrassment"},
    "fear": {"embarrassment"},
    "joy": {"admiration", "gratitude", "optimism", "approval", "caring", "desire"},
    "sadness": {"remorse", "embarrassment", "caring"},
    "surprise": {"realization", "confusion", "excitement"},
}

_NEWS_FILES = {
    "en": "src.eng",
    "de": "ref.deu",
    "es": "ref.spa",
    "fr": "ref.fra",
    "hi": "ref.hin",
    "id": "ref.ind",
    "it": "ref.ita",
    "pt": "ref.por-BR",
    "ro": "ref.ron",
    "ru": "ref.rus",
    "uk": "ref.ukr",
}
# News is taken as neutral unless its English original quotes someone, or tells of harm or feeling.
_NOT_PLAIN = re.compile(
    r"""["“”!?]|\b(?:I|we|you|my|our|die[ds]?|w[io]ns?|fun|sad|war)\b|\b(?:kill|dea[dt]|murder|"""
    r"attack|assault|injur|wound|victim|tsunami|quake|earthq|flood|hurric|storm|shark|bit[et]|"
    r"stab|sho[ot]|crash|abus|rap[ei]|sex|danger|threat|warn|risk|fear|afraid|scar|terr|panic|"
    r"worr|concern|ang[er]|fur[iy]|outrag|protest|accus|critic|blam|clash|violen|shock|surpris|"
    r"stun|disappoint|devast|trag|grie|suffer|los[ste]|defeat|disgust|sham|happ[iy]|joy|enjoy|"
    r"love|delight|celebrat|victor|triumph|proud|excit|beaut|great|best|wors|fail|cris|disast)",
    re.IGNORECASE,
)
_NEWS_TRAIN_LINES = 1500


class Example(msgspec.Struct, frozen=True):
    text: str
    source: str  # a BRIGHTER language such as "ptbr", or another corpus
    levels: tuple[int, ...]  # for each label: UNKNOWN, 0 if absent, else the intensity or 1
    graded: bool = False  # whether the levels are intensities


def brighter(data: Path, split: str) -> list[Example]:
    """Return track A's texts, with track B's intensities where it has them."""
    examples = []
    for path in sorted(_require(data / "brighter" / "track_a" / split).glob("*.csv")):
        graded_path = data / "brighter" / "track_b" / split / path.name
        graded = dict(_brighter_rows(graded_path)) if graded_path.exists() else {}
        examples += [
            Example(text, path.stem, graded.get(text, levels), text in graded)
            for text, levels in _brighter_rows(path)
        ]
    return examples


def goemotions(data: Path, split: str) -> list[Example]:
    names = _lines(data / "goemotions" / "labels.txt")
    examples = []
    for line in _lines(data / "goemotions" / f"{split}.tsv"):
        text, numbers, _ = next(csv.reader([line], delimiter="\t"))
        given = {names[int(number)] for number in numbers.split(",")}
        levels = tuple(_goemotions_level(given, label) for label in LABELS)
        examples.append(Example(text, "goemotions", levels))
    return examples


def news(data: Path, split: str) -> list[Example]:
    """Return NTREX's plain sentences as neutral examples. Their source is their language."""
    part = slice(_NEWS_TRAIN_LINES) if split == "train" else slice(_NEWS_TRAIN_LINES, None)
    lines = {
        language: _lines(data / "ntrex" / f"newstest2019-{name}.txt")[part]
        for language, name in _NEWS_FILES.items()
    }
    plain = [index for index, line in enumerate(lines["en"]) if not _NOT_PLAIN.search(line)]
    return [Example(lines[code][i], code, (0,) * len(LABELS)) for code in lines for i in plain]


def _goemotions_level(given: set[str], label: str) -> int:
    if given & _GOEMOTIONS_MEANS[label]:
        return 1
    return UNKNOWN if given & _GOEMOTIONS_LEAVES_OPEN[label] else 0


def _brighter_rows(path: Path) -> Iterator[tuple[str, tuple[int, ...]]]:
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            yield row["text"], tuple(int(row.get(label, UNKNOWN)) for label in LABELS)


def _lines(path: Path) -> list[str]:
    return _require(path).read_text(encoding="utf-8").rstrip("\n").split("\n")


def _require(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path} is missing. docs/training.md says where to get the data.")
    return path
