"""Examples of what the corpora lack: plain statements, negation, slang, emoji and long posts.

They are put together from news sentences and from written-train.tsv, which is model-written and
model-labelled.
"""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files

from emoglot.training.default.data import LABELS, UNKNOWN, Example

NEUTRAL = (0,) * len(LABELS)

_SLOTS = {
    "name": "Anna,Mohammed,Jamal,Wei,Priya,Olga,Carlos,Fatima,John,Aisha,David,Latisha,Yuki,Ivan,"
    "Sarah,Kwame,Ali,Trump,Biden,Putin,Merkel,Modi,Joy,Mr Cohen,Dr Patel",
    "group": "Muslim,Jewish,Christian,Hindu,atheist,Black,white,Asian,Arab,Mexican,Chinese,Russian,"
    "American,Nigerian,Roma,Palestinian,Israeli,gay,lesbian,transgender,straight,disabled,deaf,"
    "blind,autistic,homeless,elderly,conservative,liberal,feminist",
    "place": "Syria,Iran,Ukraine,Russia,Israel,Gaza,China,Mexico,Afghanistan,Paris,Hawaii,Somalia",
}
_SLOT_FILLS = 8
# Emoji -> the emotions that they mean, and those that they leave open.
_EMOJI = {
    "😡😤": ("anger", "disgust"),
    "🤮": ("disgust", ""),
    "😱😨": ("fear", "surprise"),
    "😢😭😩😫😪": ("sadness", ""),
    "😂😊😍🎉😎🙌😋": ("joy", ""),
    "😮": ("surprise", ""),
    "📍🚌📅⚽👉📷🔗📌☕🚗📚🤔😐➡📢🌧🏠": ("", ""),
}
_EMOJI_POSTS, _NEWS_POSTS, _LONG_POSTS = 480, 1200, 600


def written(split: str) -> list[Example]:
    """Return the model-written examples. Their source is their language."""
    lines = (
        files(__package__).joinpath(f"written-{split}.tsv").read_text(encoding="utf-8").splitlines()
    )
    return [
        Example(row["text"], row["language"], _levels(row["emotions"]))
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    ]


def make(
    sentences: Sequence[Example], reports: Sequence[Example], rng: random.Random
) -> list[Example]:
    """Return the made examples of one pass, from written sentences and news reports."""
    own = [
        Example(_vary(_fill(example.text, rng), rng), example.source, example.levels)
        for example in sentences
        for _ in range(_SLOT_FILLS if "{" in example.text else 3)
    ]
    plain = [example for example in own if example.levels == NEUTRAL]
    return [
        *own,
        *rng.sample(reports, min(_NEWS_POSTS, len(reports))),
        *(_emoji_post(plain, rng) for _ in range(_EMOJI_POSTS)),
        *_long_posts(own, [*plain, *reports[::4]], rng),
    ]


def _emoji_post(plain: list[Example], rng: random.Random) -> Example:
    group = rng.choice(list(_EMOJI))
    text = "".join(rng.choices(group, k=rng.choice((1, 1, 2))))
    if rng.random() < 0.6:
        text = f"{rng.choice(plain).text} {text}"
    return Example(text, "emoji", _levels(*_EMOJI[group]))


def _long_posts(endings: list[Example], plain: list[Example], rng: random.Random) -> list[Example]:
    """Return plain paragraphs whose last sentence decides their labels."""
    sentences = defaultdict(list)
    for example in plain:
        sentences[example.source].append(example.text)
    posts = []
    for ending in rng.choices(endings, k=_LONG_POSTS):
        opening, room = "", rng.randint(60, 330) // (3 if ending.source in ("zh", "ja") else 1)
        while len(more := f"{opening}{rng.choice(sentences[ending.source])} ") < room:
            opening = more
        posts.append(Example(opening + ending.text, ending.source, ending.levels))
    return posts


def _fill(text: str, rng: random.Random) -> str:
    return re.sub(r"{(\w+)}", lambda slot: rng.choice(_SLOTS[slot[1]].split(",")), text)


def _vary(text: str, rng: random.Random) -> str:
    """Change case and the final stop, so that tidy writing is no sign of a neutral post."""
    bare = text.removesuffix(".") or text
    tidy = bare[0].upper() + bare[1:] + ("." if bare[-1].isalpha() else "")
    return rng.choice((text, bare.lower(), tidy))


def _levels(present: str, left_open: str = "") -> tuple[int, ...]:
    return tuple(
        1 if label in present else UNKNOWN if label in left_open else 0 for label in LABELS
    )
