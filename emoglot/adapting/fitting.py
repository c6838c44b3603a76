"""From labelled posts and their embeddings to the adapted layer, and each label's outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from emoglot.adapting.labels import Labels, require_enough
from emoglot.adapting.regression import Floats, Regression, best_threshold, regress
from emoglot.classify.adapted_head import Vectors, logits_of, mean_vectors
from emoglot.datasets.cross_fitting import AdaptingPosts
from emoglot.datasets.overlap import text_hashes
from emoglot.pipeline.definition import Definition
from emoglot.pipeline.items import Embedding, Scored
from emoglot.records import AdaptedLabel

MIN_EXAMPLES = 5  # both with a label and without it
# With labels that have nothing to do with the posts, marking every post would raise F1 as well.
_MIN_EVIDENCE = 2.0
_COMPONENTS = 256


@dataclass(frozen=True)
class Fit:
    tensors: dict[str, Floats]  # as `emoglot.classify.adapted_head` reads them
    thresholds: dict[str, float]
    outcomes: list[AdaptedLabel]
    posts: AdaptingPosts


class _Basis(NamedTuple):
    """The principal components of one encoder's vectors."""

    centre: Floats
    axes: Floats  # (width, components)
    columns: slice  # among the components of all the encoders


def fit(
    base: Definition, labels: Labels, embeddings: Sequence[Embedding], scored: Sequence[Scored]
) -> Fit:
    """`embeddings` and `scored` are the base pipeline's, one for each of the labelled posts."""
    # Copies of a text are one post, or each would give away the label of the one that is left out.
    hashes, indices, copy_of = np.unique(text_hashes(labels.dataset.texts), True, True)
    first: list[int] = indices.tolist()
    require_enough(len(first))
    truths = _mean_marks(labels.dataset.levels, copy_of)
    logits = logits_of(np.array([scored[row].scores for row in first]))
    found = np.array([scored[row].levels for row in first]) > 0
    vectors = mean_vectors(base, [embeddings[row] for row in first])
    components, bases = _principal_components(vectors, len(first))

    outcomes, thresholds, regressions = [], {}, []
    left_out = np.full(truths.shape, np.nan)
    for n, label in enumerate(labels.dataset.labels):
        own = base.score_names.index(label) if label in base.score_names else None
        truth = truths[:, n]
        before = None if own is None else _f1(truth, found[:, own])
        if min(np.nansum(truth), np.nansum(1 - truth)) < MIN_EXAMPLES:
            note = f"it takes {MIN_EXAMPLES} posts with it and {MIN_EXAMPLES} without"
            outcomes.append(_unchanged(label, truth, own, before, note))
            continue
        regression = regress(logits, components, truth, own)
        threshold = best_threshold(regression.left_out)
        after = _f1(truth, regression.left_out >= threshold) or 0
        if regression.evidence < _MIN_EVIDENCE:
            outcomes.append(_unchanged(label, truth, own, before, "the posts do not predict it"))
        elif after <= (before or 0):
            outcomes.append(_unchanged(label, truth, own, before, "refitting did no better"))
        else:
            examples = round(np.nansum(truth))
            outcomes.append(
                AdaptedLabel(
                    label, examples, before, after, "learned" if own is None else "adapted"
                )
            )
            thresholds[label], left_out[:, n] = threshold, regression.left_out
            regressions.append(regression)
    posts = AdaptingPosts.of(
        hashes, labels.dataset.labels, left_out, truths if labels.model_labelled else None
    )
    return Fit(_tensors(regressions, bases, logits.shape[1]), thresholds, outcomes, posts)


def _unchanged(
    label: str, truth: Floats, own: int | None, f1: float | None, note: str
) -> AdaptedLabel:
    outcome = AdaptedLabel(label, round(np.nansum(truth)), f1, f1, "kept", note)
    return replace(outcome, outcome="left_out") if own is None else outcome


def _mean_marks(levels: NDArray[np.int8], copy_of: NDArray[np.intp]) -> Floats:
    """Return the share of each text's copies that have each label, or NaN if none says."""
    marked, known = np.zeros((2, copy_of.max() + 1, levels.shape[1]))
    np.add.at(marked, copy_of, levels > 0)
    np.add.at(known, copy_of, levels >= 0)
    return np.asarray(marked / np.where(known > 0, known, np.nan))


def _f1(truth: Floats, found: NDArray[np.bool_]) -> float | None:
    """A post counts as true to the extent that its copies were marked."""
    true, claimed = np.nansum(truth), found[~np.isnan(truth)].sum()
    return round(float(2 * np.nansum(truth * found) / (true + claimed)), 4) if true else None


def _principal_components(vectors: Vectors, posts: int) -> tuple[Floats, dict[int, _Basis]]:
    """Return the posts' components, with a mean square length of 1, and 0 for other encoders."""
    parts, bases, start = [], {}, 0
    for number, (rows, own) in vectors.items():
        centre = own.mean(axis=0, dtype=float)
        centred = own - centre
        count = min(_COMPONENTS, *centred.shape)
        variances, axes = eigh(centred.T @ centred / len(rows))
        axes = axes[:, -count:] / (np.sqrt(variances[-count:].sum()) or 1)
        parts.append(np.zeros((posts, count)))
        parts[-1][rows] = centred @ axes
        bases[number] = _Basis(centre, axes, slice(start, start := start + count))
    return np.hstack(parts), bases


def _tensors(
    regressions: Sequence[Regression], bases: dict[int, _Basis], scores: int
) -> dict[str, Floats]:
    tensors = {
        "weight": np.reshape([own.logit_weights for own in regressions], (-1, scores)),
        "bias": np.array([own.bias for own in regressions]),
    }
    for number, (centre, axes, columns) in bases.items():
        rows = [axes @ own.component_weights[columns] for own in regressions]
        weight = np.reshape(rows, (-1, len(centre)))
        tensors |= {f"{number}/weight": weight, f"{number}/bias": -weight @ centre}
    return tensors
