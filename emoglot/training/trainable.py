"""An encoder under training. It reads and pools a text exactly as the embed stage does."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from emoglot.embed.engines.torch_encoder import GPU_BUDGET_TOKENS, TorchEncoder
from emoglot.embed.tokenizer import Ids
from emoglot.errors import ModelError
from emoglot.hub.checkpoints import blocks_of, load_model, load_tokenizer
from emoglot.hub.devices import pick_device
from emoglot.hub.download import fetch, pin
from emoglot.pipeline import batches
from emoglot.pipeline.definition import EncoderSpec, Pooling, hash_files
from emoglot.text.preprocessing import preprocess
from emoglot.training.loop import progress

_EMBED_CHUNK = 256


class TrainableEncoder(TorchEncoder):
    """Holds a hub model or a folder's, in float32 and frozen until a recipe unfreezes it."""

    def __init__(
        self,
        name: str | Path,
        pooling: Pooling,
        max_tokens: int,
        preprocessing: str,
        device: str,
        prefix: str = "encoder",
    ) -> None:
        reference, self.files = pin(name, prefix)
        self.spec = EncoderSpec(reference, pooling, max_tokens, preprocessing)
        self.folder = fetch(reference, self.files)
        self.tokenizer = load_tokenizer(self.folder)
        model = load_model(self.folder, pooler=pooling == "pooler")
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
        before, after = (np.array(ids, np.int32) for ids in self.tokenizer.frame[:2])
        room = (max_tokens or self.spec.max_tokens) - len(before) - len(after)
        rows = self.tokenizer([preprocess(text, self.spec.preprocessing) for text in texts])
        return [np.concatenate((before, row[:room], after)) for row in rows]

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
