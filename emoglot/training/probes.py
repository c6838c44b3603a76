"""Linear probes on fixed vectors, one an emotion, trained side by side."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from emoglot.errors import InputError
from emoglot.evaluation.metrics import f1, pearson
from emoglot.training.balance import balanced_bce, balanced_cross_entropy
from emoglot.training.recipes import Tuning
from emoglot.training.trainer import fit, shuffled

# From -2 to 2, nearest to 0 first, so that a tie moves the threshold least.
THRESHOLDS = np.array(sorted(np.arange(-20, 21) / 10, key=abs))
_SEEDS = 3


class Vectors(NamedTuple):
    values: Tensor  # (posts, width)
    levels: NDArray[np.int8]  # (posts, emotions)


class Probes(NamedTuple):
    weight: Tensor  # (emotions, outputs, width)
    bias: Tensor  # (emotions, outputs)

    def __call__(self, values: Tensor) -> NDArray[np.float32]:
        logits = torch.einsum("pw,eow->peo", values, self.weight) + self.bias
        return logits.detach().cpu().numpy()


class Prober(NamedTuple):
    """Trains three seeds and keeps, for each emotion, the best on dev."""

    train: Vectors
    dev: Vectors
    checkpoints: Path
    seed: int
    pca: int | None = None

    def presence(self, epochs: int) -> Probes:
        return self._best(
            "probe",
            (1, epochs, 512),
            lambda logits, levels: balanced_bce(logits[..., 0], levels),
            lambda logits: f1(self.dev.levels, logits[..., 0] >= 0),
        )

    def intensity(self, epochs: int) -> Probes:
        return self._best(
            "intensity",
            (4, epochs, 1024),
            balanced_cross_entropy,
            lambda logits: pearson(self.dev.levels, logits.argmax(axis=2)),
        )

    def _best(
        self,
        name: str,
        sizes: tuple[int, int, int],
        loss: Callable[[Tensor, Tensor], Tensor],
        score: Callable[[NDArray[np.float32]], NDArray[np.float64]],
    ) -> Probes:
        self.checkpoints.mkdir(exist_ok=True)
        values, fold = _project(self.train.values, self.pca)
        levels = torch.from_numpy(self.train.levels).to(values.device).long()
        runs = [
            fold(_fit(values, levels, *sizes, loss, self.checkpoints / f"{name}-{seed}.pt", seed))
            for seed in range(self.seed * _SEEDS, (self.seed + 1) * _SEEDS)
        ]
        best = np.nan_to_num([score(run(self.dev.values)) for run in runs]).argmax(axis=0)
        return Probes(
            torch.stack([runs[run].weight[emotion] for emotion, run in enumerate(best)]),
            torch.stack([runs[run].bias[emotion] for emotion, run in enumerate(best)]),
        )


def best_thresholds(logits: NDArray[np.float32], levels: NDArray[np.int8]) -> NDArray[np.float64]:
    """Return each emotion's logit threshold with the highest F1."""
    scores = np.nan_to_num([f1(levels, logits >= threshold) for threshold in THRESHOLDS])
    return np.asarray(THRESHOLDS[scores.argmax(axis=0)])


def _fit(
    values: Tensor,
    levels: Tensor,
    outputs: int,
    epochs: int,
    batch_size: int,
    loss: Callable[[Tensor, Tensor], Tensor],
    checkpoint: Path,
    seed: int,
) -> Probes:
    torch.manual_seed(seed)
    shape = (levels.shape[1], outputs)
    layer = nn.Linear(values.shape[1], shape[0] * outputs).to(values.device)
    plan = shuffled(len(values), batch_size, epochs, seed)
    fit(
        layer,
        # Summed, each emotion's probe gets the gradient that it would get alone.
        lambda step: loss(layer(values[plan[step]]).unflatten(1, shape), levels[plan[step]]).sum(),
        Tuning(len(plan), 1e-3, weight_decay=1e-3, shape="cosine", floor=1e-5 / 1e-3),
        checkpoint,
        seed=seed,
    )
    return Probes(layer.weight.detach().unflatten(0, shape), layer.bias.detach().view(shape))


def _project(values: Tensor, components: int | None) -> tuple[Tensor, Callable[[Probes], Probes]]:
    """Return the values after PCA, and a function that makes their probes read the originals."""
    if components is None:
        return values, lambda probes: probes
    if components > min(values.shape):
        raise InputError(
            f"These posts and this encoder allow a PCA of {min(values.shape)} at most."
        )
    mean = values.mean(0)
    axes = torch.linalg.svd(values - mean, full_matrices=False).Vh[:components]

    def fold(probes: Probes) -> Probes:
        weight = probes.weight @ axes
        return Probes(weight, probes.bias - weight @ mean)

    return (values - mean) @ axes.T, fold
