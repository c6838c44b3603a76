"""Which examples each encoder's passes over the data take, and in what batches."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from emoglot.training.default.corpora import Corpora
from emoglot.training.default.data import LABELS, Example
from emoglot.training.default.languages import LIGHT, sources
from emoglot.training.default.made import make

_GOEMOTIONS_SHARES = {
    "anger": 0.4,
    "disgust": 1.0,
    "fear": 1.0,
    "joy": 0.25,
    "sadness": 0.6,
    "surprise": 0.8,
}
_GOEMOTIONS_NEUTRAL_SHARE = 0.12


class Mixture(NamedTuple):
    """The share of each source that one pass takes."""

    shares: Mapping[str, float]
    others: float
    made: float = 1.0


_LIGHT_SOURCES = sources(LIGHT)
# The encoder was not built for the undersampled languages and learns little of them.
MAIN_MIXTURE = Mixture(
    dict.fromkeys([*_LIGHT_SOURCES, "swa"], 0.15) | {"pcm": 0.4, "sun": 0.6, "ary": 0.6}, others=1.0
)
# With some English, which posts in these languages mix in and which emoji are turned into.
LIGHT_MIXTURE = Mixture(
    dict.fromkeys(_LIGHT_SOURCES, 1.0) | {"goemotions": 0.4}, others=0.0, made=0.5
)
FAST_MIXTURE = Mixture({**MAIN_MIXTURE.shares, **dict.fromkeys(_LIGHT_SOURCES, 0.0)}, others=1.0)
ACCURATE_MIXTURE = Mixture(
    {"eng": 1.0, "esp": 1.0, "deu": 0.2, "goemotions": 0.15, "ptbr": 0.1, "ron": 0.1, "rus": 0.1},
    others=0.0,
    made=0.25,
)


def draw(corpora: Corpora, mixture: Mixture, rng: random.Random, *, made: bool) -> list[Example]:
    """Return the examples of one pass."""
    drawn = [example for example in corpora.public if rng.random() < _share(example, mixture)]
    extra = make(corpora.sentences, corpora.reports, rng) if made else []
    return drawn + rng.sample(extra, round(mixture.made * len(extra)))


def by_length(lengths: Sequence[int], batch_size: int, rng: random.Random) -> list[list[int]]:
    """Return shuffled batches of indices, each of like lengths, so that little is padding."""
    order = sorted(range(len(lengths)), key=lambda index: lengths[index] + rng.random())
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    rng.shuffle(batches)
    return batches


def _share(example: Example, mixture: Mixture) -> float:
    share = mixture.shares.get(example.source, mixture.others)
    if example.source != "goemotions":
        return share
    present = [label for label, level in zip(LABELS, example.levels, strict=True) if level > 0]
    return share * max(
        map(_GOEMOTIONS_SHARES.__getitem__, present), default=_GOEMOTIONS_NEUTRAL_SHARE
    )
