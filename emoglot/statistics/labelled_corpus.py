"""A labelled corpus in columns: all that statistics need, from a job or from an export."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from emoglot.corpus.summary import shortened
from emoglot.errors import InputError
from emoglot.pipeline.definition import SideHead
from emoglot.posts import NEUTRAL, NEUTRAL_LABELS, Labelled, Post

type Floats = NDArray[np.float64]
type Indices = NDArray[np.int64]
type Mask = NDArray[np.bool_]

RETWEET = r"^\s*RT @"  # a pattern that both Postgres and Polars read
NO_AUTHOR = ("", "[deleted]")


class Diagnostics(NamedTuple):
    """Embeddings and cosines of sampled posts. A job has them, and an export does not."""

    positions: list[int]
    vectors: list[NDArray[np.float32]]  # the mean of each post's windows
    encoders: list[Hashable]  # which made each vector
    cosines: list[float | None]  # between a translated post and its translation


@dataclass(frozen=True)
class LabelledCorpus:
    """`frame` has a row a post, in order. Its columns:

    position, status, language, created_at, translated, retweet (by its text);
    id_key, text_key and author_key, which are equal where the ids, texts and authors are;
    has_N and score_N for the Nth label, and has_side_N and score_side_N for the side heads'.
    """

    frame: pl.DataFrame
    labels: tuple[str, ...]
    provenance: dict[str, Any]
    columns: tuple[str, ...]  # that `read` gives, named as in an export
    read: Callable[[str], pl.Series]  # a column as text, with a cell for every post
    rows: Callable[[Sequence[int]], list[Labelled]]  # by position
    posts: Callable[[], Iterator[Post]]  # all of them, a few in memory at a time
    diagnostics: Callable[[Sequence[int]], Diagnostics] | None = None
    side_heads: tuple[SideHead, ...] = ()
    _read: dict[str, pl.Series] = field(default_factory=dict)

    @cached_property
    def scored(self) -> pl.DataFrame:
        """The `ok` rows, with has_ and score_ for `neutral` too. Indices point into this."""
        numbers = list(self.emotions.values())[:-1]
        none = ~pl.any_horizontal(f"has_{n}" for n in numbers)
        calm = 1 - pl.max_horizontal(f"score_{n}" for n in numbers)
        return self.frame.filter(pl.col("status") == "ok").with_columns(
            none.alias(f"has_{len(self.labels)}"), calm.alias(f"score_{len(self.labels)}")
        )

    @cached_property
    def positions(self) -> Indices:
        return self.scored["position"].cast(pl.Int64).to_numpy()

    @cached_property
    def originals(self) -> Indices:
        """For each scored post, the index of the first one with the same id and text."""
        if self.scored["id_key"].n_unique() == len(self.scored):
            return np.arange(len(self.scored))
        first = pl.col("index").cast(pl.Int64).min().over("id_key", "text_key")
        return self.scored.with_row_index().select(first).to_series().to_numpy()

    @cached_property
    def emotions(self) -> dict[str, int]:
        """Each emotion's number among the columns, with `neutral` last."""
        felt = {
            label: n for n, label in enumerate(self.labels) if label.lower() not in NEUTRAL_LABELS
        }
        return felt | {NEUTRAL: len(self.labels)}

    @cached_property
    def side_labels(self) -> dict[str, str]:
        """The name of each label of the side heads, with its ending among the columns."""
        names = [name for head in self.side_heads for name in head.score_names]
        return {name: f"side_{n}" for n, name in enumerate(names)}

    def match_labels(self, wanted: Sequence[str]) -> list[str]:
        """Return these labels as the pipeline spells them, or all if none is wanted."""
        known = [*self.emotions, *self.side_labels]
        return list(dict.fromkeys(match(name, known, "label") for name in wanted)) or known

    def column_of(self, kind: str, label: str) -> str:
        return f"{kind}_{self.emotions.get(label, self.side_labels.get(label))}"

    def values(self, kind: Literal["has", "score"], label: str) -> Floats:
        """Return the scored posts' decisions or scores for an emotion or a side label."""
        return self.scored[self.column_of(kind, label)].cast(pl.Float64).to_numpy()

    @cached_property
    def names(self) -> list[str]:
        """Every column that posts can be chosen or grouped by."""
        return usable_columns(self.columns, self.emotions, self.side_heads)

    def cells(self, name: str) -> pl.Series:
        """Return the scored posts' cells: dates under `created_at`, else text, null if blank."""
        if name in self._read:
            return self._read[name]
        if name in self.columns:
            cells = self.read(name).gather(self.positions).str.strip_chars().replace("", None)
        elif name in ("language", "created_at"):
            cells = self.scored[name]
        elif name == "position":
            cells = (self.scored[name] + 1).cast(pl.String)
        elif name.startswith("has_"):
            cells = pl.Series(self.values("has", name[4:])).cast(pl.Int8).cast(pl.String)
        else:
            (head,) = (head for head in self.side_heads if head.name == name)
            winners = np.argmax([self.values("has", label) for label in head.score_names], axis=0)
            cells = pl.Series(head.labels).gather(winners)
        if name != "text":
            self._read[name] = cells
        return cells


def usable_columns(
    stored: Sequence[str], labels: Sequence[str] | dict[str, int], side_heads: Sequence[SideHead]
) -> list[str]:
    decided = [*labels, *(name for head in side_heads for name in head.score_names)]
    winners = [head.name for head in side_heads if head.activation == "softmax"]
    own = ["language", "created_at", "position", *winners, *(f"has_{name}" for name in decided)]
    return list(dict.fromkeys([*stored, *own]))


def find(name: str, known: Sequence[str]) -> str | None:
    """Return a name as it is known, whatever its letter case and the spaces around it."""
    if name in known:
        return name
    return next((own for own in known if own.strip().casefold() == name.strip().casefold()), None)


def match(name: str, known: Sequence[str], what: str = "column") -> str:
    if (found := find(name, known)) is None:
        raise InputError(f"There is no {what} {name!r}. Try {', '.join(shortened([*known], 40))}.")
    return found
