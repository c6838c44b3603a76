"""An encoder on a recent NVIDIA GPU: windows end to end in one row, with no padding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention.varlen import varlen_attn

from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.embed.tokenizer import Frame, Ids
from emoglot.hub.architectures import FAMILIES
from emoglot.pipeline.batches import by_size

_ATTENTION = "emoglot_packed"
# What torch's flash attention needs: Ampere or later, and heads of a width that it has code for.
_LEAST_CAPABILITY, _HEAD_WIDTHS = (8, 0), range(8, 257, 8)


def torch_engine(model: Any, frame: Frame, pooling: str, device: str) -> TorchEncoder:
    """Return the packed engine where the device and the model allow it, or else the padded one."""
    config = model.config
    can_pack = (
        device.startswith("cuda")
        and torch.version.hip is None
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= _LEAST_CAPABILITY
        and config.model_type in FAMILIES
        and not getattr(config, "is_decoder", False)
        and config.hidden_size // config.num_attention_heads in _HEAD_WIDTHS
        and pooling in ("cls", "mean", "mean_max")
        and not any(frame.types or ())
    )
    return (PackedEncoder if can_pack else TorchEncoder)(model, frame, pooling, device)


class PackedEncoder(TorchEncoder):
    @torch.inference_mode()
    def _run(self, windows: Sequence[Ids]) -> NDArray[np.float32]:
        packed = self.model.dtype == torch.float16  # flash attention has no float32
        self.model.config._attn_implementation = _ATTENTION if packed else "sdpa"
        if not packed:
            return super()._run(windows)
        batches = by_size([len(window) for window in windows], self.budget_tokens)
        # Nothing waits for the GPU until this copy, so it works while the next batch is made up.
        return torch.cat([self._forward_packed(windows[own]) for own in batches]).cpu().numpy()

    def _forward_packed(self, rows: Sequence[Ids]) -> Tensor:
        lengths = np.array([len(row) for row in rows])
        bounds = np.r_[0, lengths.cumsum()]
        # RoBERTa's positions start after its padding token's id, and BERT's at 0.
        first = getattr(self.model.embeddings, "padding_idx", -1) + 1
        positions = first + np.arange(bounds[-1]) - bounds[:-1].repeat(lengths)
        offsets = self._send(bounds)
        states: Tensor = self.model(
            input_ids=self._send(np.concatenate(rows))[None],
            position_ids=self._send(positions).long()[None],
            offsets=offsets,
            longest=int(lengths.max()),
        ).last_hidden_state[0]  # (tokens, width)
        if self._pooling == "cls":
            return states[offsets[:-1]].float()
        pooled = [
            torch.segment_reduce(states.float(), kind, offsets=offsets, unsafe=True)
            for kind in self._pooling.split("_")
        ]
        return torch.cat(pooled, dim=1)

    def _send(self, values: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(values.astype(np.int32))
        if self._device == "cpu":
            return tensor
        return tensor.pin_memory().to(self._device, non_blocking=True)


def _attend(
    _: object, query: Tensor, key: Tensor, value: Tensor, *__: object, **given: Any
) -> tuple[Any, None]:
    """Let each token see its own window alone. The inputs are (1, heads, tokens, head width)."""
    offsets, longest = given["offsets"], given["longest"]
    query, key, value = (part[0].transpose(0, 1) for part in (query, key, value))
    return varlen_attn(query, key, value, offsets, offsets, longest, longest), None


transformers.AttentionInterface.register(_ATTENTION, _attend)
