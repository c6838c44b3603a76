"""Write a trained encoder as a pipeline, with a head calibrated on the path that posts take."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from emoglot import stages
from emoglot.classify.bag import Bag, save_bags
from emoglot.classify.trained_head import HeadSettings, save_head
from emoglot.datasets.examples import Example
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
from emoglot.training.trainable import TrainableEncoder

SIDE_HEADS = SideHead("sentiment", SENTIMENTS, "softmax"), SideHead(HOPE, (HOPE,), "sigmoid")
_BAGS_FILE = "bags.safetensors"
_WINDOW_PENALTY = 0.3


def write_shipped(
    folder: Path,
    name: str,
    encoder: TrainableEncoder,
    layers: Layers,
    bags: Mapping[str, Bag],
    dev: Sequence[Example],
) -> Pipeline:
    """Write one of the shipped pipelines, and return it."""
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
    embedded = embed(with_files(folder, definition), [e.text for e in dev], encoder.device)
    short = [n for n, embedding in enumerate(embedded) if len(embedding.vectors) == 1]
    tensors = head_tensors(layers, bags, [dev[n] for n in short], [embedded[n] for n in short])
    settings = HeadSettings(languages=tuple(bags), window_penalty=_WINDOW_PENALTY)
    save_head(folder / head.file, tensors, settings)
    pipeline = with_files(folder, definition)
    write_definition(folder, pipeline.definition, SHIPPED[name])
    return pipeline


def embed(pipeline: Pipeline, texts: Sequence[str], device: str) -> list[Embedding]:
    """Take texts through the first two stages, as a user's posts go."""
    machine = Machine(device)
    prepared = stages.TRANSLATE.load(pipeline, machine)([Source(text) for text in texts])
    passages = [Passage(text, own.language) for text, own in zip(texts, prepared, strict=True)]
    return stages.EMBED.load(pipeline, machine)(passages)
