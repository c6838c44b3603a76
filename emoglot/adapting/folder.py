"""An adapted pipeline's folder. It holds its own copy of every file, so no upgrade changes it."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs
from safetensors.numpy import save

from emoglot import __version__, stages
from emoglot.adapting.fitting import Fit, fit
from emoglot.adapting.labels import Labels, require_enough
from emoglot.datasets.overlap import copy_seen
from emoglot.evaluation.markdown import counted, table
from emoglot.evaluation.metrics import percent
from emoglot.pipeline.definition import (
    LEARNED_HEAD,
    AdaptationSpec,
    Pipeline,
    SideHead,
    hash_files,
    write_definition,
)
from emoglot.pipeline.items import Embedding
from emoglot.pipeline.stage import Machine
from emoglot.posts import Status
from emoglot.records import AdaptedLabel


@dataclass(frozen=True)
class Adapted:
    """What adapting did. Printed, it is a table with a row for each label."""

    base: str
    posts: int  # distinct texts
    model_labelled: bool
    labels: list[AdaptedLabel]
    left_out: dict[str, int]  # why -> how many posts

    def __str__(self) -> str:
        rows = [
            [own.label, own.posts, percent(own.f1_before), percent(own.f1_after), _outcome(own)]
            for own in self.labels
        ]
        truth = "a language model's labels" if self.model_labelled else "these labels"
        sections = [
            f"Adapted {self.base} with {self.posts:,} posts. F1 is against {truth}, and each post "
            "is scored by a fit that left it out.",
            table(["label", "posts", "F1 before", "F1 after", ""], rows),
        ]
        if self.left_out:
            sections.append(f"Left out: {counted(self.left_out)}.")
        return "\n\n".join(sections)


def write_adapted(
    folder: Path, name: str, base: Pipeline, labels: Labels, embedded: Sequence[Embedding | Status]
) -> Adapted:
    """Fit the labels and fill an empty folder. `embedded` has one item for each labelled post."""
    embeddings = [item for item in embedded if isinstance(item, Embedding)]
    require_enough(len(embeddings))
    dataset = labels.dataset.take(np.array([isinstance(item, Embedding) for item in embedded]))
    scored = stages.CLASSIFY.load(base, Machine("cpu"))(embeddings)
    fitted = fit(base.definition, replace(labels, dataset=dataset), embeddings, scored)
    _write_pipeline(folder, name, base, fitted, labels.model_labelled)

    unscored = Counter(item.replace("_", " ") for item in embedded if isinstance(item, str))
    adapted = Adapted(
        base.definition.name,
        len(fitted.posts),
        labels.model_labelled,
        fitted.outcomes,
        dict(dataset.left_out + unscored),
    )
    card = (
        f"# An emoglot pipeline\n\nMade by emoglot {__version__}. Give this folder to "
        "`--pipeline`. The terms of the pipeline that it started from apply to it."
        f"\n\n{adapted}\n"
    )
    (folder / "README.md").write_text(card, encoding="utf-8")
    return adapted


def _write_pipeline(
    folder: Path, name: str, base: Pipeline, fitted: Fit, model_labelled: bool
) -> None:
    spec = AdaptationSpec(
        base.definition.name, len(fitted.posts), model_labelled, fitted.thresholds
    )
    for file, source in base.paths.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / file)
    tensors = {key: np.ascontiguousarray(own, np.float32) for key, own in fitted.tensors.items()}
    (folder / spec.file).write_bytes(save(tensors))
    fitted.posts.save(folder)
    copy_seen(base, folder)

    learned = tuple(own.label for own in fitted.outcomes if own.outcome == "learned")
    added = (SideHead(LEARNED_HEAD, learned, "sigmoid"),) if learned else ()
    definition = structs.replace(
        base.definition,
        name=name,
        side_heads=base.definition.side_heads + added,
        adaptation=spec,
        files=hash_files({file: folder / file for file in [*base.paths, spec.file]}),
    )
    write_definition(folder, definition)


def _outcome(label: AdaptedLabel) -> str:
    outcome = label.outcome.replace("_", " ")
    return f"{outcome}: {label.note}" if label.note else outcome
