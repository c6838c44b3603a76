"""Complete the tuned head with bags, and calibrate it."""

from collections.abc import Sequence

import numpy as np

from emoglot.classify.bag import Bag, spell
from emoglot.embed.tokenizer import Tokenizer
from emoglot.errors import InputError
from emoglot.evaluation.metrics import Array
from emoglot.pipeline.embedding import Embedding
from emoglot.text.preprocessing import preprocess
from emoglot.training.default.bags import fit_bag
from emoglot.training.default.calibration import Dev, calibrate, intensity_cuts
from emoglot.training.default.data import Example
from emoglot.training.default.languages import BAG_SOURCES, FLUENT


def fit_bags(
    examples: Sequence[Example], tokenizer: Tokenizer, vocabulary: Sequence[str]
) -> dict[str, Bag]:
    bags = {}
    for language, sources in BAG_SOURCES.items():
        if any(example.source in sources for example in examples):
            own = [example for example in examples if example.source in (language, *sources)]
            rows = tokenizer([preprocess(example.text, "emoglot") for example in own])
            texts = [spell(row, vocabulary) for row in rows]
            bags[language] = fit_bag(texts, np.array([example.levels for example in own]))
    return bags


def complete(
    weight: Array,
    bias: Array,
    trained: list[str],
    bags: dict[str, Bag],
    vocabulary: Sequence[str],
    examples: Sequence[Example],
    plain: Array,
    embedded: tuple[Sequence[Embedding], Array],
) -> dict[str, Array]:
    """Return the head's tensors, from the tuned layer, (3, labels, width), and dev examples."""
    embeddings, languages = embedded
    short = np.array([len(embedding.vectors) == 1 for embedding in embeddings])
    vectors = np.array([embedding.vectors[0] for embedding in embeddings], np.float32)
    logits = (np.inner(vectors, weight) + bias).astype(float)  # (posts, 3, labels)
    bag_logits = np.zeros_like(logits[:, 0])
    for language, bag in bags.items():
        own = np.flatnonzero(languages == language).tolist()
        bag_logits[own] = bag([spell(embeddings[index].tokens, vocabulary) for index in own])
    levels = np.array([example.levels for example in examples])
    dev = Dev(logits[:, 0], bag_logits, levels, languages, plain)
    blend, thresholds = calibrate(dev.take(short), trained, FLUENT)

    rows = np.array([trained.index(code) + 1 if code in trained else 0 for code in languages])
    present = dev.scores(blend[rows].transpose(1, 0, 2)) >= thresholds[rows]
    graded = short & np.array([example.graded for example in examples])
    if not graded.any():
        raise InputError("No dev post with intensities is left for one of the encoders.")
    # One strength an emotion: the sum of the logits of its being there, at 2, and at 3.
    cuts = intensity_cuts(logits.sum(axis=1)[graded], present[graded], levels[graded])
    steps = np.arange(3)  # the head takes the highest of 0, s - cut 2, and 2s - cut 2 - cut 3
    return {
        "weight": weight[0],
        "bias": bias[0],
        "blend": blend,
        "thresholds": thresholds,
        "intensity.weight": (weight.sum(axis=0)[:, None] * steps[:, None]).astype(np.float32),
        "intensity.bias": (bias.sum(axis=0)[:, None] * steps - np.cumsum([0, *cuts])).astype(
            np.float32
        ),
    }
