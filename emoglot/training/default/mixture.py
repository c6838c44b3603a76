"""Which examples a pass over the data takes, and in what batches."""

import random
from collections.abc import Sequence

from emoglot.training.default.data import LABELS, Example

# The encoder was not built for these languages and learns little of them; the token bag does.
_SHARES = dict.fromkeys(
    ("amh", "hau", "ibo", "kin", "orm", "som", "swa", "tat", "tir", "vmw", "yor"), 0.15
) | {"pcm": 0.4, "sun": 0.6, "ary": 0.6}
_GOEMOTIONS_SHARES = {
    "anger": 0.4,
    "disgust": 1.0,
    "fear": 1.0,
    "joy": 0.25,
    "sadness": 0.6,
    "surprise": 0.8,
}
_GOEMOTIONS_NEUTRAL_SHARE = 0.12


def draw(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    """Return the examples of one pass."""
    return [example for example in examples if rng.random() < _share(example)]


def by_length(lengths: Sequence[int], batch_size: int, rng: random.Random) -> list[list[int]]:
    """Return shuffled batches of indices, each of like lengths, so that little is padding."""
    order = sorted(range(len(lengths)), key=lambda index: lengths[index] + rng.random())
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    rng.shuffle(batches)
    return batches


def _share(example: Example) -> float:
    if example.source != "goemotions":
        return _SHARES.get(example.source, 1.0)
    present = [label for label, level in zip(LABELS, example.levels, strict=True) if level > 0]
    return max((_GOEMOTIONS_SHARES[label] for label in present), default=_GOEMOTIONS_NEUTRAL_SHARE)
