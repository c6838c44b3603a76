"""An encoder under CTranslate2: int8 on a CPU, one single-threaded replica a core."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from emoglot.embed.tokenizer import Ids
from emoglot.pipeline.batches import by_length, in_input_order, padded

# Small enough for a batch's states to stay in a core's cache.
BUDGET_TOKENS = 384
_PAD_STEP = 4
INT8_FOLDER = "int8"  # of a converted encoder's folder

Floats = NDArray[np.float32]

# From one window's states (tokens, width), without padding.
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda states: states[0],
    "last_token": lambda states: states[-1],
    "mean": lambda states: states.mean(0),
    "mean_max": lambda states: np.concatenate((states.mean(0), states.max(0))),
}


class CT2Encoder:
    precision = "cpu int8"

    def __init__(self, folder: Path, pooling: str, max_tokens: int, cores: int) -> None:
        ctranslate2.set_log_level(logging.ERROR)
        self._encoder = ctranslate2.Encoder(
            str(folder), compute_type="int8", inter_threads=cores, intra_threads=1
        )
        self._pooling, self._max_tokens = pooling, max_tokens
        # A second caller for each replica has the next batch queued while the first one pools.
        self._callers = 2 * cores

    def __call__(self, windows: Sequence[Ids]) -> Floats:
        """Return one vector a window, in input order. No vector depends on the other windows."""
        # Padding changes how attention rounds, and int8 magnifies that. So a window's padding
        # follows from its own length alone, and only equals share a batch.
        widths = [min(len(w) + -len(w) % _PAD_STEP, self._max_tokens) for w in windows]
        batches = by_length(widths, BUDGET_TOKENS, pad=False)

        def forward(batch: list[int]) -> Floats:
            return self._forward([windows[index] for index in batch], widths[batch[0]])

        with ThreadPoolExecutor(self._callers) as callers:
            return in_input_order(np.concatenate(list(callers.map(forward, batches))), batches)

    def _forward(self, rows: list[Ids], width: int) -> Floats:
        arrays = padded(rows, width), np.array([len(row) for row in rows], np.int32)
        output = self._encoder.forward_batch(*map(ctranslate2.StorageView.from_array, arrays))
        if self._pooling == "pooler":
            return np.array(output.pooler_output)
        pool = _POOLINGS[self._pooling]
        states = np.asarray(output.last_hidden_state)  # (batch, tokens, width)
        return np.stack([pool(state[: len(row)]) for state, row in zip(states, rows, strict=True)])
