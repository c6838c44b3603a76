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


def accuracy(results, rows, label):
    said = [label in result["emotions"] or bool(result.get(f"has_{label}")) for result in results]
    return sum(own == row[label] for own, row in zip(said, rows, strict=True)) / len(rows)
