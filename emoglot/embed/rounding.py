"""Vectors in 6 bits a number, as they are the largest thing that is stored of a post.

A window is stored as its numbers in whole steps from -31 to 31, and then the step as a float16.
Each byte has a number in its high six bits. The low two bits hold the last quarter of the numbers.
One more byte ends the post. Its odd length is what tells it from plain float16 vectors.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emoglot.pipeline.items import Embedding

# Some encoders have a few huge numbers, and a step to suit those would blur all the others. So a
# post is rounded only if its numbers are this many steps from 0 on average.
_MIN_MEAN_STEPS = 3
_MIN_WIDTH = 128  # with fewer numbers, there is little to save and each counts for more
_MAX_STEPS, _STEP_BYTES = 31, 2


def rounded(embeddings: Sequence[Embedding]) -> list[Embedding]:
    """Round each post's vectors that lose little by it, so that they are used as they are stored.

    The embeddings are one encoder's.
    """
    if not embeddings or (width := embeddings[0].vectors.shape[1]) < _MIN_WIDTH or width % 8:
        return list(embeddings)
    vectors = np.concatenate([own.vectors for own in embeddings], dtype=np.float32)
    sizes = np.abs(vectors)
    smallest = np.finfo(np.float16).smallest_normal
    step = (sizes.max(axis=1, keepdims=True) / _MAX_STEPS).clip(smallest).astype(np.float16)
    fine = (sizes.mean(axis=1) >= _MIN_MEAN_STEPS * step[:, 0]).tolist()
    steps = np.rint(vectors / step.astype(np.float32)).astype(np.int8)
    high, low = np.hsplit(steps, [width * 3 // 4])
    rows = np.hstack([high << 2 | np.hstack([low >> 4, low >> 2, low]) & 3, step.view(np.int8)])
    restored = steps * step.astype(np.float32)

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
    if len(stored) % 2 == 0:
        return np.frombuffer(stored, np.float16).reshape(windows, -1)
    rows = np.frombuffer(stored, np.int8, len(stored) - 1).reshape(windows, -1)
    numbers = rows[:, :-_STEP_BYTES]
    pairs = (numbers & 3).reshape(windows, 3, -1)
    # The last quarter is put together in the high six bits too, where its sign is a byte's.
    last = pairs[:, 0] << 6 | pairs[:, 1] << 4 | pairs[:, 2] << 2
    vectors: NDArray[np.float32] = (np.concatenate([numbers, last], axis=1) >> 2).astype(np.float32)
    vectors *= rows[:, -_STEP_BYTES:].view(np.float16).astype(np.float32)
    return vectors
