"""Drawing posts for people to check.

Each post gets a random key, divided by its rate, and each group is taken in the order of the
keys. That is priority sampling (Duffield, Lund and Thorup, 2007): wherever the coder stops, every
post had a known chance. The groups take turns, so that all get as many.
"""

import hashlib
from typing import NamedTuple

import numpy as np
import polars as pl

from emoglot.errors import InputError
from emoglot.posts import NEUTRAL
from emoglot.records import MAX_SAMPLE
from emoglot.statistics.groupings import Groups, dense, firsts
from emoglot.statistics.labelled_corpus import Floats, Indices
from emoglot.statistics.selection import Selected
from emoglot.statistics.tickets import Design, Ticket

RARE_SHARE = 0.1
# Every post keeps a part of an even chance, so that the sample also serves where the model is
# wrong, and for shares that are counted or weighted in another way.
_EVEN_BY_WEIGHT, _EVEN_BY_SCORE = 0.2, 0.5


class Strata(NamedTuple):
    """The groups that posts are drawn within. None of this depends on the model's scores."""

    groups: Groups
    sizes: Floats  # what a post's chance is in proportion to, before the scores have their say
    digest: str


def stratify(selected: Selected) -> Strata:
    terms = list(dict.fromkeys(term for terms in selected.groupings for term in terms))
    groups = selected.groups(terms)
    sizes = _blend(selected.weights(groups.codes), groups.codes, _EVEN_BY_WEIGHT)
    # A group goes by its first post, since exports spell and order the same values differently.
    positions = selected.table.positions[selected.indices]
    return Strata(groups, sizes, _digest(positions, positions[firsts(groups.codes)][groups.codes]))


def draw(selected: Selected, strata: Strata, count: int, seed: int, simple: bool) -> list[Ticket]:
    """Unless `simple`, posts that may hold a rare emotion get a larger chance."""
    if not len(selected):
        raise InputError("No post was scored, so there is none to check.")
    if not 1 <= count <= MAX_SAMPLE or seed < 0:
        raise InputError(f"A sample has 1 to {MAX_SAMPLE:,} posts, and a seed of 0 or more.")
    if (groups := len(strata.groups.keys)) > max(1, count // 2) and count < len(selected):
        raise InputError(
            f"{count:,} posts are too few for {groups:,} groups. About 80 a group are enough to "
            "correct it. Draw more posts, or make fewer groups."
        )
    codes = dense(firsts(strata.groups.codes))[strata.groups.codes]
    interest = None if simple else _interest(selected, codes)
    rates = strata.sizes if interest is None else strata.sizes * interest
    by_model = "" if interest is None else _digest(np.rint(10 * interest).astype(np.int64))
    design = Design(selected.selection, seed, len(selected.table.frame), strata.digest, by_model)

    rng = np.random.default_rng([seed, int(strata.digest, 16)])
    keys, turns = (1 - rng.random(len(codes))) / rates, rng.permutation(groups)[codes]
    positions = selected.table.positions[selected.indices]
    drawn = (
        pl.DataFrame({"key": keys, "turn": turns, "position": positions, "rate": rates})
        .sort("key")
        .with_columns(
            reach=pl.col("key").shift(-1).over("turn"), round=pl.col("key").cum_count().over("turn")
        )
        .filter(pl.col("round") <= count)
        .sort("round", "turn")
        .head(count)
        .select("position", "rate", "reach")
    )
    return [Ticket(design, rank, *row) for rank, row in enumerate(drawn.iter_rows())]


def design_weights(tickets: list[Ticket], strata: Indices, sizes: Floats, totals: Floats) -> Floats:
    """Return how many posts each of the first tickets of a sample stands for.

    `strata` and `sizes` are those of their posts, and `totals` has each stratum's sum of sizes.
    """
    reaches = np.zeros(len(totals))
    np.maximum.at(reaches, strata, [ticket.reach or np.inf for ticket in tickets])
    weights = 1 / np.minimum(1, np.array([ticket.rate for ticket in tickets]) * reaches[strata])
    # Scaled so that they add up to what is known. With equal rates, each is then N / n.
    certain = weights == 1
    left = totals - np.bincount(strata, sizes * certain, len(totals))
    reached = np.bincount(strata, weights * sizes * ~certain, len(totals))
    scaled = weights * left[strata] / np.where(certain, 1, reached[strata])
    return np.where(certain, 1, np.maximum(1, scaled))


def _interest(selected: Selected, codes: Indices) -> Floats | None:
    """Return a factor on each post's chance, or None if no emotion is rare.

    A label is estimated best when chances go by the standard deviation of each post's label.
    Each emotion's variance is taken relative to its mean, so that the rare ones count as much.
    """
    table, variances, any_rare = selected.table, np.zeros(len(selected)), False
    for emotion in table.emotions:
        if emotion != NEUTRAL:
            scores = table.values("score", emotion)[selected.indices].round(2).clip(0.01, 0.99)
            variances += (own := scores * (1 - scores)) / own.mean()
            any_rare |= (
                0 < float(table.values("has", emotion)[selected.indices].mean()) < RARE_SHARE
            )
    return _blend(np.sqrt(variances), codes, _EVEN_BY_SCORE) if any_rare else None


def _blend(values: Floats, codes: Indices, even: float) -> Floats:
    """Scale the values to a mean of 1 in each group, and move them towards 1."""
    means = (np.bincount(codes, values) / np.bincount(codes))[codes]
    scaled: Floats = np.divide(values, means, out=np.ones(len(values)), where=means > 0)
    return even + (1 - even) * scaled


def _digest(*arrays: Indices) -> str:
    return hashlib.sha256(np.concatenate(arrays).astype("<i8").tobytes()).hexdigest()[:12]
