"""Examples of what the corpora lack: plain statements, negation, sarcasm, emoji and long posts.

They are put together from news sentences and from written-train.tsv, which is model-written and
model-labelled by the codebook.
"""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files

from msgspec.structs import replace

from emoglot.datasets.examples import CODEBOOK, Example, from_code
from emoglot.posts import EMOTIONS

_SLOTS = {
    "name": "Anna,Mohammed,Jamal,Wei,Priya,Olga,Carlos,Fatima,John,Aisha,David,Latisha,Yuki,Ivan,"
    "Sarah,Kwame,Ali,Trump,Biden,Putin,Merkel,Modi,Joy,Mr Cohen,Dr Patel",
    "group": "Muslim,Jewish,Christian,Hindu,atheist,Black,white,Asian,Arab,Mexican,Chinese,Russian,"
    "American,Nigerian,Roma,Palestinian,Israeli,gay,lesbian,transgender,straight,disabled,deaf,"
    "blind,autistic,homeless,elderly,conservative,liberal,feminist",
    "place": "Syria,Iran,Ukraine,Russia,Israel,Gaza,China,Mexico,Afghanistan,Paris,Hawaii,Somalia",
}
_CHOICE = re.compile(r"{([^{}]+)}")  # a slot's name, or alternatives with | between them
_SLOT_FILLS = 8
_EMOJI = {
    "😡😤": "A-",
    "🤮": "D-",
    "😱😨": "F-",
    "😢😭😩😫😪": "S-",
    "😂😊😍🎉😎🙌😋": "J+",
    "😮": "U0",
    "📍🚌📅⚽👉📷🔗📌☕🚗📚🤔😐➡📢🌧🏠": "0",
}
_EMOJI_POSTS, _NEWS_POSTS, _LONG_POSTS = 200, 400, 200


def written(split: str) -> list[Example]:
    text = files(__package__).joinpath(f"written-{split}.tsv").read_text(encoding="utf-8")
    return [
        Example(row["text"], row["language"], {CODEBOOK: from_code(row["code"])})
        for row in csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    ]


def is_plain(example: Example) -> bool:
    return not any(example.targets[CODEBOOK][emotion] for emotion in EMOTIONS)


def make(
    sentences: Sequence[Example], news: Sequence[Example], rng: random.Random
) -> list[Example]:
    own = [
        replace(example, text=_vary(_fill(example.text, rng), rng))
        for example in sentences
        for _ in range(_SLOT_FILLS if "{" in example.text else 1)
    ]
    plain = list(filter(is_plain, own))
    return [
        *own,
        *rng.sample(news, min(_NEWS_POSTS, len(news))),
        *(_emoji_post(plain, rng) for _ in range(_EMOJI_POSTS)),
        *_long_posts(own, plain, rng),
    ]


def _emoji_post(plain: list[Example], rng: random.Random) -> Example:
    group = rng.choice(list(_EMOJI))
    text = "".join(rng.choices(group, k=rng.choice((1, 1, 2))))
    if rng.random() < 0.6:
        text = f"{rng.choice(plain).text} {text}"
    return Example(text, "", {CODEBOOK: from_code(_EMOJI[group])})


def _long_posts(endings: list[Example], plain: list[Example], rng: random.Random) -> list[Example]:
    """Return plain paragraphs whose last sentence decides their labels."""
    sentences = defaultdict(list)
    for example in plain:
        sentences[example.language].append(example.text)
    posts = []
    for ending in rng.choices([e for e in endings if e.language in sentences], k=_LONG_POSTS):
        opening, room = "", rng.randint(60, 200) // (3 if ending.language in ("zh", "ja") else 1)
        while len(more := f"{opening}{rng.choice(sentences[ending.language])} ") < room:
            opening = more
        posts.append(replace(ending, text=opening + ending.text))
    return posts


def _fill(text: str, rng: random.Random) -> str:
    return _CHOICE.sub(lambda m: rng.choice(_choices(m[1])), text)


def _choices(slot: str) -> list[str]:
    return _SLOTS[slot].split(",") if slot in _SLOTS else slot.split("|")


def _vary(text: str, rng: random.Random) -> str:
    """Change case and the final stop, so that tidy writing is no sign of a neutral post."""
    bare = text.removesuffix(".") or text
    tidy = bare[0].upper() + bare[1:] + ("." if bare[-1].isalpha() else "")
    return rng.choice((text, bare.lower(), tidy))
