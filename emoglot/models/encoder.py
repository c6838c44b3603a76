"""Texts to embeddings: preprocessing, tokens, windows, and the engine that suits the device."""

import itertools
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emoglot.models.batches import by_size
from emoglot.models.conversion import converted
from emoglot.models.embedding import Embedding
from emoglot.models.hub import fetch
from emoglot.models.preprocessing import preprocess
from emoglot.models.tokenizer import Ids, Tokenizer
from emoglot.pipeline import ClassifierHeadSpec, Pipeline, Route

Engine = Callable[[Sequence[Ids]], NDArray[np.float32]]

HEAD_FILE, INT8_FOLDER = "head.npz", "int8"
_EXPORT_VERSION = 3
# Texts are taken this much at a time, so that a batch of very long posts needs no more memory.
_CHUNK_CHARS = 1_000_000


class Encoder:
    def __init__(self, pipeline: Pipeline, route: Route, device: str, cores: int) -> None:
        self._spec = spec = route.encoder
        adapters = [None, spec.adapter] if spec.with_frozen else [spec.adapter]
        tuned = device == "cpu" and spec.pooling != "logits"
        # Converting comes first: this process is still small while the other one runs.
        exports = [exported(pipeline, route, a) if tuned else None for a in adapters]

        tokenizer = Tokenizer.load(exports[0]) if exports[0] else None
        if tokenizer is None:
            from emoglot.models.checkpoints import load_tokenizer

            tokenizer = load_tokenizer(fetch(spec.model, pipeline.paths, weights=False))
        self._tokenizer = tokenizer

        self.engines: list[Engine] = []
        for adapter, folder in zip(adapters, exports, strict=True):
            if folder and (folder / INT8_FOLDER).is_dir():
                from emoglot.models.ct2_engine import CT2Engine

                int8 = folder / INT8_FOLDER
                self.engines.append(CT2Engine(int8, spec.pooling, spec.max_tokens, cores))
            else:
                self.engines.append(self.torch_engine(pipeline, adapter, device, cores))

        # A window that is too long for the model must stop the job here, not fail posts one by one.
        filler = np.resize(tokenizer(["a"])[0], tokenizer.capacity(spec.max_tokens))
        for engine in self.engines:
            engine([tokenizer.framed(filler)])

    def __call__(self, texts: Sequence[str]) -> list[Embedding]:
        """Return one embedding a text, in input order."""
        chunks = by_size([len(text) for text in texts], _CHUNK_CHARS)
        return [embedding for chunk in chunks for embedding in self._embed(texts[chunk])]

    def _embed(self, texts: Sequence[str]) -> list[Embedding]:
        tokens = self._tokenizer([preprocess(text, self._spec.preprocessing) for text in texts])
        cuts = [self._tokenizer.cuts(ids, self._spec.max_tokens) for ids in tokens]
        windows = [
            self._tokenizer.framed(ids[start:end])
            for ids, own in zip(tokens, cuts, strict=True)
            for start, end in itertools.pairwise((0, *own, len(ids)))
        ]
        with np.errstate(over="ignore"):
            vectors = np.hstack([engine(windows) for engine in self.engines]).astype(np.float16)
        if not np.isfinite(vectors).all():
            raise FloatingPointError("the encoder's output is not finite")
        spans = itertools.pairwise(itertools.accumulate((len(c) + 1 for c in cuts), initial=0))
        return list(map(Embedding, (vectors[a:b] for a, b in spans), tokens, cuts))

    def torch_engine(
        self, pipeline: Pipeline, adapter: str | None, device: str, cores: int
    ) -> Engine:
        import torch

        from emoglot.models.checkpoints import load_model
        from emoglot.models.torch_engine import TorchEngine

        torch.set_num_threads(cores)
        pooling = self._spec.pooling
        model = load_model(
            fetch(self._spec.model, pipeline.paths),
            classifier=pooling == "logits",
            pooler=pooling == "pooler",
            adapter=pipeline.paths[adapter] if adapter else None,
        )
        return TorchEngine(model, self._tokenizer.frame, pooling, device)


def exported(pipeline: Pipeline, route: Route, adapter: str | None = None) -> Path:
    """Return the folder that `export_encoder` fills for this encoder, from the cache."""
    spec, files = route.encoder, pipeline.definition.files
    options = {"pooling": spec.pooling, "classifier": isinstance(route.head, ClassifierHeadSpec)}
    versions = [_EXPORT_VERSION, version("ctranslate2"), version("transformers")]
    return converted(
        "emoglot.models.export:export_encoder",
        [versions, spec.model.identity(files), adapter and files[adapter], options],
        lambda: {
            "source": fetch(spec.model, pipeline.paths),
            "adapter": adapter and pipeline.paths[adapter],
            "max_tokens": spec.max_tokens,
            **options,
        },
    )
