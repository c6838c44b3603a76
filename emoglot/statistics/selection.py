"""The posts that a selection keeps, their groups, and how much each counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from emoglot.corpus import names
from emoglot.errors import InputError
from emoglot.statistics import cells as read
from emoglot.statistics.clusters import Clusters
from emoglot.statistics.conditions import Condition
from emoglot.statistics.groupings import Factor, Groups, Term, cross, dense, factor, parse_terms
from emoglot.statistics.labelled_corpus import Floats, Indices, LabelledCorpus, Mask, match
from emoglot.statistics.options import Selection
from emoglot.statistics.pseudonymiser import Pseudonymiser

# Collectors' columns that are filled, or true, for a retweet. Spelt as `names.key` has them.
_RETWEET_COLUMNS = frozenset(
    {"repostof", "retweet", "isretweet", "isrepost", "retweetid", "retweetedid", "retweetedtweetid"}
    | {"retweetedstatusid", "retweetedstatus.id", "retweetedstatus.idstr", "retweetstatusid"}
    | {"referencedtweets.retweeted.id"}
)
_NOT_FILLED = ["", "false", "no", "0", "na", "nan", "none", "null"]


@dataclass(frozen=True)
class Selected:
    table: LabelledCorpus
    selection: Selection
    conditions: list[Condition]
    groupings: list[tuple[Term, ...]]
    indices: Indices  # into `table.scored`, ascending
    left_out: dict[str, int]  # scored posts, by the reason, as in "12 were retweets"
    pseudonymiser: Pseudonymiser | None = None

    def __len__(self) -> int:
        return len(self.indices)

    def cells(self, column: str) -> pl.Series:
        return self.table.cells(column).gather(self.indices)

    def column(self, name: str) -> pl.Series:
        return self.table.scored[name].gather(self.indices)

    @cached_property
    def originals(self) -> Indices:
        return self.table.originals[self.indices]

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.of(self.column("text_key"), self.column("author_key"))

    def factor(self, term: Term) -> Factor:
        cells = self.cells(term.column)
        if self.pseudonymiser:
            cells = self.pseudonymiser.cells(term.column, cells)
        return factor(term, cells, self.selection.timezone)

    def groups(self, terms: Sequence[Term] = ()) -> Groups:
        return cross([self.factor(term) for term in terms], len(self))

    def copies(self, codes: Indices) -> Indices:
        """For each post, how many in its group count as one with it."""
        if self.selection.count == "posts":
            return np.ones(len(self), np.int64)
        units = self.clusters.texts if self.selection.count == "texts" else self.clusters.authors
        cells = dense(units * (codes.max(initial=0) + 1) + codes)
        return np.bincount(cells)[cells]

    def weights(self, codes: Indices) -> Floats:
        """Return how much each post counts in its group."""
        return self._given_weights / self.copies(codes)

    @cached_property
    def _given_weights(self) -> Floats:
        if self.selection.weight is None:
            return np.ones(len(self))
        column = match(self.selection.weight, self.table.names)
        weights = read.numbers(self.cells(column), column)
        if unfit := int((weights.fill_null(-1) < 0).sum()):
            raise InputError(
                f"{unfit:,} posts have a blank or negative {column}, which is no weight. "
                f"Leave them out with the condition {column}>=0."
            )
        if not (total := float(weights.sum())):
            raise InputError(f"Every post has 0 under {column}, so none would count.")
        return (weights * (len(self) / total)).to_numpy()


def select(table: LabelledCorpus, selection: Selection, *, posts: int | None = None) -> Selected:
    """With `posts`, take the corpus as it was when it had that many."""
    conditions = [Condition.parse(text, table.names) for text in selection.where]
    groupings = list(dict.fromkeys(parse_terms(text, table.names) for text in selection.by))
    kept = table.positions < (len(table.frame) if posts is None else posts)
    left_out: dict[str, int] = {}

    def keep(mask: Mask, reason: str) -> None:
        if count := int((kept & ~mask).sum()):
            left_out[reason] = left_out.get(reason, 0) + count
        np.logical_and(kept, mask, out=kept)

    for condition in conditions:
        holds = condition.holds(table.cells(condition.column), selection.timezone)
        keep(holds, "did not meet the conditions")
    keep(_first_copies(table.originals, kept), "repeated an earlier post's id and text")
    if not selection.retweets:
        keep(~_retweets(table), "were retweets")
    if selection.count == "authors":
        keep(table.scored["author_key"].is_not_null().to_numpy(), "had no author")
    selected = Selected(table, selection, conditions, groupings, np.flatnonzero(kept), left_out)
    if left_out and not len(selected):
        raise InputError(f"No post is left to count: {describe_left_out(selected)}.")
    return selected


def describe_left_out(selected: Selected) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in selected.left_out.items())


def _first_copies(originals: Indices, among: Mask) -> Mask:
    first = np.full(len(among), len(among))
    np.minimum.at(first, originals[among], np.flatnonzero(among))
    mask: Mask = first[originals] == np.arange(len(among))
    return mask


def _retweets(table: LabelledCorpus) -> Mask:
    found = table.scored["retweet"]
    for column in table.columns:
        if names.key(column) in _RETWEET_COLUMNS:
            cells = table.cells(column).fill_null("").str.to_lowercase()
            # In some files, `retweet` counts how often the post was retweeted.
            if names.key(column) != "retweet" or not cells.str.contains(r"^[2-9]\d{0,6}$").any():
                found = found | ~cells.is_in(_NOT_FILLED)
    mask: Mask = found.to_numpy()
    return mask
