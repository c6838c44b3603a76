"""Low-rank adapters (LoRA), saved in the form that the inference encoder merges."""

import torch
from torch import Tensor, nn

SCALE = 2.0


class Adapted(nn.Module):
    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        bound = base.in_features**-0.5
        self.down = nn.Parameter(torch.empty(rank, base.in_features).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        # Adding in place spares two passes over the widest tensors of the model.
        outputs: Tensor = self.base(rows).addmm_(rows @ self.down.T, self.up.T, alpha=SCALE)
        return outputs.view(*inputs.shape[:-1], -1)

    @property
    def weight(self) -> Tensor:
        return self.base.weight + SCALE * self.up @ self.down

    @property
    def bias(self) -> Tensor:
        return self.base.bias


def adapt(blocks: nn.Module, rank: int) -> None:
    """Give every linear layer in `blocks` that has no adapter one that starts as no change."""
    for name, module in list(blocks.named_modules()):
        if isinstance(module, nn.Linear) and not name.endswith(".base"):
            blocks.set_submodule(name, Adapted(module, rank).to(module.weight.device))


def tuned_tensors(model: nn.Module) -> dict[str, Tensor]:
    """Return what training changed: adapters, with their scale folded in, and whole tensors."""
    return {
        name: (weight.detach() * (SCALE if name.endswith(".up") else 1)).cpu()
        for name, weight in model.named_parameters()
        if weight.requires_grad
    }
