"""Loading Hugging Face checkpoints, refusing remote code, pickled objects and missing weights."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import transformers
lazy import torch  # the API's image has none, and reads only tokenizers
lazy from safetensors.torch import load_file

from emoglot.errors import ModelError

KEPT_BLOCKS = "blocks"


def load_hub_tokenizer(folder: Path) -> Any:
    _quieten()
    source = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    # With its files missing, transformers makes a tokenizer that reads every word as unknown.
    if len(source) <= len(source.added_tokens_decoder) + 1:
        raise ModelError(f"{folder} has no tokenizer. Save the model's tokenizer beside it.")
    return source


def load_model(
    folder: Path, *, classifier: bool = False, pooler: bool = False, adapter: Path | None = None
) -> Any:
    """Load the body, or the whole sequence classifier, in float32 with the adapter merged in."""
    kind = transformers.AutoModelForSequenceClassification if classifier else transformers.AutoModel
    model = load_checkpoint(
        kind, folder, torch.float32, *([] if pooler or classifier else ["pooler."])
    )
    if adapter is not None:
        with torch.no_grad():
            _merge(model, load_file(adapter))
    return model.eval().requires_grad_(False)


def load_checkpoint(kind: Any, folder: Path, dtype: torch.dtype, *optional: str) -> Any:
    """Load one of transformers' auto classes. Only weights named with `optional` may be missing."""
    _quieten()
    model, report = kind.from_pretrained(
        folder,
        dtype=dtype,
        trust_remote_code=False,
        weights_only=True,
        attn_implementation=None,  # config.json could otherwise name a kernel on the hub
        output_loading_info=True,
    )
    # transformers fills a missing layer with random numbers, which would give plausible scores.
    missing = sorted(k for k in report["missing_keys"] if not any(part in k for part in optional))
    if missing:
        raise ModelError(
            f"{folder} has no weights for {', '.join(missing[:3])}. "
            f"Name a checkpoint of a trained {type(model).__name__}."
        )
    return model


def precision_of(model: Any) -> str:
    return f"{model.device.type} {str(model.dtype).removeprefix('torch.')}"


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
            if isinstance(layer := model.get_submodule(module), torch.nn.Linear):
                layer.out_features, layer.in_features = layer.weight.shape


def _quieten() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
