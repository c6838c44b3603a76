"""The three stages, each as a function over a batch. Workers and the Python API both call these."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from emoglot.errors import EmoglotError, ModelError
from emoglot.hub.devices import pick_device, usable_cores
from emoglot.pipeline.definition import Pipeline, Route
from emoglot.translate.stage import Prepared, Source, load_prepare
lazy from emoglot.classify.stage import Head
lazy from emoglot.embed.encoder import Encoder
lazy from emoglot.pipeline.embedding import Embedding

__all__ = [
    "Prepared",
    "Scored",
    "Source",
    "load_classify",
    "load_embed",
    "load_translate",
]


_SELF_TEST_POST = "What a lovely surprise this morning!"


class Scored(msgspec.Struct, gc=False):
    """A post's results, in the order of the pipeline's labels."""

    scores: list[float]  # rounded to 4 places
    levels: list[int]  # 0 where the emotion is absent


def load_translate(
    pipeline: Pipeline, device: str = "auto", threads: int | None = None
) -> Callable[[Sequence[Source]], list[Prepared]]:
    """Return the stage that gives each post its status, its language and any translation."""
    with _loading(pipeline, "translator"):
        translate = load_prepare(pipeline, device, threads)
        translate([Source(_SELF_TEST_POST)])
    return translate


def load_embed(
    pipeline: Pipeline, device: str = "auto", threads: int | None = None
) -> Callable[[Sequence[tuple[str, str | None]]], list[bytes]]:
    """Return the stage that embeds (text, that text's language) pairs."""
    device, cores = pick_device(device), usable_cores(threads)
    if threads is not None:
        os.environ.setdefault("RAYON_NUM_THREADS", str(cores))  # the tokenizer's threads
    numbers = {language: n for n, language in enumerate(pipeline.definition.all_routes())}
    with _loading(pipeline, "encoder"):
        encoders = _each_once(pipeline, lambda route: Encoder(pipeline, route, device, cores))
        for encoder in set(encoders):
            encoder([_SELF_TEST_POST])

    def run(encoder: Encoder, items: list[tuple[str, int]]) -> list[bytes]:
        embeddings = encoder([text for text, _ in items])
        return [e._replace(route=n).to_bytes() for e, (_, n) in zip(embeddings, items, strict=True)]

    def embed(items: Sequence[tuple[str, str | None]]) -> list[bytes]:
        routed = [(text, numbers.get(language, 0)) for text, language in items]
        return _by_model(routed, [encoders[route] for _, route in routed], run)

    return embed


def load_classify(
    pipeline: Pipeline, device: str = "auto", threads: int | None = None
) -> Callable[[Sequence[tuple[bytes, str | None]]], list[Scored]]:
    """Return the stage that scores (embedding, language) pairs.

    A head is so small that one core outruns every encoder: it takes no more, whatever `threads`
    allows, and takes a GPU only if `device` names one.
    """
    device = pick_device("cpu" if device == "auto" else device)
    with _loading(pipeline, "head"):
        heads = _each_once(pipeline, lambda route: Head(pipeline, route, device))

    def run(head: Head, items: list[tuple[Embedding, str | None]]) -> list[Scored]:
        scores, levels = head([e for e, _ in items], [code for _, code in items])
        return list(map(Scored, scores, levels, strict=False))

    def classify(items: Sequence[tuple[bytes, str | None]]) -> list[Scored]:
        decoded = [(Embedding.from_bytes(data), language) for data, language in items]
        return _by_model(decoded, [heads[embedding.route] for embedding, _ in decoded], run)

    return classify


def _each_once[Model](pipeline: Pipeline, load: Callable[[Route], Model]) -> list[Model]:
    """Return a model for each route. Languages with the same route share one."""
    return list(map(functools.cache(load), pipeline.definition.all_routes().values()))


def _by_model[Item, Model, Output](
    items: Sequence[Item], models: list[Model], run: Callable[[Model, list[Item]], list[Output]]
) -> list[Output]:
    outputs: list[Any] = [None] * len(items)
    for model in set(models):
        positions = [position for position, own in enumerate(models) if own is model]
        results = run(model, [items[position] for position in positions])
        for position, result in zip(positions, results, strict=True):
            outputs[position] = result
    return outputs


@contextlib.contextmanager
def _loading(pipeline: Pipeline, part: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, EmoglotError) else f"{type(error).__name__}: {error}"
        name = pipeline.definition.name
        raise ModelError(f"The {part} of the pipeline {name} cannot be loaded. {cause}") from error
