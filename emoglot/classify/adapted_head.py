"""The layer that `emoglot adapt` puts after a pipeline's heads.

It reads every score of those heads and the post's embedding, and decides some labels anew. Its
file holds these tensors, with a row for each label in `AdaptationSpec.thresholds`:

    weight, bias          (labels, scores), on the logits of the heads' scores
    N/weight, N/bias      (labels, width), on the mean vector of the Nth route's encoder
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from emoglot.classify.activations import sigmoid
from emoglot.pipeline.definition import AdaptationSpec, Definition, Pipeline
from emoglot.pipeline.items import Embedding, Scored
from emoglot.pipeline.stage import Batch

# Scores have four places, so their logits are too coarse beyond this distance from 0 and 1.
_LEAST_SCORE = 0.001

type Vectors = dict[int, tuple[list[int], NDArray[np.float32]]]


def logits_of(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    kept = scores.clip(_LEAST_SCORE, 1 - _LEAST_SCORE)
    return np.log(kept / (1 - kept))


def mean_vectors(definition: Definition, embeddings: Sequence[Embedding]) -> Vectors:
    """Return, by the number of each encoder in use, its posts and the mean of their windows."""
    routes = definition.all_routes()
    encoders = [route.encoder for route in routes.values()]
    numbers = {language: encoders.index(route.encoder) for language, route in routes.items()}
    posts = defaultdict(list)
    for row, embedding in enumerate(embeddings):
        posts[numbers.get(embedding.language, 0)].append(row)

    def means(rows: list[int]) -> NDArray[np.float32]:
        windows = [embeddings[row].vectors for row in rows]
        short = [own if len(own) == 1 else own.mean(0, np.float32)[None] for own in windows]
        return np.concatenate(short, dtype=np.float32)

    return {number: (rows, means(rows)) for number, rows in posts.items()}


def load_adapted(
    pipeline: Pipeline, spec: AdaptationSpec, heads: Batch[Embedding, Scored]
) -> Batch[Embedding, Scored]:
    """Add the layer to `heads`, whose results stand for every label that it does not decide."""
    definition, tensors = pipeline.definition, load_file(pipeline.paths[spec.file])
    columns = [definition.score_names.index(label) for label in spec.thresholds]
    thresholds = np.array(list(spec.thresholds.values()))

    def classify(embeddings: Sequence[Embedding]) -> list[Scored]:
        before, before_levels, precisions = zip(*heads(embeddings), strict=True)
        added = (0, 0), (0, len(definition.score_names) - len(before[0]))
        scores, levels = np.pad(before, added), np.pad(before_levels, added)
        # Unlike `@`, einsum starts no threads, and sums a post alike whatever shares its batch.
        inputs = logits_of(scores[:, : len(before[0])])
        logits = np.einsum("ps,ls->pl", inputs, tensors["weight"]) + tensors["bias"]
        for number, (rows, vectors) in mean_vectors(definition, embeddings).items():
            if (weight := tensors.get(f"{number}/weight")) is not None:
                logits[rows] += np.einsum("pw,lw->pl", vectors, weight) + tensors[f"{number}/bias"]
        scores[:, columns] = sigmoid(logits).round(4)
        # An emotion that the heads did not find has the lowest intensity.
        levels[:, columns] = (scores[:, columns] >= thresholds) * levels[:, columns].clip(1)
        return list(map(Scored, scores.tolist(), levels.tolist(), precisions, strict=True))

    return classify
