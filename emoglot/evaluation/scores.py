"""An evaluation's figures, from labelled posts and a pipeline's levels for them."""

from collections.abc import Sequence

import msgspec
import numpy as np

from emoglot.evaluation.metrics import Array, f1, macro, pearson, resample

SAMPLES = 1000
# With fewer posts, a group's F1 is mostly chance, and would swing a mean of groups.
MIN_GROUP_POSTS = 30


class Estimate(msgspec.Struct):
    """A score from 0 to 1 (or -1 to 1), with its 95% bootstrap interval."""

    value: float
    low: float
    high: float


class GroupScores(msgspec.Struct):
    """The scores of some posts. A label that none of them has is not measured."""

    posts: int
    macro_f1: Estimate | None
    f1: dict[str, Estimate | None]
    mean_pearson: Estimate | None  # if both the posts and the pipeline have intensities
    pearson: dict[str, Estimate | None]


class Evaluation(msgspec.Struct):
    pipeline: str
    fingerprint: str
    overall: GroupScores
    groups: dict[str, GroupScores]
    mean_of_groups: GroupScores
    small_groups: list[str]  # too small to score, and so left out of that mean
    statuses: dict[str, int]  # a post that is not `ok` counts as having no emotion
    left_out: dict[str, int]
    seen_in_training: int | None  # None if the pipeline keeps no record
    unseen: GroupScores | None  # the posts that were not in training, if some were
    cross_fitted: int  # the posts that adapted the pipeline, each scored by a fit without it


def score_groups(
    labels: Sequence[str], gold: Array, predicted: Array, names: Sequence[str], graded: Array
) -> tuple[dict[str, GroupScores], GroupScores]:
    """Return the scores of the posts under each name, and their mean with each name equal.

    The mean leaves out each name with under `MIN_GROUP_POSTS` posts. Intensity is scored for a
    name if all of its posts are `graded`.
    """
    random = np.random.default_rng(0)
    distinct, owners = np.unique(names, return_inverse=True)
    groups, counted_posts = {}, 0
    counted = [np.full((2, 1 + SAMPLES, 1 + len(labels)), np.nan)]  # a mean of none is unmeasured
    for number, name in enumerate(distinct.tolist()):
        own = owners == number
        sample = resample(gold[own], predicted[own], SAMPLES, random)
        scores = np.stack([f1(*sample), pearson(*sample)])  # (2, 1 + samples, labels)
        if not graded[own].all():
            scores[1] = np.nan
        draws = np.concatenate([macro(scores)[..., None], scores], axis=-1)
        groups[name] = _group(labels, int(own.sum()), draws)
        if own.sum() >= MIN_GROUP_POSTS:
            counted.append(draws)
            counted_posts += int(own.sum())
    return groups, _group(labels, counted_posts, macro(np.stack(counted, axis=-1)))


def _group(labels: Sequence[str], posts: int, draws: Array) -> GroupScores:
    (macro_f1, *f1s), (mean_pearson, *pearsons) = (map(_estimate, own.T) for own in draws)
    return GroupScores(
        posts,
        macro_f1,
        dict(zip(labels, f1s, strict=True)),
        mean_pearson,
        dict(zip(labels, pearsons, strict=True)) if mean_pearson else {},
    )


def _estimate(draws: Array) -> Estimate | None:
    if np.isnan(draws[0]):
        return None
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return Estimate(*(round(float(value), 4) for value in (draws[0], low, high)))
