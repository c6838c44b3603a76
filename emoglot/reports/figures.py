"""Figures of each emotion's share: overall, over time, by group, and in pairs."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from emoglot.posts import NEUTRAL
from emoglot.reports.drawing import GREY, INK, Chart, canvas, colour, percent
from emoglot.statistics.checking import Verdict
from emoglot.statistics.intervals import Share
from emoglot.statistics.shares import Group, Timeline

MAX_PANELS = 8
_SHARE = ("share", "low", "high")


def _bars(shares: Sequence[Share]) -> list[list[float]]:
    return [[s.value - s.low for s in shares], [s.high - s.value for s in shares]]


def panels(whole: Group) -> list[str]:
    """Return the emotions that get a panel: the commonest, up to `MAX_PANELS`."""
    common = sorted(whole.counts, key=lambda e: -whole.counts[e])[:MAX_PANELS]
    return [emotion for emotion in whole.counts if emotion in common]


def overall(whole: Group, verdicts: dict[str, Verdict]) -> Chart:
    emotions = list(whole.counts)
    shares, places = [whole.share(e) for e in emotions], np.arange(len(emotions))
    figure = canvas(0.6 + (0.46 if verdicts else 0.36) * len(emotions))
    axes = figure.subplots()
    lift = 0.17 if verdicts else 0
    axes.barh(
        places - lift,
        [share.value for share in shares],
        0.62 - lift,
        xerr=_bars(shares),
        color=[colour(emotion, emotions) for emotion in emotions],
        error_kw={"elinewidth": 1, "ecolor": INK},
    )
    marks = [(place - lift, share) for place, share in zip(places, shares, strict=True)]
    header = ["emotion", "posts", *_SHARE]
    rows = [[e, whole.counts[e], *whole.share(e)] for e in emotions]
    if verdicts:
        fixed = [verdicts[emotion].corrected for emotion in emotions]
        values, label = [share.value for share in fixed], "corrected with your labels"
        axes.errorbar(values, places + 0.24, xerr=_bars(fixed), fmt="D", ms=4, c=INK, label=label)
        figure.legend(loc="outside upper right")
        marks += zip(places + 0.24, fixed, strict=True)
        header += [f"corrected_{name}" for name in _SHARE]
        rows = [[*row, *share] for row, share in zip(rows, fixed, strict=True)]
    for place, share in marks:
        at = share.high, place
        axes.annotate(f"{share.value:.1%}", at, (5, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, emotions, color=INK)
    axes.invert_yaxis()
    axes.set_xlim(0, 1.1 * max(share.high for _, share in marks))
    percent(axes, "x", 7)
    said = ", ".join(f"{e} {share.value:.1%}" for e, share in zip(emotions, shares, strict=True))
    return Chart("shares", f"Shares of the scored posts: {said}.", figure, header, rows)


def over_time(whole: Group, line: Timeline) -> Chart:
    shown = panels(whole)
    figure = canvas(0.4 + 1.75 * (len(shown) // 2 + 1))
    grid = figure.subplots(len(shown) // 2 + 1, 2, sharex=True, squeeze=False).ravel()
    edges = date2num(line.edges)
    middles = (edges[:-1] + edges[1:]) / 2
    for axes, emotion in zip(grid, shown, strict=False):
        shares = np.array([g.share(emotion) if g else [np.nan] * 3 for g in line.bins]).T
        tint = colour(emotion, list(whole.counts))
        axes.fill_between(middles, shares[1], shares[2], color=tint, alpha=0.2, linewidth=0)
        axes.plot(middles, shares[0], color=tint, marker=".", markersize=3, linewidth=1.4)
        if line.periods:
            spans = np.array([date2num([period.start, period.stop]) for period in line.periods])
            fixed = [period.shares[emotion] for period in line.periods]
            values = [share.value for share in fixed]
            axes.errorbar(spans.mean(1), values, _bars(fixed), fmt="D", ms=3, c=INK, lw=1)
            axes.hlines(values, *spans.T, color=INK, linewidth=0.5)
        axes.set_title(emotion)
        axes.set_ylim(bottom=0)
        percent(axes, "y", 4)
    volume = grid[len(shown)]
    volume.stairs([g.posts if g else 0 for g in line.bins], edges, fill=True, color="#b8c2cc")
    volume.set_title(f"scored posts per {line.unit}")
    volume.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    volume.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    volume.set_xlim(edges[0], edges[-1])
    volume.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
    volume.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    for unused in grid[len(shown) + 1 :]:
        unused.remove()
        grid[len(shown) - 1].tick_params(labelbottom=True)
    rows: list[list[object]] = [
        ["model", start.isoformat(), stop.isoformat(), group.posts, e, *group.share(e)]
        for start, stop, group in zip(line.edges, line.edges[1:], line.bins, strict=False)
        if group
        for e in whole.counts
    ]
    rows += [
        ["corrected", period.start.isoformat(), period.stop.isoformat(), period.checked, e, *share]
        for period in line.periods
        for e, share in period.shares.items()
    ]
    header = ["series", "start", "stop", "posts", "emotion", *_SHARE]
    said = f"Each emotion's share, and the number of posts, per {line.unit}."
    return Chart("time", said, figure, header, rows)


def by_group(name: str, title: str, whole: Group, groups: Sequence[Group]) -> Chart:
    shown, places = panels(whole), np.arange(len(groups))
    figure = canvas(0.9 + 0.27 * len(groups))
    grid = figure.subplots(1, len(shown), sharey=True, squeeze=False).ravel()
    for axes, emotion in zip(grid, shown, strict=True):
        shares = [group.share(emotion) for group in groups]
        axes.axvline(whole.share(emotion).value, color=GREY, linewidth=0.8, linestyle=":")
        values, tint = [share.value for share in shares], colour(emotion, list(whole.counts))
        axes.errorbar(values, places, xerr=_bars(shares), fmt="o", ms=4, c=tint, lw=1.2)
        axes.set_title(emotion)
        axes.set_xlim(left=0)
        axes.tick_params(left=False, labelsize=8.5)
        percent(axes, "x", 2)
    grid[0].set_yticks(places, [f"{_short(g.key)} ({g.posts:,})" for g in groups], color=INK)
    grid[0].set_ylim(len(groups) - 0.5, -0.5)
    rows = [[g.key, g.posts, e, *g.share(e)] for g in groups for e in whole.counts]
    said = f"Each emotion's share by {title}, for {len(groups)} groups."
    return Chart(name, said, figure, [title, "posts", "emotion", *_SHARE], rows)


def _short(value: str) -> str:
    line = "".join(char if char.isprintable() else " " for char in value[:100])
    # Left-to-right marks keep the count that follows an Arabic or Hebrew name in its place.
    return (
        "\u200e"
        + textwrap.wrap(line.strip() or "(blank)", 24, max_lines=1, placeholder="…")[0]
        + "\u200e"
    )


def pairs(whole: Group, both: dict[tuple[str, str], int]) -> Chart:
    shown = [emotion for emotion in panels(whole) if emotion != NEUTRAL]
    parts = {(a, b): n / both[a, a] for (a, b), n in both.items() if a != b and both[a, a]}
    cells = np.array([[parts.get((a, b), np.nan) for b in shown] for a in shown])
    figure = canvas(0.9 + 0.4 * len(shown))
    axes = figure.subplots()
    axes.pcolormesh(cells, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=2)
    for (row, column), part in np.ndenumerate(cells):
        if not np.isnan(part):
            ink = "white" if part > 0.55 else INK
            axes.text(column + 0.5, row + 0.5, f"{part:.0%}", ha="center", va="center", color=ink)
    middles = np.arange(len(shown)) + 0.5
    axes.set_xticks(middles, [f"also {emotion}" for emotion in shown], color=INK)
    axes.set_yticks(middles, [f"{e} ({whole.counts[e]:,})" for e in shown], color=INK)
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    rows = [[a, b, both[a, b], part] for (a, b), part in parts.items()]
    said = "Of the posts with one emotion, the share that also has each other."
    return Chart("together", said, figure, ["emotion", "also", "posts", "share"], rows)
