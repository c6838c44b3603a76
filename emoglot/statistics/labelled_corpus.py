"""A labelled corpus in columns: all that a report needs, from a job or from an export."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from emoglot.errors import InputError
from emoglot.pipeline.definition import SideHead
from emoglot.posts import NEUTRAL, NEUTRAL_LABELS, Labelled, Post

MAX_GROUPINGS = 5
MAP_POSTS = 500


class Diagnostics(NamedTuple):
    """Embeddings and cosines of sampled posts. A job has them, and an export does not."""

    positions: list[int]
    vectors: list[NDArray[np.float32]]  # the mean of each post's windows
    encoders: list[Hashable]  # which made each vector
    cosines: list[float | None]  # between a translated post and its translation


@dataclass(frozen=True)
class LabelledCorpus:
    """`frame` has a row a post, in order. Its columns:

    position, text_key (equal for equal texts), status, language, created_at,
    has_N and score_N for the Nth label, has_side_N and score_side_N for the Nth label of the
    side heads, and by_N for the Nth grouping.
    """

    frame: pl.DataFrame
    labels: tuple[str, ...]
    groupings: tuple[str, ...]
    provenance: dict[str, Any]
    rows: Callable[[Sequence[int]], list[Labelled]]  # whole rows, by position
    posts: Callable[[], Iterator[Post]]  # all of them, a few in memory at a time
    diagnostics: Callable[[Sequence[int]], Diagnostics] | None = None
    side_heads: tuple[SideHead, ...] = ()
    scored: pl.DataFrame = field(init=False)

    def __post_init__(self) -> None:
        """`scored` is the `ok` rows, with the columns has_ and score_ for `neutral` too."""
        numbers = list(self.emotions.values())[:-1]
        none = ~pl.any_horizontal(f"has_{n}" for n in numbers)
        calm = 1 - pl.max_horizontal(f"score_{n}" for n in numbers)
        scored = self.frame.filter(pl.col("status") == "ok").with_columns(
            none.alias(f"has_{len(self.labels)}"), calm.alias(f"score_{len(self.labels)}")
        )
        object.__setattr__(self, "scored", scored)

    @property
    def emotions(self) -> dict[str, int]:
        """Each emotion's number among the columns, with `neutral` last."""
        felt = {
            label: n for n, label in enumerate(self.labels) if label.lower() not in NEUTRAL_LABELS
        }
        return felt | {NEUTRAL: len(self.labels)}

    @property
    def side_labels(self) -> dict[str, str]:
        """The name of each label of the side heads, with its ending among the columns."""
        names = [name for head in self.side_heads for name in head.score_names]
        return {name: f"side_{n}" for n, name in enumerate(names)}

    def values(self, kind: Literal["has", "score"], label: str) -> NDArray[np.float64]:
        """Return the scored posts' decisions or scores for an emotion or a side label."""
        return self.column(f"{kind}_{self.emotions.get(label, self.side_labels.get(label))}")

    def column(self, name: str) -> NDArray[np.float64]:
        return self.scored[name].cast(pl.Float64).to_numpy()

    def draw(self, count: int, seed: int) -> list[int]:
        """Return random scored posts' positions. With one seed, a larger count only adds more."""
        chosen = np.random.default_rng(seed).permutation(len(self.scored))[:count]
        return self.scored["position"].gather(chosen).to_list()


def match_groupings(wanted: Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    """Return the columns that `--by` names. Language is left out, since every report has it."""
    known = {name.casefold(): name for name in columns} | {name: name for name in columns}
    matched = []
    for name in wanted:
        if (found := known.get(name) or known.get(name.casefold())) is not None:
            matched.append(found)
        elif name.casefold() != "language":
            raise InputError(f"There is no column {name!r} to group by. Try {', '.join(columns)}.")
    if len(matched) > MAX_GROUPINGS:
        raise InputError(f"A report groups by at most {MAX_GROUPINGS} columns.")
    return tuple(dict.fromkeys(matched))
