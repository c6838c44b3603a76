"""An encoder under training. It reads and pools a text exactly as the embed stage does."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
lazy import peft

from emoglot.embed.engines.torch_encoder import GPU_BUDGET_TOKENS, TorchEncoder
from emoglot.embed.tokenizer import Ids, load_tokenizer
from emoglot.errors import ModelError
from emoglot.hub.checkpoints import KEPT_BLOCKS, blocks_of, keep_blocks, load_model
from emoglot.hub.devices import pick_device
from emoglot.hub.download import fetch, pin
from emoglot.pipeline import batches
from emoglot.pipeline.definition import EncoderSpec, Pooling, hash_files
from emoglot.text.preprocessing import preprocess
from emoglot.training.trainer import progress

_EMBED_CHUNK = 256
_ADAPTER_SCALE = 2


class TrainableEncoder(TorchEncoder):
    """Holds a hub model or a folder's, in float32 and frozen until a recipe unfreezes it.

    `adapter` is an earlier run's, to go on from.
    """

    def __init__(
        self,
        name: str | Path,
        pooling: Pooling,
        max_tokens: int,
        preprocessing: str,
        device: str,
        prefix: str = "encoder",
        adapter: Path | None = None,
    ) -> None:
        self._earlier = load_file(adapter) if adapter else {}
        reference, self.files = pin(name, prefix)
        self.spec = EncoderSpec(reference, pooling, max_tokens, preprocessing)
        self.folder = fetch(reference, self.files)
        self.tokenizer = load_tokenizer(self.folder)
        model = load_model(self.folder, pooler=pooling == "pooler", adapter=adapter)
        super().__init__(model, self.tokenizer.frame, pooling, "cpu")
        self.device = self._device = pick_device(device)
        model.to(self.device)
        if self.device != "cpu":
            self.budget_tokens = GPU_BUDGET_TOKENS
        try:
            self.width = self(self.tokenise(["a " * max_tokens])).shape[1]
        except (IndexError, RuntimeError) as error:
            raise ModelError(
                f"{name} cannot read {max_tokens} tokens ({error}). Lower --max-tokens."
            ) from error

    def identity(self) -> object:
        """Return a JSON value that changes when the pretrained model does."""
        return self.spec.model.identity(hash_files(self.files))

    def tokenise(self, texts: Sequence[str], max_tokens: int | None = None) -> list[Ids]:
        """Return each text's opening tokens, framed by the special ones."""
        room = self.tokenizer.capacity(max_tokens or self.spec.max_tokens)
        rows = self.tokenizer([preprocess(text, self.spec.preprocessing) for text in texts])
        return [self.tokenizer.framed(row[:room]) for row in rows]

    def forward(self, rows: Sequence[Ids]) -> Tensor:
        """Return one vector a row, in order, with gradients."""
        groups = batches.by_length([len(row) for row in rows], self.budget_tokens, pad=self._pad)
        vectors = torch.cat([self._forward([rows[index] for index in group]) for group in groups])
        return vectors[torch.from_numpy(np.concatenate(groups).argsort())]

    def embed(self, rows: Sequence[Ids]) -> Tensor:
        """Return one vector a row, in order, without gradients."""
        order = np.argsort([len(row) for row in rows], kind="stable")
        vectors = np.empty((len(rows), self.width), np.float32)
        for start in progress(range(0, len(rows), _EMBED_CHUNK), "embedding"):
            chunk = order[start : start + _EMBED_CHUNK]
            vectors[chunk] = self([rows[index] for index in chunk.tolist()])
        return torch.from_numpy(vectors).to(self.device)

    def blocks(self) -> nn.ModuleList:
        return blocks_of(self.model)

    def keep_lowest(self, count: int) -> None:
        """Drop all but the lowest blocks. An earlier run's encoder keeps the shape that it had."""
        if not self._earlier:
            kept = range(min(count, len(self.blocks())))
            keep_blocks(self.model, kept)
            self._earlier[KEPT_BLOCKS] = torch.tensor(kept)

    def adapt(self, frozen: int, rank: int) -> None:
        """Give all but the lowest `frozen` blocks low-rank adapters (LoRA)."""
        if _has_bfloat16(self.device):
            self.model.to(torch.bfloat16)
        if self.device == "cpu":  # where the fused attention's backward pass is the slower
            self.model.set_attn_implementation("eager")
        adapted = set(self.blocks()[frozen:].modules())
        layers = self.model.named_modules()
        names = [name for name, own in layers if own in adapted and isinstance(own, nn.Linear)]
        config = peft.LoraConfig(r=rank, lora_alpha=_ADAPTER_SCALE * rank, target_modules=names)
        peft.inject_adapter_in_model(config, self.model)
        for name in names:
            layer = self.model.get_submodule(name)
            for matrix in layer.lora_A, layer.lora_B:
                matrix.float()  # small updates would be lost in bfloat16
            layer.cast_input_dtype_enabled = False

    def _forward(self, rows: list[Ids]) -> Tensor:
        halved = self.model.get_input_embeddings().weight.dtype == torch.bfloat16
        with torch.autocast(torch.device(self.device).type, torch.bfloat16, enabled=halved):
            return super()._forward(rows)

    def changes(self) -> dict[str, Tensor]:
        """Return what training changed, as `hub.checkpoints.load_model` merges it."""
        tensors = dict(self._earlier)
        for name, weight in self.model.named_parameters():
            if weight.requires_grad and ".lora_" not in name:
                tensors[name] = weight.detach().cpu()
        for name, layer in self.model.named_modules():
            if not hasattr(layer, "lora_A"):
                continue
            down = layer.lora_A.default.weight.detach().cpu()
            up = _ADAPTER_SCALE * layer.lora_B.default.weight.detach().cpu()
            if (whole := f"{name}.weight") in tensors:
                tensors[whole] = (tensors[whole] + up @ down).half()
                continue
            # The sum of two low-rank updates is their matrices side by side.
            for part, matrix, side in (f"{name}.down", down, 0), (f"{name}.up", up, 1):
                both = [tensors[part], matrix] if part in tensors else [matrix]
                tensors[part] = torch.cat(both, side).half()
        return tensors


def _has_bfloat16(device: str) -> bool:
    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device != "mps" and torch.cuda.is_bf16_supported(including_emulation=False)
