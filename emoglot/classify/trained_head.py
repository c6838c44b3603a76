"""The head that `emoglot train` writes: from embeddings to scores and levels, in numpy.

Its file holds the settings as JSON, and these tensors. Row 0 of `blend` and `thresholds` serves
every language that the settings do not list.

    weight, bias                      (labels, width)
    intensity.weight, intensity.bias  (labels, 3, width), optional: levels 1 to 3
    blend                             (1 + languages, 3, labels), optional: the factor of the
                                      layers' logit, the factor of the bag's, and a bias
    thresholds                        (1 + languages, labels), as scores; not under softmax
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from emoglot.classify.bag import load_bags, spell
from emoglot.classify.dense import Floats, dense
from emoglot.errors import ModelError
from emoglot.pipeline.embedding import Embedding

_TENSORS = {"weight", "bias", "intensity.weight", "intensity.bias", "blend", "thresholds"}


class HeadSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    activation: Literal["sigmoid", "softmax"] = "sigmoid"
    languages: tuple[str, ...] = ()
    unit_parts: int = 0  # cut a vector into this many equal parts, and scale each to length 1
    # Every window is one more chance of a false alarm, so a long post's logits are lowered by
    # this times the logarithm of their number.
    window_penalty: float = 0.0


class TrainedHead:
    def __init__(self, path: Path, bags: Path | None = None, device: str = "cpu") -> None:
        tensors = load_file(path)
        self.settings = msgspec.json.decode(tensors.pop("settings").tobytes(), type=HeadSettings)
        if unread := sorted(tensors.keys() - _TENSORS):
            raise ModelError(
                f"Its head holds {unread[0]}, which this version of emoglot does not read. "
                "Train the pipeline again or, for a shipped one, run `emoglot pipeline add` again."
            )
        self.rows = {code: row for row, code in enumerate(self.settings.languages, 1)}
        found, self.vocabulary = load_bags(bags, self.rows) if bags else ({}, [])
        self.bags = {self.rows[code]: bag for code, bag in found.items()}
        self.tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
        self.width = self.tensors["weight"].shape[1]
        self._linear = dense(self.tensors["weight"], self.tensors["bias"], device)

    def __call__(
        self, embeddings: Sequence[Embedding], languages: Sequence[str | None]
    ) -> tuple[Floats, NDArray[np.int64]]:
        """Return scores and levels, each (texts, labels). A text's strongest window counts."""
        counts = np.array([len(embedding.vectors) for embedding in embeddings])
        starts = counts.cumsum() - counts
        rows = np.array([self.rows.get(language or "", 0) for language in languages])
        features = self._features(np.concatenate([e.vectors for e in embeddings], dtype=np.float32))
        windows = self._window_logits(features, embeddings, rows.repeat(counts))
        strongest = np.maximum.reduceat(windows, starts)
        logits = strongest - self.settings.window_penalty * np.log(counts)[:, None]

        if self.settings.activation == "softmax":
            scores = np.exp(logits - logits.max(axis=1, keepdims=True))
            scores /= scores.sum(axis=1, keepdims=True)
            present = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        else:
            scores = sigmoid(logits)
            present = scores >= self.tensors["thresholds"][rows]
        levels = present.astype(np.int64)
        if "intensity.weight" in self.tensors:
            grades = np.inner(features, self.tensors["intensity.weight"])  # (windows, labels, 3)
            graded = (grades + self.tensors["intensity.bias"]).argmax(axis=2) + 1
            chosen = windows == strongest.repeat(counts, axis=0)
            levels *= np.maximum.reduceat(graded * chosen, starts)
        return scores.astype(np.float32), levels

    def _features(self, vectors: Floats) -> Floats:
        if self.settings.unit_parts:
            parts = vectors.reshape(len(vectors), self.settings.unit_parts, -1)
            lengths = np.linalg.norm(parts, axis=2, keepdims=True).clip(1e-12)
            vectors = (parts / lengths).reshape(vectors.shape)
        return vectors

    def _window_logits(
        self, features: Floats, embeddings: Sequence[Embedding], rows: NDArray[np.int64]
    ) -> Floats:
        logits = self._linear(features)
        if "blend" not in self.tensors:
            return logits
        factor, bag_factor, bias = self.tensors["blend"][rows].transpose(1, 0, 2)
        blended: Floats = factor * logits + bias
        parts = [part for e in embeddings for part in _window_tokens(e)]
        for row in self.bags.keys() & set(rows.tolist()):
            own = np.flatnonzero(rows == row)
            texts = [spell(parts[index], self.vocabulary) for index in own]
            blended[own] += bag_factor[own] * self.bags[row](texts)
        return blended


def _window_tokens(embedding: Embedding) -> Sequence[NDArray[np.int32]]:
    return np.split(embedding.tokens, embedding.cuts) if embedding.cuts else [embedding.tokens]


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def save_head(path: Path, tensors: Mapping[str, NDArray[Any]], settings: HeadSettings) -> None:
    arrays = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    arrays["settings"] = np.frombuffer(msgspec.json.encode(settings), np.uint8)
    path.write_bytes(save(arrays))  # save_file would hide it from workers run by another user
