"""Shares over time, in bins that suit the corpus."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from emoglot.statistics.checking import MIN_CHECKED, Checked
from emoglot.statistics.labelled_corpus import Indices
from emoglot.statistics.selection import Selected
from emoglot.statistics.shares import Group, summarise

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


class Bins(NamedTuple):
    unit: str
    edges: list[datetime]  # one more than there are bins
    codes: Indices  # each selected post's bin; the number of bins for one outside them


class Period(NamedTuple):
    start: datetime
    stop: datetime
    group: Group


class Timeline(NamedTuple):
    unit: str
    edges: list[datetime]
    bins: list[Group | None]  # None where no post counts
    undated: int
    outlying: int
    periods: list[Period]  # runs of bins that hold enough checked posts to be corrected


def time_bins(selected: Selected) -> Bins | None:
    """Return None unless the posts fall into two bins or more."""
    times, zone = selected.cells("created_at"), selected.selection.timezone
    dated = np.sort(times.drop_nulls().dt.replace_time_zone(None).to_numpy())
    if len(dated) < 2:
        return None
    first, last = _span(dated)
    most = min(MAX_BINS, max(8, len(dated) // POSTS_A_BIN))
    every, unit, _ = next((b for b in _BINS if (last - first) / b[2] <= most), _BINS[-1])
    ends = pl.Series([first, last]).dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    ends = ends.dt.truncate(every)
    edges = pl.datetime_range(ends[0], ends.dt.offset_by(every)[1], every, eager=True)
    if len(edges) < 3:
        return None
    moments = times.dt.epoch("us").fill_null(np.iinfo(np.int64).max).to_numpy()
    codes = np.searchsorted(edges.dt.epoch("us").to_numpy(), moments, side="right") - 1
    return Bins(unit, edges.to_list(), np.where(codes < 0, len(edges) - 1, codes))


def timeline(selected: Selected, checked: Checked | None) -> Timeline | None:
    if (bins := time_bins(selected)) is None:
        return None
    count, emotions = len(bins.edges) - 1, list(selected.table.emotions)
    groups = summarise(selected, bins.codes, dict.fromkeys(range(count), ""), emotions, None)
    undated = selected.cells("created_at").null_count()
    outlying = int((bins.codes == count).sum()) - undated
    periods = _periods(selected, bins, checked) if checked else []
    return Timeline(
        bins.unit, bins.edges, [groups.get(n) for n in range(count)], undated, outlying, periods
    )


def _span(dated: Any) -> tuple[datetime, datetime]:
    """Return the first and last date, ignoring a few far from the rest, such as 1970."""
    trim = len(dated) // 100
    low, high = dated[trim], dated[-1 - trim]
    reach = 2 * (high - low)
    near = dated[(dated >= low - reach) & (dated <= high + reach)] if high > low else dated
    return near[0].item(), near[-1].item()


def _periods(selected: Selected, bins: Bins, checked: Checked) -> list[Period]:
    """Join bins into periods that have enough checked posts, and correct each period's shares.

    The cuts depend only on the posts' dates. Choosing them by the labels would bias the intervals.
    """
    count = len(bins.edges) - 1
    sampled = np.isin(selected.originals, checked.indices)
    numbers = np.bincount(bins.codes[sampled], minlength=count)[:count].tolist()
    enough, cuts = max(CHECKED_A_PERIOD, sum(numbers) // 12), [0]
    for edge in range(1, count):
        if min(sum(numbers[cuts[-1] : edge]), sum(numbers[edge:])) >= enough:
            cuts.append(edge)
    if len(cuts) < 2:
        return []
    codes = np.searchsorted([*cuts, count], bins.codes, side="right") - 1
    names, emotions = dict.fromkeys(range(len(cuts)), ""), list(selected.table.emotions)
    edges = [bins.edges[cut] for cut in (*cuts, count)]
    groups = summarise(selected, codes, names, emotions, checked)
    return [Period(edges[n], edges[n + 1], own) for n, own in groups.items() if own.corrected]
