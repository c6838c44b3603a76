"""Passages to embeddings: preprocessing, tokens and windows, around engines that are loaded."""

import itertools
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from emoglot.embed.tokenizer import Ids, Tokenizer
from emoglot.pipeline.batches import by_size
from emoglot.pipeline.items import Embedding, Passage
from emoglot.text.preprocessing import preprocess

# Texts are taken this much at a time, so that a batch of very long posts needs no more memory.
_CHUNK_CHARS = 1_000_000


class EncoderEngine(Protocol):
    @property
    def precision(self) -> str: ...

    def __call__(self, windows: Sequence[Ids]) -> NDArray[np.float32]:
        """Return one vector a window, in input order."""


class Encoder:
    """With several engines, a window's vector is theirs end to end."""

    def __init__(
        self, tokenizer: Tokenizer, engines: list[EncoderEngine], max_tokens: int, scheme: str
    ) -> None:
        self._tokenizer, self.engines = tokenizer, engines
        self._max_tokens, self._scheme = max_tokens, scheme
        # A window that is too long for the model must stop the job here, not fail posts one by one.
        filler = np.resize(tokenizer(["a"])[0], tokenizer.capacity(max_tokens))
        for engine in engines:
            engine([tokenizer.framed(filler)])

    def __call__(self, passages: Sequence[Passage]) -> list[Embedding]:
        chunks = by_size([len(passage.text) for passage in passages], _CHUNK_CHARS)
        return [embedding for chunk in chunks for embedding in self._embed(passages[chunk])]

    def _embed(self, passages: Sequence[Passage]) -> list[Embedding]:
        tokenizer = self._tokenizer
        tokens = tokenizer([preprocess(passage.text, self._scheme) for passage in passages])
        windows = [tokenizer.windows(ids, self._max_tokens) for ids in tokens]
        framed = [tokenizer.framed(window) for own in windows for window in own]
        with np.errstate(over="ignore"):
            vectors = np.hstack([engine(framed) for engine in self.engines]).astype(np.float16)
        if not np.isfinite(vectors).all():
            raise FloatingPointError("the encoder's output is not finite")
        precision = " and ".join(sorted({engine.precision for engine in self.engines}))
        ends = itertools.accumulate(map(len, windows))
        return [
            Embedding(vectors[end - len(own) : end], [*map(tokenizer.spell, own)], code, precision)
            for (_, code), own, end in zip(passages, windows, ends, strict=True)
        ]
