"""Made-up posts whose labels a tiny encoder can learn: each label has a word of its own."""

import random

from emoglot.pipeline.definition import SideHead
from tests.training.files import filler

SIDE_HEADS = (
    SideHead("sentiment", ("negative", "neutral", "positive"), "softmax"),
    SideHead("hope", ("hope",), "sigmoid"),
)
WORDS = {"anger": "zzzz", "pride": "jjjj"}


def coded(count, seed=0, words=WORDS):
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        marks = {label: int(rng.random() < 0.3) for label in words}
        text = [filler(rng), filler(rng), *(words[label] for label in words if marks[label])]
        rows.append({"text": " ".join(text), **marks})
    return rows


def noisy(count, seed=0):
    rng = random.Random(seed)
    return [row | {"anger": row["anger"] ^ (rng.random() < 0.15)} for row in coded(count, seed)]


def accuracy(results, rows, label):
    pairs = zip(results, rows, strict=True)
    return sum(result[f"has_{label}"] == row[label] for result, row in pairs) / len(rows)
