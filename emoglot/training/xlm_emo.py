"""XLM-EMO (Bianchi, Nozza and Hovy, 2022): one label a post, from a wholly fine-tuned encoder."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from emoglot.classify.trained_head import HeadSettings
from emoglot.datasets.labelled import Dataset
from emoglot.datasets.overlap import save_seen
from emoglot.datasets.splits import require_examples, split
from emoglot.errors import InputError
from emoglot.evaluation.metrics import f1, macro
from emoglot.languages.codes import covers
from emoglot.languages.identifier import Identifier
from emoglot.training.card import write_card
from emoglot.training.output import building, write_pipeline
from emoglot.training.recipes import Tuning, XlmEmoSettings
from emoglot.training.trainable import TrainableEncoder
from emoglot.training.trainer import fit, shuffled

_DEV_SHARE, _TEST_SHARE = 0.10, 0.05


def train_xlm_emo(
    dataset: Dataset, target: Path, settings: XlmEmoSettings, device: str = "auto"
) -> None:
    """Write a pipeline folder at `target`, from the seed that does best on the dev posts."""
    parts = prepare(dataset, settings)
    train, dev = parts["train"], parts["dev"]
    require_examples(train)
    encoder = TrainableEncoder(settings.encoder, "cls", settings.max_tokens, "xlm-emo", device)
    head = nn.Linear(encoder.width, len(train.labels))
    model = nn.ModuleDict({"encoder": encoder.model, "head": head}).to(encoder.device)
    model.requires_grad_(True)
    pretrained = {name: tensor.clone() for name, tensor in encoder.changes().items()}
    rows = {name: encoder.tokenise(part.texts) for name, part in parts.items()}
    targets = torch.from_numpy(train.levels.argmax(axis=1)).to(encoder.device)
    weights = class_weights(targets)

    @torch.no_grad()
    def score(name: str) -> NDArray[np.float64]:
        winners = head(encoder.embed(rows[name])).argmax(1).cpu().numpy()
        return f1(parts[name].levels, np.eye(len(train.labels), dtype=bool)[winners])

    def run(seed: int) -> None:
        torch.manual_seed(seed)
        encoder.model.load_state_dict(pretrained, strict=False)
        head.reset_parameters()
        plan = shuffled(len(targets), settings.batch_size, settings.epochs, seed)

        def loss(step: int) -> Tensor:
            logits = head(encoder.forward([rows["train"][index] for index in plan[step].tolist()]))
            return nn.functional.cross_entropy(logits, targets[plan[step]], weights)

        rate, checkpoint = settings.learning_rate, work / f"seed-{seed}.pt"
        tuning = Tuning(len(plan), rate, warmup_steps=50, max_norm=1.0, evaluate_every=50)
        fit(model, loss, tuning, checkpoint, seed=seed, evaluate=lambda: float(macro(score("dev"))))

    identity = [settings, encoder.identity(), [part.identity() for part in parts.values()]]
    with building(target, identity) as (work, folder):
        seeds = range(settings.seed, settings.seed + settings.seeds)
        checked = [name for name in parts if name != "train"]
        scores: dict[str, NDArray[np.float64]] = {}
        for seed in seeds:
            run(seed)
            scores |= {f"{name}, seed {seed}": score(name) for name in checked}
        if len(seeds) > 1:
            for name in checked:
                runs = [scores[f"{name}, seed {seed}"] for seed in seeds]
                scores[f"{name}, mean of seeds"] = np.mean(runs, axis=0)
        best = max(seeds, key=lambda seed: float(macro(scores[f"dev, seed {seed}"])))
        run(best)  # finished, so this only loads its weights

        write_pipeline(
            folder,
            encoder,
            encoder.changes(),
            {name: tensor.cpu().numpy() for name, tensor in head.state_dict().items()},
            HeadSettings(activation="softmax"),
            name=target.resolve().name,
            labels=train.labels,
        )
        save_seen(folder, train.texts + dev.texts)
        note = f"F1 of each part. The pipeline is seed {best}. Every post gets exactly one label."
        write_card(folder, "XLM-EMO (Bianchi, Nozza and Hovy, 2022)", settings, parts, note, scores)


def prepare(dataset: Dataset, settings: XlmEmoSettings) -> dict[str, Dataset]:
    """Drop, hold out, undersample and split."""
    single = ((dataset.levels > 0).sum(axis=1) == 1) & ~dataset.mixed
    dataset = _keep(dataset, single, "not exactly one label")
    if not dataset.posts:
        raise InputError("No post has exactly one label. `emoglot train ubd` takes several.")
    # A post with one label has none of the others, whatever columns its file has.
    dataset = replace(dataset, levels=(dataset.levels > 0).astype(np.int8))
    held_out = {}
    if settings.hold_out:
        held = _in_language(dataset, settings.hold_out)
        held_out[f"held-out {settings.hold_out}"] = dataset.take(held)
        dataset = dataset.take(~held)
    if settings.max_per_file:
        taken: Counter[str | None] = Counter()
        chosen = np.zeros(len(dataset.posts), bool)
        for index in np.random.default_rng(settings.seed).permutation(len(chosen)):
            taken[source := dataset.posts[index].source] += 1
            chosen[index] = taken[source] <= settings.max_per_file
        dataset = _keep(dataset, chosen, "undersampled")
    rest, test = split(dataset, _TEST_SHARE, settings.seed)
    train, dev = split(rest, _DEV_SHARE / (1 - _TEST_SHARE), settings.seed)
    return {"train": train, "dev": dev, "test": test} | held_out


def class_weights(targets: Tensor) -> Tensor:
    """Weigh each class by the inverse of its frequency, so that all count the same."""
    counts = targets.bincount()
    return len(targets) / (len(counts) * counts)


def _keep(dataset: Dataset, chosen: NDArray[np.bool_], why_not: str) -> Dataset:
    left_out = dataset.left_out + Counter({why_not: int((~chosen).sum())})
    return replace(dataset.take(chosen), left_out=left_out)


def _in_language(dataset: Dataset, language: str) -> NDArray[np.bool_]:
    """Go by the files' word, and identify the language of posts for which they give none."""
    guesses = Identifier()(dataset.texts)
    codes = [p.language or guess.language for p, guess in zip(dataset.posts, guesses, strict=True)]
    held = np.array([code is not None and covers([language], code) for code in codes])
    if held.all() or not held.any():
        found = ", ".join(str(code) for code, _ in Counter(codes).most_common(10))
        raise InputError(f"Holding out {language} needs posts in it and in others. Found: {found}.")
    return held
