"""Either kind of head, with checks that its output is what the pipeline promises."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from emoglot.classify.classifier_head import ClassifierHead
from emoglot.classify.trained_head import TrainedHead
from emoglot.errors import ModelError
from emoglot.pipeline.definition import Pipeline, Route, TrainedHeadSpec
from emoglot.pipeline.embedding import Embedding
lazy from emoglot.embed.encoder import HEAD_FILE, exported


class Head:
    def __init__(self, pipeline: Pipeline, route: Route, device: str) -> None:
        self._name, labels = pipeline.definition.name, pipeline.definition.labels
        self._head: TrainedHead | ClassifierHead
        if isinstance(route.head, TrainedHeadSpec):
            bags = pipeline.paths[route.head.bags] if route.head.bags else None
            self._head = TrainedHead(pipeline.paths[route.head.file], bags, device)
        else:
            whole = route.encoder.pooling == "logits"
            layers = None if whole else exported(pipeline, route) / HEAD_FILE
            self._head = ClassifierHead(
                layers, labels, route.head.activation, route.head.threshold, device
            )
        self._thread_pools = ThreadpoolController()

        blank = Embedding(np.zeros((1, self._head.width), np.float16), np.zeros(0, np.int32))
        (scores,), _ = self([blank], [None])
        if len(scores) != len(labels):
            raise ModelError(f"It gives {len(scores)} scores for {len(labels)} labels.")

    def __call__(
        self, embeddings: Sequence[Embedding], languages: Sequence[str | None]
    ) -> tuple[list[list[float]], list[list[int]]]:
        """Return each post's scores, rounded to 4 places, and its levels."""
        if (width := embeddings[0].vectors.shape[1]) != self._head.width:
            raise ModelError(
                f"The head of the pipeline {self._name} reads {self._head.width} numbers a post, "
                f"but its encoder gives {width}. Train the head on this encoder."
            )
        # BLAS threads spin between calls, on cores that the encoder needs.
        with self._thread_pools.limit(limits=1, user_api="blas"):
            scores, levels = self._head(embeddings, languages)
        if not np.isfinite(scores).all():
            raise FloatingPointError("the head's output is not finite")
        return scores.astype(np.float64).round(4).tolist(), levels.astype(np.int64).tolist()
