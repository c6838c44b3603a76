"""UBD's answers to rare classes: two losses and a sampler. A target below 0 is unknown."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot


def balanced_bce(logits: Tensor, levels: Tensor) -> Tensor:
    """Return each emotion's class-balanced loss, from (batch, emotions) logits and levels."""
    targets = levels.clamp(max=1)
    losses = binary_cross_entropy_with_logits(logits, (targets > 0).float(), reduction="none")
    return _class_means(losses, targets, 2)


def balanced_cross_entropy(logits: Tensor, levels: Tensor) -> Tensor:
    """Return each emotion's class-balanced loss, from (batch, emotions, classes) logits."""
    losses = cross_entropy(logits.transpose(1, 2), levels.clamp(min=0), reduction="none")
    return _class_means(losses, levels, logits.shape[2])


def _class_means(losses: Tensor, targets: Tensor, classes: int) -> Tensor:
    """Average within each class, then across the classes that the batch holds."""
    members = one_hot(targets + 1, classes + 1)[..., 1:]  # (batch, emotions, classes)
    counts = members.sum(0)
    means = (losses[..., None] * members).sum(0) / counts.clamp(min=1)
    return means.sum(1) / (counts > 0).sum(1).clamp(min=1)


class BalancedSampler:
    """Picks an emotion, then present or absent, then a post that is so, all uniformly."""

    def __init__(self, levels: NDArray[np.int8]) -> None:
        self._pools = [np.flatnonzero(pool) for own in levels.T for pool in (own == 0, own > 0)]

    def __call__(self, size: int, random: np.random.Generator) -> list[int]:
        pools = random.integers(len(self._pools), size=size)
        return [int(random.choice(self._pools[pool])) for pool in pools]
