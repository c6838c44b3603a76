"""UBD (Păduraru, 2025): balanced probes, a light fine-tuning, and the better of the two."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from emoglot.classify.activations import sigmoid
from emoglot.classify.trained_head import HeadSettings
from emoglot.datasets.labelled import Dataset
from emoglot.datasets.overlap import save_seen
from emoglot.datasets.splits import require_examples, split
from emoglot.embed.tokenizer import Ids
from emoglot.evaluation.metrics import f1, macro
from emoglot.training.balance import BalancedSampler, balanced_bce
from emoglot.training.card import write_card
from emoglot.training.output import building, write_pipeline
from emoglot.training.probes import Prober, Probes, Vectors, best_thresholds
from emoglot.training.recipes import Tuning, UbdSettings
from emoglot.training.trainable import TrainableEncoder
from emoglot.training.trainer import fit, once

_DEV_SHARE = 0.15


class _Round(NamedTuple):
    """The probes of one state of the encoder."""

    presence: Probes
    intensity: Probes | None
    thresholds: NDArray[np.float64]  # as logits
    plain_f1: NDArray[np.float64]  # on dev, at a threshold of 0
    f1: NDArray[np.float64]


def train_ubd(
    train: Dataset, dev: Dataset | None, target: Path, settings: UbdSettings, device: str = "auto"
) -> None:
    """Write a pipeline folder at `target`. Without `dev`, 15% of `train` stands in for it."""
    if dev is None:
        train, dev = split(train, _DEV_SHARE, settings.seed)
    require_examples(train)
    parts = (train, dev)
    encoder = TrainableEncoder(
        settings.encoder, settings.pooling, settings.max_tokens, "none", device
    )
    rows = [encoder.tokenise(part.texts) for part in parts]

    def scaled(vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors) if settings.normalise else vectors

    def probe(name: str) -> _Round:
        values = once(work / f"{name}.pt", lambda: encoder.embed(rows[0] + rows[1]))
        halves = scaled(values.to(encoder.device)).split([len(own) for own in rows])
        fitted, checked = (Vectors(v, part.levels) for v, part in zip(halves, parts, strict=True))
        return _probe(Prober(fitted, checked, work / name, settings.seed, settings.pca), settings)

    identity = [settings, encoder.identity(), [part.identity() for part in parts]]
    with building(target, identity) as (work, folder):
        rounds = [probe("frozen")]
        scores = {"frozen probes": rounds[0].plain_f1, "with thresholds": rounds[0].f1}
        if settings.steps:
            checkpoint = work / "fine-tuning.pt"
            _fine_tune(encoder, rounds[0].presence, rows, parts, scaled, settings, checkpoint)
            rounds.append(probe("tuned"))
            scores["tuned probes"] = rounds[1].f1
            scores["the better of each"] = np.fmax(rounds[0].f1, rounds[1].f1)

        choice = np.nan_to_num([own.f1 for own in rounds]).argmax(axis=0)
        used = np.unique(choice)
        write_pipeline(
            folder,
            encoder,
            encoder.changes() if 1 in used else {},
            _head([rounds[index] for index in used], used.searchsorted(choice)),
            HeadSettings(unit_parts=len(used) if settings.normalise else 0),
            with_frozen=len(used) == 2,
            name=target.resolve().name,
            labels=train.labels,
        )
        save_seen(folder, train.texts + dev.texts)
        note = "F1 on the dev posts. They also chose the probes, so new posts will score lower."
        write_card(
            folder, "UBD (Păduraru, 2025)", settings, {"train": train, "dev": dev}, note, scores
        )


def _probe(prober: Prober, settings: UbdSettings) -> _Round:
    presence = prober.presence(settings.probe_epochs)
    logits, levels = presence(prober.dev.values)[..., 0], prober.dev.levels
    thresholds = best_thresholds(logits, levels) * settings.threshold_search
    graded = prober.train.levels.max() > 1
    intensity = prober.intensity(settings.intensity_epochs) if graded else None
    return _Round(
        presence, intensity, thresholds, f1(levels, logits >= 0), f1(levels, logits >= thresholds)
    )


def _fine_tune(
    encoder: TrainableEncoder,
    probes: Probes,
    rows: Sequence[list[Ids]],
    parts: tuple[Dataset, Dataset],
    scaled: Callable[[Tensor], Tensor],
    settings: UbdSettings,
    checkpoint: Path,
) -> None:
    (train_rows, dev_rows), (train, dev) = rows, parts
    encoder.blocks()[-settings.blocks :].requires_grad_(True)
    head = nn.Linear(encoder.width, len(train.labels))
    head.load_state_dict({"weight": probes.weight[:, 0], "bias": probes.bias[:, 0]})
    model = nn.ModuleDict({"encoder": encoder.model, "head": head}).to(encoder.device)
    sample = BalancedSampler(train.levels)

    def loss(step: int) -> Tensor:
        batch = sample(settings.batch_size, np.random.default_rng([settings.seed, step]))
        logits = head(scaled(encoder.forward([train_rows[index] for index in batch])))
        return balanced_bce(
            logits, torch.from_numpy(train.levels[batch]).to(logits.device).long()
        ).mean()

    def evaluate() -> float:
        logits = head(scaled(encoder.embed(dev_rows))).cpu().numpy()
        return float(np.nan_to_num(macro(f1(dev.levels, logits >= 0))))

    steps, rate = settings.steps, settings.learning_rate
    tuning = Tuning(steps, rate, hold_steps=steps, max_norm=3.0, evaluate_every=25)
    fit(model, loss, tuning, checkpoint, seed=settings.seed, evaluate=evaluate)


def _head(rounds: list[_Round], choice: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
    """Join the chosen probes. Each reads its own encoder's part of the vector, and not the rest."""
    emotions = np.arange(len(choice))

    def joined(probes: list[Probes]) -> tuple[NDArray[Any], NDArray[Any]]:
        weights = [
            p.weight.cpu().numpy() * (choice == i)[:, None, None] for i, p in enumerate(probes)
        ]
        biases = np.stack([p.bias.cpu().numpy() for p in probes])
        return np.concatenate(weights, axis=2), biases[choice, emotions]

    weight, bias = joined([own.presence for own in rounds])
    thresholds = np.stack([own.thresholds for own in rounds])[choice, emotions]
    head = {"weight": weight[:, 0], "bias": bias[:, 0], "thresholds": sigmoid(thresholds)[None]}
    if graded := [own.intensity for own in rounds if own.intensity is not None]:
        weight, bias = joined(graded)
        # Whether an emotion is there is already decided, so level 0 has no say.
        head |= {"intensity.weight": weight[:, 1:], "intensity.bias": bias[:, 1:]}
    return head
