"""Make a smaller copy of a BERT encoder: fewer blocks, and narrower feed-forward layers.

From the lowest block up, the few neurons are chosen that best bring the copy's states back to the
original's, and their outputs are refitted by least squares. So each block repairs those below it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from emoglot.embed.tokenizer import Ids
from emoglot.hub.checkpoints import blocks_of, keep_blocks
from emoglot.pipeline.batches import by_length

_BUDGET_TOKENS = 1024
_RIDGE = 0.01  # of a neuron's mean variance; it also keeps the weights fit for int8


@torch.no_grad()
def prune(model: Any, rows: Sequence[Ids], kept: Sequence[int], neurons: int) -> None:
    """Keep these blocks, with this many neurons each, judged on these tokenised texts."""
    batches = by_length([len(row) for row in rows], _BUDGET_TOKENS, pad=False)
    ids = (torch.from_numpy(np.stack([rows[index] for index in batch])) for batch in batches)
    original = pruned = [model.embeddings(own.long().to(model.device)) for own in ids]
    block: Any
    for index, block in enumerate(blocks_of(model)):
        attended = [block.attention(states)[0] for states in original]
        sums = [states + block.output.dense(block.intermediate(states)) for states in attended]
        original = list(map(block.output.LayerNorm, sums))
        if index in kept:
            attended = [block.attention(states)[0] for states in pruned]
            _narrow(block, _tokens(attended), _tokens(sums), neurons)
            pruned = list(map(block.feed_forward_chunk, attended))
    keep_blocks(model, kept)


def best_columns(gram: Tensor, cross: Tensor, count: int) -> list[int]:
    """Choose columns of X one by one to explain Y, given X'X and X'Y (orthogonal least squares)."""
    factors = gram.new_zeros(count, len(gram))
    left, cross = gram.diagonal().clone(), cross.clone()
    chosen: list[int] = []
    for step in range(count):
        gains = cross.square().sum(1) / left
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        scale = left[best].sqrt()
        factors[step] = (gram[best] - factors[:step, best] @ factors[:step]) / scale
        cross -= torch.outer(factors[step], cross[best] / scale)
        left -= factors[step].square()
    return chosen


def _narrow(block: Any, inputs: Tensor, wanted: Tensor, neurons: int) -> None:
    """Refit the feed-forward layer, so that `inputs` plus its output come close to `wanted`."""
    activations, targets = block.intermediate(inputs), wanted - inputs
    means = activations.mean(0)
    activations -= means
    gram, cross = (activations.T @ activations).double(), (activations.T @ targets).double()
    gram.diagonal().add_(_RIDGE * gram.diagonal().mean())
    # An error counts as much as the normalisation that follows lets through.
    chosen = best_columns(gram, cross * block.output.LayerNorm.weight, min(neurons, len(gram)))
    weight = torch.linalg.solve(gram[chosen][:, chosen], cross[chosen]).T.float()
    first = block.intermediate.dense
    block.intermediate.dense = _linear(first.weight[chosen], first.bias[chosen])
    block.output.dense = _linear(weight, targets.mean(0) - weight @ means[chosen])


def _tokens(batches: list[Tensor]) -> Tensor:
    return torch.cat([states.flatten(0, 1) for states in batches])


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight))
    layer.weight, layer.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)
    return layer
