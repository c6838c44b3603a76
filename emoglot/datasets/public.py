"""The corpora that the shipped pipelines learn from. docs/training.md says where to get them."""

import csv
import gzip
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from emoglot.datasets.examples import CODEBOOK, Example, from_code, marked
from emoglot.errors import InputError
from emoglot.languages.codes import normalise_language, require_language
from emoglot.posts import EMOTIONS, HOPE, SENTIMENTS

# An output -> GoEmotions' labels that mean it, and those that leave it unknown. The published
# Ekman map is looser: it calls every question surprise and all agreement joy.
_GOEMOTIONS = {
    "anger": ("anger annoyance", "disapproval disgust disappointment"),
    "disgust": ("disgust", "disapproval anger annoyance embarrassment"),
    "fear": ("fear nervousness", "embarrassment"),
    "joy": (
        "joy amusement excitement love pride relief",
        "admiration gratitude optimism approval caring desire",
    ),
    "sadness": ("sadness grief disappointment", "remorse embarrassment caring"),
    "surprise": ("surprise", "realization confusion excitement"),
    HOPE: ("optimism", "caring desire"),
}
_SENWAVE = {"anger": "Annoyed", "fear": "Anxious", "sadness": "Sad", HOPE: "Optimistic"}
_KOTE = {"anger": 6, "disgust": 21, "fear": 18, "joy": 42, "sadness": 5, "surprise": 39}
_UMSAB = ("arabic", "english", "french", "german", "hindi", "italian", "portuguese", "spanish")
_NTREX = (
    "src.eng ref.deu ref.spa ref.fra ref.hin ref.ind ref.ita ref.por-BR ref.ron ref.rus ref.ukr"
)
_NTREX_TRAIN_LINES = 1500
# News is taken as neutral unless its English original quotes someone, or tells of feeling.
_NOT_PLAIN = re.compile(
    r"""["“”!?]|\b(?:I|we|you|my|our|fun|sad)\b|\b(?:fear|afraid|scar|panic|worr|concern|ang[er]|"""
    r"fur[iy]|outrag|shock|surpris|stun|disappoint|devast|trag|grie|disgust|sham|happ[iy]|joy|"
    r"enjoy|love|delight|celebrat|triumph|proud|excit|beaut|great|best|wors|disast)",
    re.IGNORECASE,
)


class _RealPost(msgspec.Struct):
    text: str
    language: str | None = None
    code: str = "?"  # the codebook's mark for a post that cannot be read


def real_posts(data: Path, *, labelled: bool) -> list[Example]:
    """Return the posts that are labelled by the codebook, or those that have no label."""
    path = data / "real-posts" / ("model-labelled.jsonl" if labelled else "unlabelled.jsonl.gz")
    stored = _require(path).read_bytes()
    try:
        posts = msgspec.json.Decoder(_RealPost).decode_lines(
            stored if labelled else gzip.decompress(stored)
        )
    except (msgspec.DecodeError, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not as docs/training.md describes it: {error}") from None
    return [
        Example(
            post.text,
            normalise_language(post.language) or "",
            {CODEBOOK: from_code(post.code)} if labelled else {},
        )
        for post in posts
        if not labelled or post.code != "?"
    ]


def brighter(data: Path, split: str) -> Iterator[Example]:
    """Yield track A's texts, with track B's intensities where it has them."""
    for path in sorted(_require(data / "brighter" / "track_a" / split).glob("*.csv")):
        track_b = data / "brighter" / "track_b" / split / path.name
        graded = {row["text"]: row for row in rows(track_b)} if track_b.exists() else {}
        for row in rows(path):
            levels = {e: int(graded.get(row["text"], row)[e]) for e in EMOTIONS if e in row}
            targets = {emotion: float(level > 0) for emotion, level in levels.items()}
            if row["text"] in graded:
                felt = [emotion for emotion, level in levels.items() if level]
                targets |= {f"{e}>={n}": float(levels[e] >= n) for e in felt for n in (2, 3)}
            yield Example(row["text"], require_language(path.stem), {"brighter": targets})


def goemotions(data: Path) -> Iterator[Example]:
    names = lines(data / "goemotions" / "labels.txt")
    for text, numbers, _ in csv.reader(lines(data / "goemotions" / "train.tsv"), delimiter="\t"):
        given = {names[int(number)] for number in numbers.split(",")}
        targets = {
            output: float(means)
            for output, (meaning, unclear) in _GOEMOTIONS.items()
            if (means := not given.isdisjoint(meaning.split())) or given.isdisjoint(unclear.split())
        }
        yield Example(text, "en", {"goemotions": targets})


def senwave(data: Path) -> Iterator[Example]:
    for language, name, column in ("en", "labeledEn.csv", "Tweet"), ("ar", "labeledAr.csv", "text"):
        for row in rows(data / "senwave" / name):
            targets = {output: float(row[own]) for output, own in _SENWAVE.items()}
            yield Example(row[column], language, {"senwave": targets})


def kote(data: Path) -> Iterator[Example]:
    for line in lines(data / "kote" / "val.tsv"):
        _, text, numbers = line.split("\t")
        present = [name for name, number in _KOTE.items() if str(number) in numbers.split(",")]
        yield Example(text, "ko", {"kote": marked(present)})


def banemo(data: Path) -> Iterator[Example]:
    for row in rows(data / "banemo" / "BANEmo Dataset.csv"):
        if (emotion := row["FinalTag"].lower().replace("happiness", "joy")) in EMOTIONS:
            yield Example(row["Comments"], "bn", {"banemo": marked([emotion])})


def umsab(data: Path, split: str) -> Iterator[Example]:
    for name in _UMSAB:
        texts, labels = (
            lines(data / "umsab" / name / f"{split}_{n}.txt") for n in ("text", "labels")
        )
        for text, label in zip(texts, labels, strict=True):
            targets = marked([SENTIMENTS[int(label)]], SENTIMENTS)
            yield Example(text, require_language(name), {"umsab": targets})


def news(data: Path, split: str) -> Iterator[Example]:
    """Yield NTREX's plain sentences, as examples with no emotion."""
    part = slice(_NTREX_TRAIN_LINES) if split == "train" else slice(_NTREX_TRAIN_LINES, None)
    files = {
        name: lines(data / "ntrex" / f"newstest2019-{name}.txt")[part] for name in _NTREX.split()
    }
    for name, texts in files.items():
        for text, english in zip(texts, files["src.eng"], strict=True):
            if not _NOT_PLAIN.search(english):
                yield Example(text, require_language(name[4:]), {CODEBOOK: marked([])})


def rows(path: Path) -> Iterator[Mapping[str, str]]:
    with _require(path).open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            yield {name.strip(): cell for name, cell in row.items()}


def lines(path: Path) -> list[str]:
    return _require(path).read_text(encoding="utf-8").rstrip("\n").split("\n")


def _require(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path} is missing. docs/training.md says where to get the data.")
    return path
