"""Cutting a dataset into parts that share no text."""

import numpy as np

from emoglot.datasets.labelled import Dataset
from emoglot.datasets.overlap import text_hashes
from emoglot.errors import InputError


def split(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Return the rest, and `share` of the distinct texts of each label. Copies stay together."""
    _, first, text_of = np.unique(text_hashes(dataset.texts), True, True)
    present = dataset.levels[first] > 0
    # A text stands for its rarest label, so that a rare label reaches both parts.
    rarest = np.where(present, present.sum(axis=0), len(first) + 1).argmin(axis=1)
    strata = np.where(present.any(axis=1), rarest, -1)
    random = np.random.default_rng(seed)
    aside = np.zeros(len(first), bool)
    for stratum in np.unique(strata):
        members = random.permutation(np.flatnonzero(strata == stratum))
        aside[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
    if not aside.any():
        raise InputError(f"{len(first)} distinct posts are too few to set some aside for checks.")
    return dataset.take(~aside[text_of]), dataset.take(aside[text_of])


def require_examples(train: Dataset) -> None:
    """Refuse labels that could not be learned, or could not name a column of results."""
    for label, levels in zip(train.labels, train.levels.T, strict=True):
        if label.isdigit():
            raise InputError(f"The label {label} is a number. Name it: --label-map {label}=NAME.")
        if not (levels > 0).any() or not (levels == 0).any():
            raise InputError(
                f"Training needs posts with and without {label}, and has {(levels > 0).sum()} "
                f"and {(levels == 0).sum()}. Choose the labels with --labels."
            )
