"""An encoder under torch: half precision on a GPU, float32 on a CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from emoglot.embed.tokenizer import Frame, Ids
from emoglot.errors import ModelError
from emoglot.hub.architectures import FAMILIES
from emoglot.hub.checkpoints import precision_of
from emoglot.pipeline.batches import by_length, in_input_order, padded

CPU_BUDGET_TOKENS = 1024
GPU_BUDGET_TOKENS = 32_768


class TorchEncoder:
    def __init__(self, model: Any, frame: Frame, pooling: str, device: str) -> None:
        on_cpu = device == "cpu"
        self.model = model.to(device, torch.float32 if on_cpu else torch.float16)
        self.budget_tokens = CPU_BUDGET_TOKENS if on_cpu else GPU_BUDGET_TOKENS
        self._frame, self._pooling, self._device = frame, pooling, device
        # Other architectures differ in which side they pad and in whether a mask hides it all.
        self._pad = model.config.model_type in FAMILIES
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = -1  # decoders refuse a batch without one

    @property
    def precision(self) -> str:
        return precision_of(self.model)

    def __call__(self, windows: Sequence[Ids]) -> NDArray[np.float32]:
        """Return one vector a window, in input order."""
        while True:
            try:
                vectors = self._run(windows)
            except torch.OutOfMemoryError:
                if self.budget_tokens <= min(map(len, windows)):
                    raise ModelError(
                        f"{self._device} has too little free memory for this model and one post. "
                        "Free some, or use another device."
                    ) from None
                self.budget_tokens = min(self.budget_tokens, sum(map(len, windows))) // 2
                continue
            except torch.AcceleratorError as error:  # every later call fails too: no post's fault
                raise ModelError(f"The device {self._device} has failed: {error}") from error
            if self.model.dtype == torch.float32 or np.isfinite(vectors).all():
                return vectors
            self.model.float()  # some models' states overflow half precision

    @torch.inference_mode()
    def _run(self, windows: Sequence[Ids]) -> NDArray[np.float32]:
        batches = by_length([len(w) for w in windows], self.budget_tokens, pad=self._pad)
        # One copy back at the end, so that a GPU works while the next batch is made up.
        pooled = torch.cat([self._forward([windows[i] for i in batch]) for batch in batches])
        return in_input_order(pooled.cpu().numpy(), batches)

    def _forward(self, rows: list[Ids]) -> torch.Tensor:
        def send(values: Any) -> torch.Tensor:
            return torch.as_tensor(values).to(self._device).long()

        pad_id = max(self.model.config.pad_token_id, 0)
        ids = send(padded(rows, max(map(len, rows)), pad_id))  # (batch, tokens)
        lengths = send([len(row) for row in rows])
        real = torch.arange(ids.shape[1], device=self._device) < lengths[:, None]
        inputs = {"input_ids": ids, "attention_mask": real.long()}
        before, after, types = self._frame
        if types and any(types):
            repeats = (
                [1] * len(before) + [ids.shape[1] - len(before) - len(after)] + [1] * len(after)
            )
            inputs["token_type_ids"] = send(np.repeat(types, repeats)).expand_as(ids)
        pooled: torch.Tensor = self._pool(self.model(**inputs), real, lengths)
        return pooled.float()

    def _pool(self, output: Any, real: torch.Tensor, lengths: torch.Tensor) -> Any:
        if self._pooling == "logits":
            return output.logits
        if self._pooling == "pooler":
            return output.pooler_output
        states = output.last_hidden_state  # (batch, tokens, width)
        if self._pooling == "cls":
            return states[:, 0].clone()  # a view would keep every token's state alive
        if self._pooling == "last_token":
            return states[torch.arange(len(states), device=self._device), lengths - 1]
        padding = ~real[:, :, None]
        mean = states.masked_fill(padding, 0).sum(1, dtype=torch.float32) / lengths[:, None]
        if self._pooling == "mean":
            return mean
        return torch.cat([mean, states.masked_fill(padding, -torch.inf).amax(1).float()], dim=1)
