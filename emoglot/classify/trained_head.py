"""The heads that `emoglot train` writes: from embeddings to scores and levels, in numpy.

A file holds the settings as JSON, and these tensors. Row 0 of `blend` and `thresholds` serves every
language that the settings do not list. A side head's tensors have its name in front, as in
`sentiment/weight`.

    weight, bias                      (labels, width)
    intensity.weight, intensity.bias  (labels, 3, width), optional: levels 1 to 3
    blend                             (1 + languages, 3, labels), optional: the factor of the
                                      layers' logit, the factor of the bag's, and a bias
    thresholds                        (1 + languages, labels), as scores; not under softmax
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from emoglot.classify.activations import is_highest, sigmoid, softmax
from emoglot.classify.bag import Bag, load_bags
from emoglot.classify.dense import Floats, dense
from emoglot.errors import ModelError
from emoglot.pipeline.definition import Activation, Pipeline, TrainedHeadSpec
from emoglot.pipeline.items import Embedding
from emoglot.posts import NEUTRAL

_TENSORS = {"weight", "bias", "intensity.weight", "intensity.bias", "blend", "thresholds"}

type Tensors = Mapping[str, NDArray[Any]]


class HeadSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    activation: Activation = "sigmoid"
    languages: tuple[str, ...] = ()
    unit_parts: int = 0  # cut a vector into this many equal parts, and scale each to length 1
    # Every window is one more chance of a false alarm, so a long post's logits are lowered by
    # this times the logarithm of their number.
    window_penalty: float = 0.0


class TrainedHead:
    """Each label takes its logit from the window where it is highest.

    Those in `everywhere` take the lowest: a post is neutral only if all its windows are.
    """

    def __init__(
        self,
        tensors: Tensors,
        settings: HeadSettings,
        bags: Mapping[str, Bag] = frozendict(),
        everywhere: Sequence[int] = (),
        device: str = "cpu",
    ) -> None:
        if unread := sorted(tensors.keys() - _TENSORS):
            raise ModelError(
                f"Its head holds {unread[0]}, which this version of emoglot does not read. "
                "Use the version of emoglot that trained it."
            )
        self._settings, self._everywhere = settings, list(everywhere)
        self._rows = {code: row for row, code in enumerate(settings.languages, 1)}
        self._bags = {self._rows[code]: bag for code, bag in bags.items()}
        self._tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
        self._linear = dense(tensors["weight"], tensors["bias"], device)
        self.width: int = tensors["weight"].shape[1]

    def __call__(self, embeddings: Sequence[Embedding]) -> tuple[Floats, NDArray[np.int64]]:
        counts = np.array([len(embedding.vectors) for embedding in embeddings])
        starts = counts.cumsum() - counts
        rows = np.array([self._rows.get(embedding.language or "", 0) for embedding in embeddings])
        features = self._features(np.concatenate([e.vectors for e in embeddings], dtype=np.float32))
        windows = self._window_logits(features, embeddings, rows.repeat(counts))
        strongest = np.maximum.reduceat(windows, starts)
        logits = strongest - self._settings.window_penalty * np.log(counts)[:, None]
        logits[:, self._everywhere] = np.minimum.reduceat(windows[:, self._everywhere], starts)

        exclusive = self._settings.activation == "softmax"
        scores = softmax(logits) if exclusive else sigmoid(logits)
        present = is_highest(scores) if exclusive else scores >= self._tensors["thresholds"][rows]
        levels = present.astype(np.int64)
        if "intensity.weight" in self._tensors:
            grades = np.inner(features, self._tensors["intensity.weight"])  # (windows, labels, 3)
            graded = (grades + self._tensors["intensity.bias"]).argmax(axis=2) + 1
            chosen = windows == strongest.repeat(counts, axis=0)
            levels *= np.maximum.reduceat(graded * chosen, starts)
        return scores.astype(np.float32), levels

    def _features(self, vectors: Floats) -> Floats:
        if self._settings.unit_parts:
            parts = vectors.reshape(len(vectors), self._settings.unit_parts, -1)
            lengths = np.linalg.norm(parts, axis=2, keepdims=True).clip(1e-12)
            vectors = (parts / lengths).reshape(vectors.shape)
        return vectors

    def _window_logits(
        self, features: Floats, embeddings: Sequence[Embedding], rows: NDArray[np.int64]
    ) -> Floats:
        logits = self._linear(features)
        if "blend" not in self._tensors:
            return logits
        factor, bag_factor, bias = self._tensors["blend"][rows].transpose(1, 0, 2)
        blended: Floats = factor * logits + bias
        tokens = [window for embedding in embeddings for window in embedding.tokens]
        for row in self._bags.keys() & set(rows.tolist()):
            own = np.flatnonzero(rows == row)
            blended[own] += bag_factor[own] * self._bags[row]([tokens[i] for i in own.tolist()])
        return blended


def load_heads(pipeline: Pipeline, spec: TrainedHeadSpec, device: str) -> list[TrainedHead]:
    """Return the head of the pipeline's labels, and then each side head."""
    parts, settings = read_head(pipeline.paths[spec.file])
    bags = load_bags(pipeline.paths[spec.bags], settings.languages) if spec.bags else {}
    heads = [TrainedHead(parts[""], settings, bags, device=device)]
    for side in pipeline.definition.side_heads:
        if side.name not in parts:
            raise ModelError(f"{spec.file} holds no head named {side.name}.")
        own = msgspec.structs.replace(settings, activation=side.activation, languages=())
        neutral = [n for n, label in enumerate(side.labels) if label == NEUTRAL]
        heads.append(TrainedHead(parts[side.name], own, everywhere=neutral, device=device))
    return heads


def read_head(path: Path) -> tuple[dict[str, Tensors], HeadSettings]:
    """Return a file's tensors by the name of their head, which is "" for the main one."""
    try:
        tensors = load_file(path)
        settings = msgspec.json.decode(tensors.pop("settings").tobytes(), type=HeadSettings)
    except (SafetensorError, KeyError, msgspec.DecodeError) as error:
        raise ModelError(f"{path} is not a trained head: {error}") from None
    parts: dict[str, dict[str, NDArray[Any]]] = {"": {}}
    for name, tensor in tensors.items():
        head, _, own = name.rpartition("/")
        parts.setdefault(head, {})[own] = tensor
    return dict(parts), settings


def save_head(path: Path, tensors: Tensors, settings: HeadSettings) -> None:
    arrays = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    arrays["settings"] = np.frombuffer(msgspec.json.encode(settings), np.uint8)
    path.write_bytes(save(arrays))  # save_file would hide it from workers run by another user
