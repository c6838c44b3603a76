"""Human-labelled real posts from sources that no shipped pipeline is trained on.

Each source is cut in two. One half chooses models and thresholds, and the other is reported.
"""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from emoglot.datasets.examples import Example, marked
from emoglot.datasets.overlap import text_hashes
from emoglot.datasets.public import lines, rows
from emoglot.posts import EMOTIONS

HALF_POSTS = 700

type Marked = Iterator[tuple[str, dict[str, float]]]


def held_out(data: Path, half: Literal["choose", "report"]) -> dict[str, list[Example]]:
    """Return each source's posts. A label that a source does not mark is unknown."""
    parts = {}
    for name, (language, read) in _SOURCES.items():
        posts = {text.strip(): targets for text, targets in read(data) if text.strip()}
        shuffled = sorted(posts, key=lambda text: zlib.crc32(text.encode()))
        own = shuffled[half == "report" :: 2][:HALF_POSTS]
        parts[name] = [Example(text, language, {name: posts[text]}) for text in own]
    return parts


def _covidemo(data: Path) -> Marked:
    for split in "dev", "test":
        files = (rows(data / "covidemo" / "binary_splits" / f"{e}_{split}.csv") for e in EMOTIONS)
        for own in zip(*files, strict=True):
            yield own[0]["text"], {e: float(row[e]) for e, row in zip(EMOTIONS, own, strict=True)}


def _aetd(data: Path) -> Marked:
    """The codebook takes affection as joy. Sympathy is no one emotion, so those posts go."""
    for row in rows(data / "aetd" / "Emotional-Tone-Dataset.csv"):
        if (label := row["LABEL"].replace("love", "joy")) != "sympathy":
            yield row["TWEET"], marked([label], [e for e in EMOTIONS if e != "disgust"])


def _armanemo(data: Path) -> Marked:
    names = dict(zip(("ANGRY", "HATE", "FEAR", "HAPPY", "SAD", "SURPRISE"), EMOTIONS, strict=True))
    for line in lines(data / "armanemo" / "test.tsv"):
        text, _, label = line.rpartition("\t")
        yield text, marked([names.get(label, "")])


def _cedr(data: Path) -> Marked:
    names = "joy", "sadness", "surprise", "fear", "anger"
    for split in "train", "test":
        for row in rows(data / "cedr" / f"cedr-main-{split}.csv"):
            if row["source"] != "lenta":  # a news site
                yield (
                    row["text"],
                    marked([names[int(n)] for n in row["labels"] if n.isdigit()], names),
                )


def _red(data: Path) -> Marked:
    names = {"Furie": "anger", "Frica": "fear", "Bucurie": "joy", "Tristete": "sadness"}
    paths = sorted((data / "brighter" / "track_a").glob("*/ron.csv"))
    in_brighter = set(text_hashes(row["text"] for path in paths for row in rows(path)))
    for row in rows(data / "red" / "train.csv"):
        if text_hashes([row["Tweet"]])[0] not in in_brighter:
            yield row["Tweet"], marked([names.get(row["Emotion"], "")], names.values())


def _in_columns(file: str, text: str, columns: str) -> Callable[[Path], Marked]:
    names = dict(zip(EMOTIONS, columns.split(), strict=True))
    return lambda data: (
        (row[text], {emotion: float(row[name]) for emotion, name in names.items()})
        for row in rows(data / file)
    )


_URDU = "urdu-multilabel/test_ds_final.csv", "Sentences", "غصہ نفرت خوف خوشی اداسی حیرت"
_INDONESIAN = "indonesian-multilabel/test.csv", "Text", "Marah Jijik Takut Bahagia Sedih Terkejut"
_SOURCES: dict[str, tuple[str, Callable[[Path], Marked]]] = {
    "covidemo": ("en", _covidemo),
    "aetd": ("ar", _aetd),
    "cedr": ("ru", _cedr),
    "indonesian-multilabel": ("id", _in_columns(*_INDONESIAN)),
    "armanemo": ("fa", _armanemo),
    "red": ("ro", _red),
    "urdu-multilabel": ("ur", _in_columns(*_URDU)),
}
