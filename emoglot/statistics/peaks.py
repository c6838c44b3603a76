"""Peaks in time: where a label's share, or the number of posts, stands out most."""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from emoglot.statistics import cells as read
from emoglot.statistics.estimates import Estimator
from emoglot.statistics.intervals import limits, simultaneous_z
from emoglot.statistics.labelled_corpus import Floats, Mask
from emoglot.statistics.selection import Selected
from emoglot.statistics.timeline import time_bins

_LEAST_RISE = 1.25  # over the usual share
_LEAST_SURGE = 3  # times the usual number of posts


class Peak(NamedTuple):
    name: str
    inside: Mask  # for each selected post


def given_peak(selected: Selected, text: str) -> Peak:
    """Read a date such as 2026-04, or a first and a last such as 2026-04-09..2026-04-14."""
    zone, (first, _, last) = selected.selection.timezone, text.partition("..")
    times = read.times(selected.cells("created_at"), "created_at", zone)
    inside = times.is_between(read.span(first, zone)[0], read.span(last or first, zone)[1], "left")
    return Peak(text, inside.fill_null(False).to_numpy())


def find_peaks(selected: Selected, labels: list[str | None]) -> dict[str | None, Peak]:
    """Return the highest peak of each label that has one. None stands for the number of posts."""
    if (bins := time_bins(selected)) is None:
        return {}
    count, estimator, peaks = len(bins.edges) - 1, Estimator(selected, bins.codes), {}
    for label in labels:
        if label is None:
            posts = estimator.posts[:count]
            excess = posts - 3 * np.sqrt(posts) - _LEAST_SURGE * np.median(posts[posts > 0])
        else:
            shares, sizes = (own[:count] for own in estimator.model(label)[:2])
            low, _ = limits(shares, sizes, simultaneous_z(count))
            excess = np.nan_to_num(low - _LEAST_RISE * np.nanmedian(shares))
        if excess.max() > 0:
            start, stop = _run_around_highest(excess)
            name = f"from {_date(bins.edges[start])}, before {_date(bins.edges[stop])}"
            peaks[label] = Peak(name, (start <= bins.codes) & (bins.codes < stop))
    return peaks


def _run_around_highest(excess: Floats) -> tuple[int, int]:
    top, low = excess.argmax(), np.flatnonzero(excess <= 0)
    return int(low[low < top].max(initial=-1)) + 1, int(low[low > top].min(initial=len(excess)))


def _date(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M}".removesuffix("T00:00")
