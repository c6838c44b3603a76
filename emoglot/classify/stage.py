"""The classify stage: each route's heads, with checks that they give what the pipeline promises."""

import struct
from collections.abc import Sequence
from typing import Protocol

lazy import numpy as np
lazy from numpy.typing import NDArray
lazy from threadpoolctl import ThreadpoolController

from emoglot.errors import ModelError
from emoglot.pipeline.definition import Definition, Pipeline, Route, TrainedHeadSpec
from emoglot.pipeline.items import SCORE_STEPS, Embedding, Scored
from emoglot.pipeline.stage import Batch, Machine, Stage, by_route
lazy from emoglot.classify.adapted_head import load_adapted
lazy from emoglot.classify.classifier_head import ClassifierHead
lazy from emoglot.classify.trained_head import load_heads
lazy from emoglot.hub.devices import pick_device


class Head(Protocol):
    width: int  # of the vectors that it reads

    def __call__(
        self, embeddings: Sequence[Embedding]
    ) -> tuple[NDArray[np.floating], NDArray[np.integer]]:
        """Return scores and levels, each (posts, labels)."""


class Classify(Stage[Embedding, Scored]):
    name, model, version = "classify", "head", 3
    columns = "scores bytea, levels bytea, precision text"

    def encode(self, output: Scored) -> Sequence[object]:
        """A score is stored as its `SCORE_STEPS` in two bytes, high first, and a level in one."""
        steps = [round(score * SCORE_STEPS) for score in output.scores]
        return struct.pack(f">{len(steps)}H", *steps), bytes(output.levels), output.precision

    def decode(self, scores: bytes, levels: bytes) -> tuple[list[float], list[int]]:
        steps = struct.unpack(f">{len(levels)}H", scores)
        return [own / SCORE_STEPS for own in steps], list(levels)

    def probe(self, like: Embedding) -> list[Embedding]:
        return [Embedding(np.zeros_like(like.vectors[:1]), language=like.language)]

    def _shaped_by(self, definition: Definition) -> object:
        heads = [
            [definition.files[name] for name in route.head.files]
            if isinstance(route.head, TrainedHeadSpec)
            else route.head
            for route in definition.all_routes().values()
        ]
        shape = [heads, definition.labels, definition.intensities, definition.side_heads]
        if spec := definition.adaptation:
            shape += [list(spec.thresholds.items()), definition.files[spec.file]]
        return shape

    def _load(self, pipeline: Pipeline, machine: Machine) -> Batch[Embedding, Scored]:
        if spec := pipeline.definition.adaptation:
            base = Pipeline(pipeline.definition.unadapted(), pipeline.paths)
            return load_adapted(pipeline, spec, self._load(base, machine))
        # A head is so small that one core outruns every encoder. So it takes one, whatever the
        # machine allows, and takes a GPU only if the machine names one.
        device = pick_device("cpu" if machine.device == "auto" else machine.device)
        return by_route(pipeline.definition, lambda route: _load_route(pipeline, route, device))


def _load_route(pipeline: Pipeline, route: Route, device: str) -> Batch[Embedding, Scored]:
    definition, thread_pools = pipeline.definition, ThreadpoolController()
    heads: list[Head]
    if isinstance(route.head, TrainedHeadSpec):
        heads = [*load_heads(pipeline, route.head, device)]
    else:
        heads = [ClassifierHead(pipeline, route.encoder, route.head, device)]

    blank = Embedding(np.zeros((1, heads[0].width), np.float16))
    promised = [definition.labels, *(side.labels for side in definition.side_heads)]
    for count, labels in zip([head([blank])[0].size for head in heads], promised, strict=True):
        if count != len(labels):
            raise ModelError(f"It gives {count} scores for {len(labels)} labels.")

    def classify(embeddings: Sequence[Embedding]) -> list[Scored]:
        if (width := embeddings[0].vectors.shape[1]) != heads[0].width:
            raise ModelError(
                f"The head of the pipeline {definition.name} reads {heads[0].width} numbers a "
                f"post, but its encoder gives {width}. Train the head on this encoder."
            )
        # BLAS threads spin between calls, on cores that the encoder needs.
        with thread_pools.limit(limits=1, user_api="blas"):
            scores, levels = map(np.hstack, zip(*(head(embeddings) for head in heads), strict=True))
        if not np.isfinite(scores).all():
            raise FloatingPointError("the head's output is not finite")
        rounded = (np.rint(scores.astype(np.float64) * SCORE_STEPS) / SCORE_STEPS).tolist()
        precisions = [embedding.precision for embedding in embeddings]
        return list(map(Scored, rounded, levels.tolist(), precisions, strict=True))

    return classify
