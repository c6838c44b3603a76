"""Tune an encoder's trainable weights and a linear head on passes over examples."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from emoglot.embed.tokenizer import Ids
from emoglot.training.default.data import LABELS, Example
from emoglot.training.default.mixture import by_length
from emoglot.training.loop import RateSchedule, fit
from emoglot.training.trainable import TrainableEncoder

_WARMUP_STEPS = 100
_FIRST_PASS_TOKENS = 80
_POSITIVE_WEIGHT = 2.0

Batch = list[tuple[Ids, Example]]
# A further loss, from a batch's examples, vectors and logits.
Lesson = Callable[[Sequence[Example], Tensor, Tensor], Tensor]


def new_head(encoder: TrainableEncoder) -> nn.Linear:
    """Return a layer whose outputs are (3, labels).

    They are the logits of an emotion, and of its reaching levels 2 and 3 if it is there.
    """
    head = nn.Linear(encoder.width, 3 * len(LABELS), device=encoder.device)
    nn.init.zeros_(head.weight)
    nn.init.constant_(head.bias, -1.0)
    return head


def tune(
    encoder: TrainableEncoder,
    head: nn.Linear,
    passes: Sequence[list[Example]],
    checkpoint: Path,
    *,
    seed: int,
    learning_rate: float,
    batch_size: int = 32,
    lesson: Lesson | None = None,
) -> None:
    """Train both in place. The learning rate holds through the first pass, and then falls."""
    rng = random.Random(seed)
    plan = _batches(encoder, passes[0], batch_size, rng, _FIRST_PASS_TOKENS)
    hold_steps = max(len(plan) - _WARMUP_STEPS, 0)
    for examples in passes[1:]:
        plan += _batches(encoder, examples, batch_size, rng, None)
    model = nn.ModuleDict({"encoder": encoder.model, "head": head})

    def loss(step: int) -> Tensor:
        model.eval()  # dropout costs a sixth of the time on a CPU, and an adapter needs none
        rows, examples = zip(*plan[step], strict=True)
        vectors = encoder.forward(rows)
        logits = head(vectors)
        levels = torch.tensor([example.levels for example in examples], device=encoder.device)
        graded = torch.tensor([example.graded for example in examples], device=encoder.device)
        own = graded_loss(logits.unflatten(1, (3, -1)), levels, graded)
        return own + lesson(examples, vectors, logits) if lesson else own

    weights = [weight for weight in encoder.model.parameters() if weight.requires_grad]
    groups = [
        {"params": weights, "lr": learning_rate},
        {"params": list(head.parameters()), "lr": 1e-3},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    schedule = RateSchedule(len(plan), _WARMUP_STEPS, hold_steps)
    fit(model, optimizer, loss, schedule, checkpoint, seed=seed, max_norm=1.0)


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
    encoder: TrainableEncoder,
    examples: list[Example],
    batch_size: int,
    rng: random.Random,
    max_tokens: int | None,
) -> list[Batch]:
    rows = encoder.tokenise([example.text for example in examples], max_tokens)
    groups = by_length([len(row) for row in rows], batch_size, rng)
    return [[(rows[index], examples[index]) for index in group] for group in groups]
