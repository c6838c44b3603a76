"""The numbers behind a report's figures."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from emoglot.statistics.checking import MIN_CHECKED, Checked
from emoglot.statistics.intervals import Share, wilson
from emoglot.statistics.labelled_corpus import LabelledCorpus

MAX_GROUPS = 20
MAX_BINS = 120
POSTS_A_BIN = 30
CHECKED_A_PERIOD = 2 * MIN_CHECKED
# Each size of bin: its name in Polars, its name in the report, and its approximate length.
_BINS = [
    ("1m", "minute", timedelta(minutes=1)),
    ("10m", "ten minutes", timedelta(minutes=10)),
    ("1h", "hour", timedelta(hours=1)),
    ("6h", "six hours", timedelta(hours=6)),
    ("1d", "day", timedelta(1)),
    ("1w", "week", timedelta(7)),
    ("1mo", "month", timedelta(30)),
    ("1q", "quarter", timedelta(91)),
    ("1y", "year", timedelta(365)),
    ("100y", "century", timedelta(36_500)),
]


class Group(NamedTuple):
    key: Any
    posts: int
    counts: dict[str, int]
    position: int  # of its first post

    def share(self, emotion: str) -> Share:
        return wilson(self.counts[emotion], self.posts)


def groups(table: LabelledCorpus, key: pl.Expr, most: int | None = None) -> list[Group]:
    """Return the scored posts' groups, largest first."""
    sums = [pl.col(f"has_{n}").sum() for n in table.emotions.values()]
    found = (
        table.scored.group_by(key.alias("key"))
        .agg(pl.len(), pl.col("position").min(), *sums)
        .sort("len", "position", descending=[True, False])
    )
    return [
        Group(value, posts, dict(zip(table.emotions, counts, strict=True)), position)
        for value, posts, position, *counts in found[:most].iter_rows()
    ]


def side_shares(table: LabelledCorpus) -> dict[str, Share]:
    """Return the model's share of each label of the side heads."""
    labels = table.side_labels if len(table.scored) else {}
    return {n: wilson(int(table.values("has", n).sum()), len(table.scored)) for n in labels}


def together(table: LabelledCorpus) -> dict[tuple[str, str], int]:
    """Count the posts that have both of each pair of emotions."""
    emotions = list(table.emotions.items())[:-1]
    pairs = {
        (a, b): pl.col(f"has_{m}") & pl.col(f"has_{n}") for a, m in emotions for b, n in emotions
    }
    counts = table.scored.select(both.sum().alias(str(n)) for n, both in enumerate(pairs.values()))
    return dict(zip(pairs, counts.row(0), strict=True))


class Period(NamedTuple):
    start: datetime
    stop: datetime
    checked: int
    shares: dict[str, Share]


class Timeline(NamedTuple):
    unit: str
    edges: list[datetime]  # one more than there are bins
    bins: list[Group | None]  # None where there is no post
    undated: int
    outlying: int
    periods: list[Period]  # runs of bins that hold enough checked posts to be corrected


def timeline(table: LabelledCorpus, checked: Checked | None) -> Timeline | None:
    """Return None unless the posts fall into two bins or more."""
    times = table.scored["created_at"]
    dated = np.sort(times.drop_nulls().dt.replace_time_zone(None).to_numpy())
    if len(dated) < 2:
        return None
    first, last = _span(dated)
    most = min(MAX_BINS, max(8, len(dated) // POSTS_A_BIN))
    every, unit, _ = next((b for b in _BINS if (last - first) / b[2] <= most), _BINS[-1])
    ends = pl.Series([first, last]).dt.replace_time_zone("UTC").dt.truncate(every)
    stop = ends.dt.offset_by(every)[1]
    edges = pl.datetime_range(ends[0], stop, every, eager=True).to_list()
    if len(edges) < 3:
        return None
    by_start = {g.key: g for g in groups(table, pl.col("created_at").dt.truncate(every))}
    bins = [by_start.get(start) for start in edges[:-1]]
    outlying = len(dated) - sum(group.posts for group in bins if group)
    periods = _periods(checked, times, edges) if checked else []
    return Timeline(unit, edges, bins, times.null_count(), outlying, periods)


def _span(dated: Any) -> tuple[datetime, datetime]:
    """Return the first and last date, ignoring a few far from the rest, such as 1970."""
    trim = len(dated) // 100
    low, high = dated[trim], dated[-1 - trim]
    reach = 2 * (high - low)
    near = dated[(dated >= low - reach) & (dated <= high + reach)] if high > low else dated
    return near[0].item(), near[-1].item()


def _periods(checked: Checked, times: pl.Series, edges: list[datetime]) -> list[Period]:
    """Join bins into periods that have enough checked posts, and correct each period's shares.

    The cuts depend only on the posts' dates. Choosing them by the labels would bias the intervals.
    """
    sampled = times.gather(checked.indices).drop_nulls()

    def count(start: datetime, stop: datetime) -> int:
        return int(sampled.is_between(start, stop, closed="left").sum())

    enough = max(CHECKED_A_PERIOD, len(sampled) // 12)
    cuts = [edges[0]]
    for edge in edges[1:]:
        if min(count(cuts[-1], edge), count(edge, edges[-1])) >= enough:
            cuts.append(edge)
    periods = []
    for start, stop in zip(cuts, [*cuts[1:], edges[-1]], strict=True):
        among = times.is_between(start, stop, closed="left").fill_null(False).to_numpy()
        if len(cuts) > 1:
            shares = {emotion: checked.share(emotion, among) for emotion in checked.table.emotions}
            periods.append(Period(start, stop, count(start, stop), shares))
    return periods
