"""A translator under CTranslate2: int8 on a CPU, one single-threaded replica a core."""

import logging
from collections.abc import Sequence
from pathlib import Path

import ctranslate2

from emoglot.models.batches import by_length
from emoglot.models.translation.engine import Request, Search

# Each step of decoding reads all the decoder's weights, so large batches pay.
BUDGET_TOKENS = 2048


class CT2Engine:
    def __init__(self, folder: Path, cores: int) -> None:
        ctranslate2.set_log_level(logging.ERROR)
        self._translator = ctranslate2.Translator(
            str(folder),
            compute_type="int8",
            inter_threads=cores,
            intra_threads=1,
            max_queued_batches=-1,
        )
        self._cores = cores

    def __call__(self, requests: Sequence[Request], search: Search) -> list[list[int]]:
        lengths = [len(request.source) for request in requests]
        budget = BUDGET_TOKENS // search.beams
        if self._cores > 1:  # a small call is still shared among them
            budget = min(budget, sum(lengths) * 5 // (4 * self._cores))
        pending: dict[int, ctranslate2.AsyncTranslationResult] = {}
        for batch in by_length(lengths, budget):
            rows = [requests[index] for index in batch]
            results = self._translator.translate_batch(
                [list(map(str, row.source)) for row in rows],
                [list(map(str, row.start)) for row in rows] if rows[0].start else None,
                asynchronous=True,
                beam_size=search.beams,
                repetition_penalty=search.repetition_penalty,
                no_repeat_ngram_size=search.no_repeat_ngram_size,
                max_decoding_length=max(len(row.start) + row.max_new_tokens for row in rows),
                min_decoding_length=0,
                max_input_length=0,
                disable_unk=True,
                return_end_token=True,
            )
            pending.update(zip(batch, results, strict=True))
        return [
            list(map(int, pending[index].result().hypotheses[0][len(request.start) :]))
            for index, request in enumerate(requests)
        ]
