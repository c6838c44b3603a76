"""An encoder under CTranslate2: int8 on a CPU, one single-threaded replica a core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from emoglot.models.batches import by_length
from emoglot.models.tokenizer import Ids

# Small enough for a batch's states to stay in a core's cache.
BUDGET_TOKENS = 256

Floats = NDArray[np.float32]

# From one window's states (tokens, width), without padding.
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda states: states[0],
    "last_token": lambda states: states[-1],
    "mean": lambda states: states.mean(0),
    "mean_max": lambda states: np.concatenate((states.mean(0), states.max(0))),
}


class CT2Engine:
    def __init__(self, folder: Path, pooling: str, cores: int) -> None:
        ctranslate2.set_log_level(40)  # errors only
        self._encoder = ctranslate2.Encoder(
            str(folder), compute_type="int8", inter_threads=cores, intra_threads=1
        )
        self._pooling = pooling
        # A second caller a replica has the next batch queued while the first pools.
        self._callers = 2 * cores

    def __call__(self, windows: Sequence[Ids]) -> Floats:
        """Return one vector a window, in input order."""
        batches = by_length([len(window) for window in windows], BUDGET_TOKENS)
        with ThreadPoolExecutor(self._callers) as callers:
            done = callers.map(lambda batch: self._forward([windows[i] for i in batch]), batches)
            pooled = np.concatenate(list(done))
        vectors = np.empty_like(pooled)
        vectors[np.concatenate(batches)] = pooled
        return vectors

    def _forward(self, rows: list[Ids]) -> Floats:
        output = self._encoder.forward_batch([row.tolist() for row in rows])
        if self._pooling == "pooler":
            return np.array(output.pooler_output)
        pool = _POOLINGS[self._pooling]
        states = np.asarray(output.last_hidden_state)  # (batch, tokens, width)
        return np.stack([pool(state[: len(row)]) for state, row in zip(states, rows, strict=True)])
