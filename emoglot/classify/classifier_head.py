"""The classification layers of a Hugging Face checkpoint, apart from its body."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emoglot.classify.dense import Floats, dense
from emoglot.pipeline.embedding import Embedding
from emoglot.posts import NEUTRAL_LABELS


class ClassifierHead:
    def __init__(
        self,
        layers: Path | None,  # None if the embeddings are logits already
        labels: Sequence[str],
        activation: str,
        threshold: float,
        device: str,
    ) -> None:
        self.width = len(labels)
        self._logits: Callable[[Floats], Floats] = np.asarray
        if layers is not None:
            self.width, self._logits = _load_layers(layers, device)
        self._is_emotion = np.array([label.casefold() not in NEUTRAL_LABELS for label in labels])
        self._activation, self._threshold = activation, threshold

    def __call__(
        self, embeddings: Sequence[Embedding], languages: Sequence[str | None]
    ) -> tuple[Floats, NDArray[np.int8]]:
        """Return scores and levels, each (posts, labels). A label's best window speaks for it."""
        logits = self._logits(np.concatenate([e.vectors for e in embeddings], dtype=np.float32))
        if self._activation == "softmax":
            scores = np.exp(logits - logits.max(1, keepdims=True))
            scores /= scores.sum(1, keepdims=True)
            present = np.arange(scores.shape[1]) == scores.argmax(1)[:, None]
        else:
            scores = np.exp(-np.logaddexp(0, -logits))
            present = scores >= self._threshold
        starts = np.cumsum([0] + [len(e.vectors) for e in embeddings[:-1]])
        levels = np.maximum.reduceat(present, starts) & self._is_emotion
        return np.maximum.reduceat(scores, starts), levels.astype(np.int8)


def _load_layers(path: Path, device: str) -> tuple[int, Callable[[Floats], Floats]]:
    with np.load(path) as file:
        saved = dict(file)
    hidden = dense(saved["hidden_weight"], saved["hidden_bias"], device)
    output = dense(saved["output_weight"], saved["output_bias"], device)
    activate = np.tanh if saved["activation"] == "tanh" else functools.partial(np.maximum, 0)
    return saved["hidden_weight"].shape[1], lambda vectors: output(activate(hidden(vectors)))
