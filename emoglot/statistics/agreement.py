"""How well the model agrees with the coders, and they with each other."""

import numpy as np

from emoglot.statistics.checking import Check
from emoglot.statistics.findings import Agreement, Share
from emoglot.statistics.intervals import wilson
from emoglot.statistics.labelled_corpus import Floats, Indices


def agreement(label: str, check: Check) -> Agreement:
    """Precision and recall are weighted to the posts that the sample was drawn from."""
    shared = check.coders > 1
    coders, votes, said = check.coders[shared], check.votes[shared], check.said[shared]
    # Each coder's label makes a pair with the model's.
    pairs = np.concatenate([said + 1, said]).repeat(np.r_[votes, coders - votes].astype(np.int64))
    return Agreement(
        label,
        len(check.indices),
        float(check.truth.sum()),
        _rate(check.truth, check.weights * check.said),
        _rate(check.said, check.weights * check.truth),
        int(shared.sum()),
        alpha(votes, coders),
        alpha(pairs, np.full(len(pairs), 2)),
    )


def alpha(votes: Floats, coders: Indices) -> float | None:
    """Return Krippendorff's alpha for a yes-or-no label, on posts with two coders or more."""
    yes, all_votes = float(votes.sum()), int(coders.sum())
    if yes in (0, all_votes):
        return None
    disagreements = float((votes * (coders - votes) / (coders - 1)).sum())
    return 1 - (all_votes - 1) * disagreements / (yes * (all_votes - yes))


def _rate(values: Floats, weights: Floats) -> Share | None:
    if not (total := float(weights.sum())):
        return None
    return wilson(min(1.0, float(values @ weights) / total), total**2 / float(weights @ weights))
