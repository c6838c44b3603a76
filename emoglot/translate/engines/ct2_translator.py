"""A translator under CTranslate2: int8 on a CPU, one single-threaded replica a core."""

import itertools
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2

from emoglot.translate.engines.requests import Request, Search

# Each step of decoding reads all the decoder's weights, which favours large batches. But whenever
# a sentence ends, the states of the rest of its batch are copied, so larger ones only take memory.
BUDGET_TOKENS = 3072
_PAD_STEP = 32


class CT2Translator:
    precision = "cpu int8"

    def __init__(self, folder: Path, max_positions: int, cores: int) -> None:
        ctranslate2.set_log_level(logging.ERROR)
        self._translator = ctranslate2.Translator(
            str(folder),
            compute_type="int8",
            inter_threads=cores,
            intra_threads=1,
            max_queued_batches=-1,
        )
        self._max_positions, self._cores = max_positions, cores

    def __call__(self, requests: Sequence[Request], search: Search) -> list[list[int]]:
        """No output depends on the other requests."""

        # Padding changes how attention rounds, and in int8 that rewords about one post in twelve.
        # So a sentence's padding follows from its own length alone.
        def width(index: int) -> int:
            length = len(requests[index].source)
            return min(length + -length % _PAD_STEP, self._max_positions)

        order = sorted(range(len(requests)), key=lambda i: len(requests[i].source), reverse=True)
        share = math.ceil(len(requests) / self._cores)  # a small call still fills every core
        pending: dict[int, Any] = {}
        for tokens, members in itertools.groupby(order, width):
            group = list(members)
            room = max(1, min(share, BUDGET_TOKENS // (tokens * search.beams)))
            size = math.ceil(len(group) / math.ceil(len(group) / room))
            for start in range(0, len(group), size):
                batch = group[start : start + size]
                results = self._submit([requests[index] for index in batch], tokens, search)
                pending.update(zip(batch, results, strict=False))
        return [
            list(map(int, pending[index].result().hypotheses[0][len(request.start) :]))
            for index, request in enumerate(requests)
        ]

    def _submit(self, rows: list[Request], width: int, search: Search) -> Any:
        # CTranslate2 pads to a batch's longest row, so one more row is added to set the width.
        source, start, _ = rows[-1]
        rows = [*rows, Request(source + source[-1:] * (width - len(source)), start, 0)]
        limits = [len(row.start) + row.max_new_tokens for row in rows]

        def at_limit(token: Any) -> bool:
            return bool(token.step + 1 >= limits[token.batch_id])

        return self._translator.translate_batch(
            [list(map(str, row.source)) for row in rows],
            [list(map(str, row.start)) for row in rows] if start else None,
            asynchronous=True,
            beam_size=search.beams,
            repetition_penalty=search.repetition_penalty,
            no_repeat_ngram_size=search.no_repeat_ngram_size,
            max_decoding_length=max(limits),
            min_decoding_length=0,
            max_input_length=0,
            disable_unk=True,
            return_end_token=True,
            callback=at_limit if search.beams == 1 else None,  # beam search takes none
        )
