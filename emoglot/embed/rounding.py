"""Vectors in 6 bits a number, as they are the largest thing that is stored of a post.

A window is stored as its numbers in whole steps from -31 to 31, and then the step as a float16.
Each byte has a number in its high six bits. The low two bits hold the last quarter of the numbers.
One more byte ends the post. Its odd length is what tells it from plain float16 vectors.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from emoglot.pipeline.items import Embedding

# Some encoders have a few huge numbers, and a step to suit those would blur all the others. So a
# post is rounded only if its numbers are this many steps from 0 on average.
_MIN_MEAN_STEPS = 3
_MIN_WIDTH = 128  # with fewer numbers, there is little to save and each counts for more
_MAX_STEPS, _STEP_BYTES = 31, 2
_BATCH_POSTS = 128  # few enough for their vectors to stay in a core's cache

type Stored = tuple[bytes, int]  # what `pack` gave, and the post's number of windows


def rounded(embeddings: Sequence[Embedding]) -> list[Embedding]:
    """Round each post's vectors that lose little by it, so that they are used as they are stored.

    The embeddings are one encoder's.
    """
    if not embeddings or (width := embeddings[0].vectors.shape[1]) < _MIN_WIDTH or width % 8:
        return list(embeddings)
    batches = itertools.batched(embeddings, _BATCH_POSTS, strict=False)
    return [own for batch in batches for own in _round(batch)]


def _round(embeddings: Sequence[Embedding]) -> Iterator[Embedding]:
    vectors = np.concatenate([own.vectors for own in embeddings], dtype=np.float32)
    sizes = np.abs(vectors)
    smallest = np.finfo(np.float16).smallest_normal
    step = (sizes.max(axis=1, keepdims=True) / _MAX_STEPS).clip(smallest).astype(np.float16)
    fine = (sizes.mean(axis=1) >= _MIN_MEAN_STEPS * step[:, 0]).tolist()
    steps = np.rint(vectors / step.astype(np.float32)).astype(np.int8)
    high, low = np.hsplit(steps, [steps.shape[1] * 3 // 4])
    rows = np.hstack([high << 2 | np.hstack([low >> 4, low >> 2, low]) & 3, step.view(np.int8)])
    restored, end = _restore(rows), 0
    for own in embeddings:
        windows = slice(end, end := end + len(own.vectors))
        if all(fine[windows]):
            own = own._replace(vectors=restored[windows], packed=rows[windows].tobytes() + b"\0")
        yield own


def pack(embedding: Embedding) -> bytes:
    return embedding.packed or embedding.vectors.tobytes()


def unpack(posts: Sequence[Stored]) -> Iterator[NDArray[np.float16 | np.float32]]:
    """Yield each post's vectors. Neighbours of one kind and width are read together."""

    def shape(post: Stored) -> tuple[int, int]:
        is_rounded = len(post[0]) % 2
        return is_rounded, (len(post[0]) - is_rounded) // post[1]

    for (is_rounded, window_bytes), alike in itertools.groupby(posts, shape):
        for batch in itertools.batched(alike, _BATCH_POSTS, strict=False):
            joined = b"".join([stored[: windows * window_bytes] for stored, windows in batch])
            rows = np.frombuffer(joined, np.int8).reshape(-1, window_bytes)
            vectors, end = _restore(rows) if is_rounded else rows.view(np.float16), 0
            for _, windows in batch:
                yield vectors[end : (end := end + windows)]


def _restore(rows: NDArray[np.int8]) -> NDArray[np.float32]:
    numbers = rows[:, :-_STEP_BYTES]
    first, second, third = np.hsplit(numbers & 3, 3)
    # The last quarter is put together in the high six bits too, where its sign is a byte's.
    steps = np.hstack([numbers, first << 6 | second << 4 | third << 2]) >> 2
    return np.asarray(steps * rows[:, -_STEP_BYTES:].view(np.float16).astype(np.float32))
