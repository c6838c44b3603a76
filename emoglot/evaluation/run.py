"""Score a classifier on labelled posts, through the code that labels users' posts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec
import numpy as np

from emoglot.datasets.cross_fitting import MAX_TRAINED_SHARE, cross_fitted, training_record
from emoglot.datasets.labelled import Dataset
from emoglot.datasets.overlap import seen_by
from emoglot.errors import InputError
from emoglot.evaluation.metrics import Array
from emoglot.evaluation.scores import (
    MIN_GROUP_POSTS,
    Estimate,
    Evaluation,
    GroupScores,
    score_groups,
)
from emoglot.facts import Quality, quality_path
from emoglot.pipeline.definition import Pipeline
from emoglot.posts import Labelled
from emoglot.stages import fingerprint

# A smaller group is too uncertain to quote, and is often another language's stray posts.
RECORDED_POSTS = 500


def evaluate(
    pipeline: Pipeline,
    dataset: Dataset,
    results: Iterable[Labelled],
    by: Literal["language", "file"] = "language",
) -> Evaluation:
    """Compare `results`, from `EmotionClassifier.label(dataset.posts)`, with the dataset's labels.

    The dataset's labels are all or some of the pipeline's, its side heads' included.
    """
    definition = pipeline.definition
    columns = [definition.score_names.index(label) for label in dataset.labels]
    predicted = np.zeros_like(dataset.levels)
    statuses: Counter[str] = Counter()
    names = []
    for row, result in zip(predicted, results, strict=True):
        if result.levels is not None:
            row[:] = [result.levels[column] for column in columns]
        statuses[result.status] += 1
        name = result.post.source if by == "file" else result.post.language or result.language
        names.append(name or "unknown")

    marks = np.where(dataset.levels < 0, np.nan, dataset.levels > 0)
    provenance = {"pipeline": msgspec.to_builtins(definition), **training_record(pipeline)}
    refitted = cross_fitted(
        provenance, dataset.texts, dict(zip(dataset.labels, marks.T, strict=True)), "this data"
    )
    for column, label in enumerate(dataset.labels):
        if (present := refitted.present.get(label)) is not None:
            predicted[refitted.rows, column] = present * predicted[refitted.rows, column].clip(1)

    def together(chosen: Array) -> GroupScores:
        gold, own = dataset.levels[chosen], predicted[chosen]
        return score_groups(dataset.labels, gold, own, [""] * len(gold), graded[chosen])[0][""]

    # A file that marks only presence says nothing of intensity, whatever other files do.
    strong = dataset.levels.max(axis=1) > 1
    sources = {post.source for post, own in zip(dataset.posts, strong, strict=True) if own}
    graded = np.array([definition.intensities and post.source in sources for post in dataset.posts])
    groups, mean = score_groups(dataset.labels, dataset.levels, predicted, names, graded)
    seen = seen_by(pipeline, dataset.texts)
    return Evaluation(
        pipeline=definition.name,
        fingerprint=fingerprint(definition),
        overall=together(np.ones(len(predicted), bool)),
        groups=groups,
        mean_of_groups=mean,
        small_groups=[name for name, group in groups.items() if group.posts < MIN_GROUP_POSTS],
        statuses=dict(statuses),
        left_out=dict(dataset.left_out),
        seen_in_training=None if seen is None else int(seen.sum()),
        unseen=together(~seen) if seen is not None and seen.any() and not seen.all() else None,
        cross_fitted=len(refitted.rows),
    )


def record_quality(report: Evaluation, pipeline: Pipeline, source: str) -> None:
    """Keep the scores of the languages that have enough posts."""
    if (report.seen_in_training or 0) > MAX_TRAINED_SHARE * report.overall.posts:
        raise InputError(
            f"Over {MAX_TRAINED_SHARE:.0%} of these posts were in training, so their scores are "
            "not kept."
        )
    languages = {
        code: group.macro_f1
        for code, group in report.groups.items()
        if group.macro_f1 and group.posts >= RECORDED_POSTS and code != "unknown"
    }
    if not languages:
        raise InputError(f"No language has {RECORDED_POSTS} posts, so no score is kept.")
    write_quality(pipeline, source, languages)


def write_quality(pipeline: Pipeline, source: str, scores: Mapping[str, Estimate]) -> None:
    """Write each language's macro F1 where reports find it."""
    if (target := quality_path(pipeline)) is None:
        raise InputError("Scores are kept only in a folder from `emoglot train`.")
    languages = {code: msgspec.structs.asdict(score) for code, score in scores.items()}
    quality = Quality(fingerprint(pipeline.definition), source, languages)
    try:
        target.write_bytes(msgspec.json.format(msgspec.json.encode(quality)) + b"\n")
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None
