"""Vectors in 8 bits a number, which halves the largest thing that is stored of a post.

A window is stored as its numbers in whole steps, each an int8, and then the step as a float16.
One more byte ends the post. Its odd length is what tells it from plain float16 vectors.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emoglot.pipeline.items import Embedding

# Some encoders have a few huge numbers, and a step to suit those would blur all the others. So a
# post is rounded only if its numbers are this many steps from 0 on average.
_MIN_MEAN_STEPS = 5
_MIN_WIDTH = 128  # with fewer numbers, there is little to save and each counts for more
_STEP_BYTES = 2


def rounded(embeddings: Sequence[Embedding]) -> list[Embedding]:
    """Round each post's vectors that lose little by it, so that they are used as they are stored.

    The embeddings are one encoder's.
    """
    if not embeddings or (width := embeddings[0].vectors.shape[1]) < _MIN_WIDTH or width % 2:
        return list(embeddings)
    vectors = np.concatenate([own.vectors for own in embeddings], dtype=np.float32)
    sizes = np.abs(vectors)
    smallest = np.finfo(np.float16).smallest_normal
    step = (sizes.max(axis=1, keepdims=True) / 127).clip(smallest).astype(np.float16)
    fine = (sizes.mean(axis=1) >= _MIN_MEAN_STEPS * step[:, 0]).tolist()
    rows = np.hstack([np.rint(vectors / step).astype(np.int8), step.view(np.int8)])
    restored = _restore(rows)

    results, start = [], 0
    for own in embeddings:
        windows = slice(start, start := start + len(own.vectors))
        if all(fine[windows]):
            own = own._replace(vectors=restored[windows], packed=rows[windows].tobytes() + b"\0")
        results.append(own)
    return results


def pack(embedding: Embedding) -> bytes:
    return embedding.packed or embedding.vectors.tobytes()


def unpack(stored: bytes, windows: int) -> NDArray[np.float16 | np.float32]:
    if len(stored) % 2:
        return _restore(np.frombuffer(stored, np.int8, len(stored) - 1).reshape(windows, -1))
    return np.frombuffer(stored, np.float16).reshape(windows, -1)


def _restore(rows: NDArray[np.int8]) -> NDArray[np.float32]:
    vectors = rows[:, :-_STEP_BYTES].astype(np.float32)
    vectors *= rows[:, -_STEP_BYTES:].view(np.float16).astype(np.float32)
    return vectors
