"""The posts that a report quotes."""

from typing import NamedTuple

import polars as pl

from emoglot.posts import NEUTRAL, Labelled
from emoglot.statistics.labelled_corpus import LabelledCorpus
from emoglot.statistics.selection import Selected

EXAMPLES = 3


class ExamplePost(NamedTuple):
    row: Labelled
    value: float


def strongest(selected: Selected) -> dict[str, list[tuple[float, int]]]:
    """Return each emotion's highest (score, position) pairs, with spares to replace repeats."""
    distinct = selected.table.scored[selected.indices[selected.clusters.distinct]]
    return {
        emotion: distinct.lazy()
        .filter(pl.col(f"has_{n}"))
        .select(f"score_{n}", "position")
        .sort(f"score_{n}", "position", descending=[True, False])
        .head(30 * EXAMPLES)
        .collect()
        .rows()
        for emotion, n in selected.table.emotions.items()
        if emotion != NEUTRAL
    }


def unlike(found: list[tuple[float, int]], rows: dict[int, Labelled]) -> list[ExamplePost]:
    """Return the first examples that do not share most of their words with an earlier one."""
    kept: list[tuple[set[str], ExamplePost]] = []
    for score, position in found:
        written = rows[position].post.text[:2000].casefold().split()
        plain = (word for word in written if not word.startswith(("@", "http", "link_")))
        words = {"".join(filter(str.isalpha, word)) for word in plain} - {"", "rt"} or set(written)
        if all(len(words & other) < 0.6 * len(words | other) for other, _ in kept):
            kept.append((words, ExamplePost(rows[position], score)))
    return [example for _, example in kept[:EXAMPLES]]


def unscored(table: LabelledCorpus) -> list[tuple[str, int, int]]:
    """Return (status, count, first position) for each status and each unsupported language."""
    language = pl.when(pl.col("status") == "unsupported_language").then("language")
    found = (
        table.frame.filter(pl.col("status") != "ok")
        .group_by("status", language.alias("refused"))
        .agg(pl.len(), pl.col("position").min())
        .sort("len", "position", descending=[True, False])
    )
    return found.select("status", "len", "position").rows()
