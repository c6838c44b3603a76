"""Batches of like length, so that little time goes to padding."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray


def by_length(lengths: Sequence[int], budget_tokens: int, *, pad: bool = True) -> list[list[int]]:
    """Group indices, longest first, so that no padded batch of several exceeds the budget.

    Without `pad`, the members of a batch all have the same length.
    """
    batches: list[list[int]] = []
    room = longest = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if room <= 0 or not (pad or lengths[index] == longest):
            longest = lengths[index]
            room = budget_tokens // max(longest, 1)
            batches.append([])
        batches[-1].append(index)
        room -= 1
    return batches


def padded(rows: Sequence[NDArray[np.int32]], width: int, pad_id: int = 0) -> NDArray[np.int32]:
    ids = np.full((len(rows), width), pad_id, np.int32)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    return ids


def in_input_order(rows: NDArray[np.float32], batches: list[list[int]]) -> NDArray[np.float32]:
    """Undo `by_length`, given one row for each member of each batch in turn."""
    return rows[np.argsort(np.concatenate(batches))]


def by_size(sizes: Sequence[int], limit: int) -> Iterator[slice]:
    """Cut a sequence, in order, into runs that end once their sizes reach `limit`."""
    start = total = 0
    for end, size in enumerate(sizes, 1):
        total += size
        if total >= limit or end == len(sizes):
            yield slice(start, end)
            start, total = end, 0
