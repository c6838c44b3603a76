"""Texts to embeddings: preprocessing, tokens and windows, around engines that are loaded."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from emoglot.embed.tokenizer import Ids, Tokenizer
from emoglot.pipeline.batches import by_size
from emoglot.pipeline.embedding import Embedding
from emoglot.text.preprocessing import preprocess

Engine = Callable[[Sequence[Ids]], NDArray[np.float32]]

# Texts are taken this much at a time, so that a batch of very long posts needs no more memory.
_CHUNK_CHARS = 1_000_000


class Embedder:
    def __init__(
        self, tokenizer: Tokenizer, engines: list[Engine], max_tokens: int, preprocessing: str
    ) -> None:
        self._tokenizer, self.engines = tokenizer, engines
        self._max_tokens, self._preprocessing = max_tokens, preprocessing
        # A window that is too long for the model must stop the job here, not fail posts one by one.
        filler = np.resize(tokenizer(["a"])[0], tokenizer.capacity(max_tokens))
        for engine in engines:
            engine([tokenizer.framed(filler)])

    def __call__(self, texts: Sequence[str]) -> list[Embedding]:
        """Return one embedding a text, in input order."""
        chunks = by_size([len(text) for text in texts], _CHUNK_CHARS)
        return [embedding for chunk in chunks for embedding in self._embed(texts[chunk])]

    def _embed(self, texts: Sequence[str]) -> list[Embedding]:
        tokens = self._tokenizer([preprocess(text, self._preprocessing) for text in texts])
        cuts = [self._tokenizer.cuts(ids, self._max_tokens) for ids in tokens]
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
        return list(map(Embedding, (vectors[a:b] for a, b in spans), tokens, cuts, strict=False))
