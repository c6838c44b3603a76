"""Tune the encoder's adapter and a linear head on the mixture."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from emoglot.models.tokenizer import Ids
from emoglot.training.adapter import adapt
from emoglot.training.default.data import LABELS, Example
from emoglot.training.default.made import make
from emoglot.training.default.mixture import by_length, draw
from emoglot.training.encoder import TrainableEncoder
from emoglot.training.loop import Schedule, fit

RANK = 32
BATCH_SIZE = 32
_WARMUP_STEPS = 100
_FIRST_PASS_TOKENS = 80
_POSITIVE_WEIGHT = 2.0

Batch = list[tuple[Ids, Example]]


def tune(
    encoder: TrainableEncoder,
    public: Sequence[Example],
    data: Path,
    checkpoint: Path,
    passes: int,
    seed: int,
) -> nn.Linear:
    """Adapt `encoder` in place, and return a head whose outputs are (3, labels).

    They are the logits of an emotion, and of its reaching levels 2 and 3 if it is there.
    """
    torch.manual_seed(seed)
    blocks = encoder.blocks()
    # Leaving the lowest quarter alone spares its backward pass, and keeps languages aligned.
    adapt(blocks[len(blocks) // 4 :], RANK)
    head = nn.Linear(encoder.width, 3 * len(LABELS))
    nn.init.zeros_(head.weight)
    nn.init.constant_(head.bias, -1.0)
    model = nn.ModuleDict({"encoder": encoder.model, "head": head}).to(encoder.device)

    rng = random.Random(seed)
    plan = _batches(encoder, draw(public, rng), rng, _FIRST_PASS_TOKENS)
    hold_steps = max(len(plan) - _WARMUP_STEPS, 0)
    # The made examples are few: they join while the learning rate falls, when they count most.
    for _ in range(1, passes):
        plan += _batches(encoder, draw(public, rng) + make(data, rng), rng, None)

    def loss(step: int) -> Tensor:
        model.eval()  # dropout costs a sixth of the time on a CPU, and an adapter needs none
        rows, examples = zip(*plan[step], strict=True)
        logits = head(encoder.forward(rows)).unflatten(1, (3, -1))
        levels = torch.tensor([example.levels for example in examples], device=encoder.device)
        graded = torch.tensor([example.graded for example in examples], device=encoder.device)
        return graded_loss(logits, levels, graded)

    adapters = [weight for weight in encoder.model.parameters() if weight.requires_grad]
    groups = [{"params": adapters, "lr": 3e-4}, {"params": list(head.parameters()), "lr": 1e-3}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    schedule = Schedule(len(plan), _WARMUP_STEPS, hold_steps)
    fit(model, optimizer, loss, schedule, checkpoint, seed=seed, max_norm=1.0)
    return head


def graded_loss(logits: Tensor, levels: Tensor, graded: Tensor) -> Tensor:
    """Score (batch, 3, labels) logits, leaving out unknown labels and unknown intensities."""
    presence = binary_cross_entropy_with_logits(
        logits[:, 0],
        (levels > 0).float(),
        weight=(levels >= 0).float(),
        pos_weight=logits.new_tensor(_POSITIVE_WEIGHT),
    )
    intensity = binary_cross_entropy_with_logits(
        logits[:, 1:],
        torch.stack([levels > 1, levels > 2], dim=1).float(),
        weight=((levels > 0) & graded[:, None]).float()[:, None],
    )
    return presence + intensity


def _batches(
    encoder: TrainableEncoder, examples: list[Example], rng: random.Random, max_tokens: int | None
) -> list[Batch]:
    rows = encoder.tokenise([example.text for example in examples], max_tokens)
    groups = by_length([len(row) for row in rows], BATCH_SIZE, rng)
    return [[(rows[index], examples[index]) for index in group] for group in groups]
