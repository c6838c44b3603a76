"""Examples of what the corpora lack: plain statements, negation, sarcasm, emoji and long posts.

They are put together from news sentences and from written-train.tsv, which is model-written and
model-labelled by the codebook. A code there may end in an intensity, from 1 to 3.
"""

import csv
import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files

from msgspec.structs import replace

from emoglot.datasets.examples import CODEBOOK, Example, from_code
from emoglot.posts import EMOTIONS

_SLOTS = tomllib.loads(files(__package__).joinpath("slots.toml").read_text(encoding="utf-8"))
_CHOICE = re.compile(r"{([^{}]+)}")  # a slot's name, or alternatives with | between them
_EMOJI = {
    "😡😤": "A-",
    "🤮": "D-",
    "😱😨": "F-",
    "😢😭😩😫😪": "S-",
    "😂😊😍🎉😎🙌😋": "J+",
    "😮": "U0",
    "📍🚌📅⚽👉📷🔗📌☕🚗📚🤔😐➡📢🌧🏠": "0",
}
_EMOJI_POSTS, _NEWS_POSTS, _LONG_POSTS = 300, 600, 500
_OPENING_CHARS = 60, 220  # so that the ending is among the tokens that are trained on


def written(split: str) -> list[Example]:
    text = files(__package__).joinpath(f"written-{split}.tsv").read_text(encoding="utf-8")
    return [
        Example(row["text"], row["language"], {CODEBOOK: _targets(row["code"])})
        for row in csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    ]


def _targets(code: str) -> dict[str, float]:
    targets = from_code(code.rstrip("123"))
    if code[-1] in "123":
        felt = [emotion for emotion in EMOTIONS if targets[emotion]]
        targets |= {
            f"{e}>={level}": float(int(code[-1]) >= level) for e in felt for level in (2, 3)
        }
    return targets


def slots(language: str) -> dict[str, str]:
    return {**_SLOTS["any"], **_SLOTS.get(language, {})}


def is_plain(example: Example) -> bool:
    return not any(example.targets[CODEBOOK][emotion] for emotion in EMOTIONS)


def filled(sentences: Sequence[Example], rng: random.Random, fills: int = 16) -> list[Example]:
    """Return each sentence, or this many of its forms if it has slots."""
    return [
        replace(example, text=_vary(fill(example.text, example.language, rng), rng))
        for example in sentences
        for _ in range(fills if "{" in example.text else 1)
    ]


def make(
    sentences: Sequence[Example], news: Sequence[Example], rng: random.Random
) -> list[Example]:
    own = filled(sentences, rng)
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
        room = rng.randint(*_OPENING_CHARS) // (3 if ending.language in ("zh", "ja") else 1)
        opening = ""
        while len(more := f"{opening}{rng.choice(sentences[ending.language])} ") < room:
            opening = more
        posts.append(replace(ending, text=opening + ending.text))
    return posts


def fill(text: str, language: str, rng: random.Random) -> str:
    """Put in each slot's alternatives, and then choose among alternatives, innermost first."""
    own = slots(language)

    def choose(match: re.Match[str]) -> str:
        return f"{{{own[match[1]]}}}" if match[1] in own else rng.choice(match[1].split("|"))

    while _CHOICE.search(text):
        text = _CHOICE.sub(choose, text)
    return text


def _vary(text: str, rng: random.Random) -> str:
    """Change case and the final stop, so that tidy writing is no sign of a neutral post."""
    bare = text.removesuffix(".") or text
    tidy = bare[0].upper() + bare[1:] + ("." if bare[-1].isalpha() else "")
    return rng.choice((text, bare.lower(), tidy))
