"""A pipeline's encoder, on the engine that suits the device."""

from importlib.metadata import version
from pathlib import Path

lazy import torch

from emoglot.embed.embedder import Embedder, Engine
from emoglot.embed.tokenizer import Tokenizer
from emoglot.hub.conversion import converted
from emoglot.hub.download import fetch
from emoglot.pipeline.definition import ClassifierHeadSpec, Pipeline, Route
lazy from emoglot.embed.engines.ct2_encoder import CT2Encoder
lazy from emoglot.embed.engines.torch_encoder import TorchEncoder
lazy from emoglot.hub.checkpoints import load_model, load_tokenizer

HEAD_FILE, INT8_FOLDER = "head.npz", "int8"
_EXPORT_VERSION = 3


class Encoder(Embedder):
    def __init__(self, pipeline: Pipeline, route: Route, device: str, cores: int) -> None:
        self._spec = spec = route.encoder
        adapters = [None, spec.adapter] if spec.with_frozen else [spec.adapter]
        tuned = device == "cpu" and spec.pooling != "logits"
        # Converting comes first: this process is still small while the other one runs.
        exports = [exported(pipeline, route, a) if tuned else None for a in adapters]

        tokenizer = Tokenizer.load(exports[0]) if exports[0] else None
        if tokenizer is None:
            tokenizer = load_tokenizer(fetch(spec.model, pipeline.paths, weights=False))
        self._tokenizer = tokenizer

        engines: list[Engine] = []
        for adapter, folder in zip(adapters, exports, strict=True):
            if folder and (folder / INT8_FOLDER).is_dir():
                int8 = folder / INT8_FOLDER
                engines.append(CT2Encoder(int8, spec.pooling, spec.max_tokens, cores))
            else:
                engines.append(self.torch_engine(pipeline, adapter, device, cores))
        super().__init__(tokenizer, engines, spec.max_tokens, spec.preprocessing)

    def torch_engine(
        self, pipeline: Pipeline, adapter: str | None, device: str, cores: int
    ) -> Engine:
        torch.set_num_threads(cores)
        pooling = self._spec.pooling
        model = load_model(
            fetch(self._spec.model, pipeline.paths),
            classifier=pooling == "logits",
            pooler=pooling == "pooler",
            adapter=pipeline.paths[adapter] if adapter else None,
        )
        return TorchEncoder(model, self._tokenizer.frame, pooling, device)


def exported(pipeline: Pipeline, route: Route, adapter: str | None = None) -> Path:
    """Return the folder that `export_encoder` fills for this encoder, from the cache."""
    spec, files = route.encoder, pipeline.definition.files
    options = {"pooling": spec.pooling, "classifier": isinstance(route.head, ClassifierHeadSpec)}
    versions = [_EXPORT_VERSION, version("ctranslate2"), version("transformers")]
    return converted(
        "emoglot.embed.engines.encoder_conversion:export_encoder",
        [versions, spec.model.identity(files), adapter and files[adapter], options],
        lambda: {
            "source": fetch(spec.model, pipeline.paths),
            "adapter": adapter and pipeline.paths[adapter],
            "max_tokens": spec.max_tokens,
            **options,
        },
    )
