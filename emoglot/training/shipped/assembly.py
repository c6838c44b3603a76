"""Write a trained encoder as a pipeline, with a head calibrated on the path that posts take."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from emoglot import stages
from emoglot.classify.bag import Bag, save_bags
from emoglot.classify.trained_head import HeadSettings, save_head
from emoglot.datasets.examples import CODEBOOK, Example
from emoglot.datasets.made import filled
from emoglot.pipeline.definition import (
    Definition,
    Pipeline,
    SideHead,
    TrainedHeadSpec,
    write_definition,
)
from emoglot.pipeline.items import Embedding, Passage, Source
from emoglot.pipeline.presets import SHIPPED
from emoglot.pipeline.stage import Machine
from emoglot.posts import EMOTIONS, HOPE, SENTIMENTS
from emoglot.training.output import with_files, write_encoder
from emoglot.training.shipped.calibration import Layers, head_tensors
from emoglot.training.shipped.coverage import COVERED
from emoglot.training.shipped.plans import Plan
from emoglot.training.shipped.refitting import Corrections
from emoglot.training.trainable import TrainableEncoder

SIDE_HEADS = SideHead("sentiment", SENTIMENTS, "softmax"), SideHead(HOPE, (HOPE,), "sigmoid")
_BAGS_FILE = "bags.safetensors"
_WINDOW_PENALTY = 0.4
_FILLS = 6


def write_shipped(
    folder: Path,
    plan: Plan,
    encoder: TrainableEncoder,
    layers: Layers,
    bags: Mapping[str, Bag],
    dev: Sequence[Example],
    written: Sequence[Example],
) -> Pipeline:
    """Write one of the shipped pipelines, and return it."""
    name = plan.name
    head = TrainedHeadSpec(f"{name}-head.safetensors", _BAGS_FILE)
    save_bags(folder / _BAGS_FILE, bags)
    (folder / head.file).touch()  # so that the pipeline can embed before its head is fitted
    definition = Definition(
        name=name,
        labels=EMOTIONS,
        intensities=True,
        side_heads=SIDE_HEADS,
        languages=COVERED,
        encoder=write_encoder(folder, encoder, encoder.changes(), f"{name}-"),
        head=head,
    )
    headless = with_files(folder, definition)
    embedded = embed(headless, [e.text for e in dev], encoder.device)
    short = [n for n, embedding in enumerate(embedded) if len(embedding.vectors) == 1]
    made = corrections(headless, written, plan.refit, encoder.device) if plan.refit else None
    tensors = head_tensors(
        layers, bags, [dev[n] for n in short], [embedded[n] for n in short], made
    )
    settings = HeadSettings(languages=tuple(bags), window_penalty=_WINDOW_PENALTY)
    save_head(folder / head.file, tensors, settings)
    pipeline = with_files(folder, definition)
    write_definition(folder, pipeline.definition, SHIPPED[name])
    return pipeline


def corrections(
    pipeline: Pipeline, written: Sequence[Example], weight: float, device: str
) -> Corrections:
    examples = filled(written, random.Random(0), _FILLS)
    embedded = embed(pipeline, [example.text for example in examples], device)
    vectors = np.array([own.vectors[-1] for own in embedded], np.float32)
    targets = [[e.targets[CODEBOOK][emotion] for emotion in EMOTIONS] for e in examples]
    return Corrections(vectors, np.array(targets), weight)


def embed(pipeline: Pipeline, texts: Sequence[str], device: str) -> list[Embedding]:
    """Take texts through the first two stages, as a user's posts go."""
    machine = Machine(device)
    prepared = stages.TRANSLATE.load(pipeline, machine)([Source(text) for text in texts])
    passages = [Passage(text, own.language) for text, own in zip(texts, prepared, strict=True)]
    return stages.EMBED.load(pipeline, machine)(passages)
