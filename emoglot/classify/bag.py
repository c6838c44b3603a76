"""A linear model over one language's character n-grams. It reads what the encoder cannot."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

Indices = NDArray[np.int64]

_LENGTHS = range(2, 6)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def hash_ngrams(texts: Sequence[str]) -> tuple[NDArray[np.uint32], Indices]:
    """Return the hash and the text's index of each text's distinct n-grams, sorted by hash."""
    texts = [f"{text}▁" for text in texts]  # SentencePiece's sign for a space ends the last word
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    owners = np.arange(len(texts), dtype=np.uint64).repeat([len(text) for text in texts])
    hashes = characters * _MIXER
    pairs = []
    for length in _LENGTHS:
        hashes = (hashes[:-1] ^ (hashes[:-1] >> 29) ^ characters[length - 1 :]) * _MIXER
        starts = owners[: len(hashes)]
        pairs.append((hashes >> 32 << 32 | starts)[starts == owners[length - 1 :]])
    ordered = np.sort(np.concatenate(pairs))
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    return (distinct >> 32).astype(np.uint32), (distinct & 0xFFFFFFFF).astype(np.int64)


def tf_idf(
    texts: Sequence[str], hashes: NDArray[np.uint32], idf: NDArray[np.uint8]
) -> tuple[NDArray[np.float64], Indices, Indices]:
    """Return the values, rows and columns of a sparse matrix with a row of length 1 a text."""
    found, rows = hash_ngrams(texts)
    columns = hashes.searchsorted(found).clip(max=len(hashes) - 1)
    known = hashes[columns] == found
    rows, columns = rows[known], columns[known]
    values = idf[columns].astype(float)
    return values / np.sqrt(np.bincount(rows, values**2))[rows], rows, columns


class Bag(NamedTuple):
    hashes: NDArray[np.uint32]  # (n-grams,), sorted
    idf: NDArray[np.uint8]  # (n-grams,)
    weight: NDArray[np.int8]  # (labels, n-grams)
    scale: NDArray[np.float32]  # (labels,)
    bias: NDArray[np.float32]  # (labels,)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return the logits, (texts, labels)."""
        values, rows, columns = tf_idf(texts, self.hashes, self.idf)
        sums = [np.bincount(rows, values * weight[columns], len(texts)) for weight in self.weight]
        return np.asarray(np.stack(sums, axis=1) * self.scale + self.bias, np.float32)


def save_bags(path: Path, bags: Mapping[str, Bag]) -> None:
    tensors = {
        f"{language}.{field}": np.ascontiguousarray(tensor)
        for language, bag in bags.items()
        for field, tensor in bag._asdict().items()
    }
    path.write_bytes(save(tensors))


def load_bags(path: Path, languages: Iterable[str]) -> dict[str, Bag]:
    """Return the bags of those languages that have one."""
    with safe_open(path, "numpy") as file:
        stored = set(file.keys())
        return {
            language: Bag._make(file.get_tensor(f"{language}.{field}") for field in Bag._fields)
            for language in languages
            if f"{language}.hashes" in stored
        }
