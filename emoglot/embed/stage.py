"""The embed stage: each route's encoder, on the engine that suits the device."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
lazy import torch

from emoglot.pipeline.definition import ClassifierHeadSpec, Definition, EncoderSpec, Pipeline, Route
from emoglot.pipeline.items import Embedding, Passage
from emoglot.pipeline.stage import SELF_TEST_POST, Batch, Machine, Stage, by_route
lazy from emoglot.embed import rounding
lazy from emoglot.embed.encoder import Encoder, EncoderEngine
lazy from emoglot.embed.engines.ct2_encoder import INT8_FOLDER, CT2Encoder
lazy from emoglot.embed.engines.packed_encoder import torch_engine
lazy from emoglot.embed.tokenizer import Tokenizer, load_tokenizer
lazy from emoglot.hub.checkpoints import load_model
lazy from emoglot.hub.conversion import converted
lazy from emoglot.hub.devices import pick_device, usable_cores
lazy from emoglot.hub.download import fetch

_CONVERSION_VERSION = 5


class Embed(Stage[Passage, Embedding]):
    name, model, version = "embed", "encoder", 4
    columns = "vectors bytea, tokens text, language text, precision text"

    def encode(self, output: Embedding) -> Sequence[object]:
        # A line a window, so none may hold a line break. `Tokenizer.spell` writes one as "▁" too.
        lines = "\n".join(window.replace("\n", "▁") for window in output.tokens)
        # A space takes a third of the bytes of the sign for one.
        return rounding.pack(output), lines.replace("▁", " "), output.language, output.precision

    def decode(self, *columns: Any) -> Embedding:
        """Undo `encode`. The columns after the tokens may be left out."""
        return self.decode_all([columns])[0]

    def decode_all(self, rows: Sequence[Sequence[Any]]) -> list[Embedding]:
        tokens = [row[1].replace(" ", "▁").split("\n") for row in rows]
        stored = [(row[0], len(own)) for row, own in zip(rows, tokens, strict=True)]
        parts = zip(rounding.unpack(stored), tokens, rows, strict=True)
        return [Embedding(vectors, own, *row[2:]) for vectors, own, row in parts]

    def probe(self, like: Passage) -> list[Passage]:
        return [Passage(SELF_TEST_POST, like.language)]

    def _shaped_by(self, definition: Definition) -> object:
        # Files count by their contents, so a renamed or copied pipeline keeps its results.
        def identity(spec: EncoderSpec) -> object:
            return msgspec.structs.asdict(spec) | {
                "model": spec.model.identity(definition.files),
                "adapter": spec.adapter and definition.files[spec.adapter],
            }

        return [[code, identity(route.encoder)] for code, route in definition.all_routes().items()]

    def _load(self, pipeline: Pipeline, machine: Machine) -> Batch[Passage, Embedding]:
        device, cores = pick_device(machine.device), usable_cores(machine.threads)
        if machine.threads is not None:
            os.environ.setdefault("RAYON_NUM_THREADS", str(cores))  # the tokenizer's threads

        def load(route: Route) -> Batch[Passage, Embedding]:
            encoder = load_encoder(pipeline, route, device, cores)
            # Only means over tokens have been measured to lose nothing in 6 bits.
            if route.encoder.pooling != "mean":
                return encoder
            return lambda passages: rounding.rounded(encoder(passages))

        return by_route(pipeline.definition, load)


def load_encoder(
    pipeline: Pipeline, route: Route, device: str, cores: int, *, int8: bool = True
) -> Encoder:
    spec = route.encoder
    adapters = [None, spec.adapter] if spec.with_frozen else [spec.adapter]
    may_convert = int8 and device == "cpu" and spec.pooling != "logits"
    # Converting comes first, so that this process is still small while the converter's runs.
    folders = [converted_encoder(pipeline, route, a) if may_convert else None for a in adapters]
    tokenizer = Tokenizer.load(folders[0]) if folders[0] else None
    tokenizer = tokenizer or load_tokenizer(fetch(spec.model, pipeline.paths, weights=False))
    tokenizer.threads = cores

    def engine(adapter: str | None, folder: Path | None) -> EncoderEngine:
        if folder and (folder / INT8_FOLDER).is_dir():
            return CT2Encoder(folder / INT8_FOLDER, spec.pooling, spec.max_tokens, cores)
        torch.set_num_threads(cores)
        model = load_model(
            fetch(spec.model, pipeline.paths),
            classifier=spec.pooling == "logits",
            pooler=spec.pooling == "pooler",
            adapter=pipeline.paths[adapter] if adapter else None,
        )
        return torch_engine(model, tokenizer.frame, spec.pooling, device)

    engines = list(map(engine, adapters, folders, strict=True))
    encoder = Encoder(tokenizer, engines, spec.max_tokens, spec.preprocessing)
    encoder([Passage(SELF_TEST_POST)])
    return encoder


def converted_encoder(pipeline: Pipeline, route: Route, adapter: str | None = None) -> Path:
    """Return the folder that `convert_encoder` fills for this encoder, from the cache."""
    spec, files = route.encoder, pipeline.definition.files
    options = {"pooling": spec.pooling, "classifier": isinstance(route.head, ClassifierHeadSpec)}
    versions = [_CONVERSION_VERSION, version("ctranslate2"), version("transformers")]
    return converted(
        "emoglot.embed.engines.encoder_conversion:convert_encoder",
        [versions, spec.model.identity(files), adapter and files[adapter], options],
        lambda: {
            "source": fetch(spec.model, pipeline.paths),
            "adapter": adapter and pipeline.paths[adapter],
            "max_tokens": spec.max_tokens,
            **options,
        },
    )
