"""The classification layers of a Hugging Face checkpoint, apart from its body."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emoglot.classify.activations import is_highest, sigmoid, softmax
from emoglot.classify.dense import Floats, dense
from emoglot.hub.architectures import FAMILIES
from emoglot.hub.conversion import converted
from emoglot.hub.download import fetch
from emoglot.pipeline.definition import ClassifierHeadSpec, EncoderSpec, Pipeline
from emoglot.pipeline.items import Embedding
from emoglot.posts import NEUTRAL_LABELS
lazy from emoglot.hub.checkpoints import load_model

_LAYERS_FILE = "head.npz"


class ClassifierHead:
    def __init__(
        self, pipeline: Pipeline, encoder: EncoderSpec, spec: ClassifierHeadSpec, device: str
    ) -> None:
        labels, self._spec = pipeline.definition.labels, spec
        self._is_emotion = np.array([label.casefold() not in NEUTRAL_LABELS for label in labels])
        self.width = len(labels)
        self._logits: Callable[[Floats], Floats] = np.asarray
        if encoder.pooling != "logits":
            folder = converted(
                f"{__name__}:save_layers",
                encoder.model.identity(pipeline.definition.files),
                lambda: {"source": fetch(encoder.model, pipeline.paths)},
            )
            self.width, self._logits = _load_layers(folder / _LAYERS_FILE, device)

    def __call__(self, embeddings: Sequence[Embedding]) -> tuple[Floats, NDArray[np.int8]]:
        """Each label takes its score from the window where it is highest."""
        logits = self._logits(np.concatenate([e.vectors for e in embeddings], dtype=np.float32))
        exclusive = self._spec.activation == "softmax"
        scores = softmax(logits) if exclusive else sigmoid(logits)
        present = is_highest(scores) if exclusive else scores >= self._spec.threshold
        starts = np.cumsum([0] + [len(e.vectors) for e in embeddings[:-1]])
        levels = np.maximum.reduceat(present, starts) & self._is_emotion
        return np.maximum.reduceat(scores, starts), levels.astype(np.int8)


def save_layers(target: Path, source: str) -> None:
    """Write a classifier's last two layers, so that they load without torch. A conversion."""
    model = load_model(Path(source), classifier=True)
    family = FAMILIES[model.config.model_type]
    hidden, output = model.get_submodule(family.hidden), model.get_submodule(family.output)
    np.savez(
        target / _LAYERS_FILE,
        hidden_weight=hidden.weight,
        hidden_bias=hidden.bias,
        activation=family.activation,
        output_weight=output.weight,
        output_bias=output.bias,
    )


def _load_layers(path: Path, device: str) -> tuple[int, Callable[[Floats], Floats]]:
    with np.load(path) as file:
        saved = dict(file)
    hidden = dense(saved["hidden_weight"], saved["hidden_bias"], device)
    output = dense(saved["output_weight"], saved["output_bias"], device)
    activate = np.tanh if saved["activation"] == "tanh" else functools.partial(np.maximum, 0)
    return saved["hidden_weight"].shape[1], lambda vectors: output(activate(hidden(vectors)))
