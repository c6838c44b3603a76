"""A linear model over a text's character n-grams, for languages that an encoder reads poorly."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

BITS = 20
_LENGTHS = range(2, 6)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def hash_ngrams(texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the text and the bucket of each distinct n-gram, sorted by text."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    hashes = characters * _MIXER
    keys = []
    for length in _LENGTHS:
        hashes = (hashes[:-1] ^ (hashes[:-1] >> 29) ^ characters[length - 1 :]) * _MIXER
        starts = owners[: len(hashes)]
        buckets = (hashes >> (64 - BITS)).astype(np.int64)
        keys.append((starts << BITS | buckets)[starts == owners[length - 1 :]])
    ordered = np.sort(np.concatenate(keys))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    return distinct >> BITS, distinct & (2**BITS - 1)


def spell(tokens: NDArray[np.int32], vocabulary: Sequence[str]) -> str:
    """Return the text that the bag reads. The embed stage stores tokens, not text."""
    return "".join([vocabulary[token] for token in tokens.tolist()]) + "▁"


def tf_idf(
    rows: NDArray[np.int64], buckets: NDArray[np.int64], idf: NDArray[Any]
) -> NDArray[np.float32]:
    """Return each n-gram's value, so that every text's vector has length 1."""
    values = idf[buckets].astype(np.float32)
    norms = np.sqrt(np.bincount(rows, values**2)).clip(1e-6).astype(np.float32)
    return values / norms[rows]


class Bag:
    def __init__(self, tensors: Mapping[str, NDArray[Any]]) -> None:
        self.vocabulary = tensors["bag.vocabulary"].tobytes().decode().split("\n")
        self.idf = tensors["bag.idf"]  # (buckets,)
        self.weight = tensors["bag.weight"]  # (labels, buckets), int8
        self.scale = tensors["bag.scale"]  # (labels,)

    def __call__(self, tokens: Sequence[NDArray[np.int32]]) -> NDArray[np.float32]:
        """Return the logits, without a bias, as (texts, labels)."""
        rows, buckets = hash_ngrams([spell(ids, self.vocabulary) for ids in tokens])
        values = tf_idf(rows, buckets, self.idf)
        sums = [np.bincount(rows, values * weight[buckets], len(tokens)) for weight in self.weight]
        logits: NDArray[np.float32] = (np.stack(sums, axis=1) * self.scale).astype(np.float32)
        return logits
