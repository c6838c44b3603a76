"""A translator under torch: half precision on a GPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from emoglot.errors import ModelError
from emoglot.hub.checkpoints import load_checkpoint, precision_of
from emoglot.pipeline.batches import by_length
from emoglot.translate.engines.requests import Request, Search

BUDGET_TOKENS = 16_384


def load_seq2seq(folder: Path, dtype: torch.dtype) -> Any:
    """Load a checkpoint without its own habits of generation, such as beams or a forced end."""
    # Marian's positions are computed, not stored.
    model = load_checkpoint(transformers.AutoModelForSeq2SeqLM, folder, dtype, "embed_positions")
    config, start = model.config, model.generation_config.decoder_start_token_id
    model.generation_config = transformers.GenerationConfig(
        decoder_start_token_id=config.pad_token_id if start is None else start,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
        suppress_tokens=[config.pad_token_id],
    )
    return model.requires_grad_(False)


def best_dtype(folder: Path, device: str) -> torch.dtype:
    if device == "cpu":
        return torch.float32
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if config.model_type not in ("t5", "mt5"):
        return torch.float16
    # T5's states overflow float16.
    native = device != "mps" and torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.bfloat16 if native else torch.float32


class TorchTranslator:
    def __init__(self, folder: Path, device: str) -> None:
        self.model = load_seq2seq(folder, best_dtype(folder, device)).to(device)
        self.budget_tokens = BUDGET_TOKENS

    @property
    def precision(self) -> str:
        return precision_of(self.model)

    def __call__(self, requests: Sequence[Request], search: Search) -> list[list[int]]:
        lengths = [len(request.source) for request in requests]
        outputs: dict[int, list[int]] = {}
        while left := [index for index in range(len(requests)) if index not in outputs]:
            try:
                for group in by_length(
                    [lengths[i] for i in left], self.budget_tokens // search.beams
                ):
                    batch = [left[position] for position in group]
                    rows = self._generate([requests[index] for index in batch], search)
                    outputs.update(zip(batch, rows, strict=True))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise ModelError(
                        f"{self.model.device} has too little free memory for this translator and "
                        "one sentence. Free some, or use another device."
                    ) from None
                self.budget_tokens = len(batch) * lengths[batch[0]] * search.beams // 2
        return [outputs[index] for index in range(len(requests))]

    @torch.inference_mode()
    def _generate(self, rows: list[Request], search: Search) -> list[list[int]]:
        tokens, device = self.model.generation_config, self.model.device
        sources = [torch.tensor(row.source) for row in rows]
        ids = pad_sequence(sources, batch_first=True, padding_value=tokens.pad_token_id).to(device)
        starts = torch.tensor([(tokens.decoder_start_token_id, *row.start) for row in rows])
        generated = self.model.generate(
            input_ids=ids,
            attention_mask=(ids != tokens.pad_token_id).long(),
            decoder_input_ids=starts.to(device),
            num_beams=search.beams,
            repetition_penalty=search.repetition_penalty,
            no_repeat_ngram_size=search.no_repeat_ngram_size,
            max_new_tokens=max(row.max_new_tokens for row in rows),
        )
        end = tokens.eos_token_id
        new = generated[:, starts.shape[1] :].tolist()
        return [row[: row.index(end) + 1] if end in row else row for row in new]
