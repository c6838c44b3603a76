"""Loading Hugging Face checkpoints, refusing remote code, pickled objects and missing weights."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

from emoglot.embed.tokenizer import Tokenizer
from emoglot.errors import ModelError

KEPT_BLOCKS = "blocks"


def load_tokenizer(folder: Path) -> Tokenizer:
    _quieten()
    source = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    # With its files missing, transformers makes a tokenizer that reads every word as unknown.
    if len(source) <= len(source.added_tokens_decoder) + 1:
        raise ModelError(f"{folder} has no tokenizer. Save the model's tokenizer beside it.")
    return Tokenizer.from_transformers(source)


def load_model(
    folder: Path, *, classifier: bool = False, pooler: bool = False, adapter: Path | None = None
) -> Any:
    """Load the body, or the whole sequence classifier, in float32 with the adapter merged in."""
    _quieten()
    kind = transformers.AutoModelForSequenceClassification if classifier else transformers.AutoModel
    model, report = kind.from_pretrained(
        folder,
        dtype=torch.float32,
        trust_remote_code=False,
        weights_only=True,
        attn_implementation=None,  # config.json could otherwise name a kernel on the hub
        output_loading_info=True,
    )
    # transformers fills a missing layer with random numbers, which would give plausible scores.
    missing = sorted(
        key for key in report["missing_keys"] if pooler or not key.startswith("pooler.")
    )
    if missing:
        raise ModelError(
            f"{folder} has no weights for {', '.join(missing[:3])}. "
            f"Name a checkpoint of a trained {type(model).__name__}."
        )
    if adapter is not None:
        _merge(model, load_file(adapter))
    return model.eval().requires_grad_(False)


def blocks_of(model: Any) -> torch.nn.ModuleList:
    """Return the stack of transformer blocks, lowest first."""
    stacks = [module for module in model.modules() if isinstance(module, torch.nn.ModuleList)]
    if not stacks:
        raise ModelError(f"{model.name_or_path} has no stack of blocks.")
    return max(stacks, key=lambda stack: sum(weight.numel() for weight in stack.parameters()))


def keep_blocks(model: Any, kept: Collection[int]) -> None:
    blocks = blocks_of(model)
    for index in reversed(range(len(blocks))):
        if index not in kept:
            del blocks[index]
    model.config.num_hidden_layers = len(blocks)


@torch.no_grad()
def _merge(model: torch.nn.Module, adapter: dict[str, torch.Tensor]) -> None:
    """Add an adapter's low-rank updates to the weights, and copy in its whole tensors.

    A pruned adapter also lists the blocks to keep, and its tensors may be smaller than the model's.
    """
    if pruned := KEPT_BLOCKS in adapter:
        keep_blocks(model, adapter.pop(KEPT_BLOCKS).tolist())
    for name, tensor in adapter.items():
        module, _, part = name.rpartition(".")
        if part == "up":
            change = tensor.float() @ adapter[f"{module}.down"].float()
            model.get_parameter(f"{module}.weight").add_(change)
        elif part != "down":
            weight = model.get_parameter(name)
            weight.data = tensor.float() if pruned else weight.copy_(tensor)


def _quieten() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
