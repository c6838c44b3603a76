"""Figures of each emotion's share: overall, over time, by group, and in pairs."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from emoglot.posts import NEUTRAL
from emoglot.reports import drawing
from emoglot.reports.drawing import GREY, INK, Chart, canvas, colour, percent
from emoglot.reports.sizes import Size
from emoglot.statistics.findings import Share
from emoglot.statistics.shares import Group
from emoglot.statistics.timeline import Timeline

MAX_PANELS = 8
_SHARE = ("share", "low", "high")
_CORRECTED = [f"corrected_{name}" for name in _SHARE]


def panels(whole: Group) -> list[str]:
    """Return the emotions that get a panel: the commonest, up to `MAX_PANELS`."""
    common = sorted(whole.model, key=lambda e: -whole.model[e].value)[:MAX_PANELS]
    return [emotion for emotion in whole.model if emotion in common]


def _numbers(group: Group, emotion: str, with_corrected: bool) -> list[float | None]:
    corrected = group.corrected.get(emotion, [None] * 3) if with_corrected else []
    return [*group.model[emotion], *corrected]


def overall(whole: Group, counts: dict[str, int], size: Size) -> Chart:
    emotions, both = list(whole.model), bool(whole.corrected)
    shares, places = list(whole.model.values()), np.arange(len(emotions))
    figure = canvas(size, 0.6 + (0.46 if both else 0.36) * len(emotions))
    axes = figure.subplots()
    lift = 0.17 if both else 0
    axes.barh(
        places - lift,
        [share.value for share in shares],
        0.62 - lift,
        xerr=drawing.bars(shares),
        color=[colour(emotion, emotions) for emotion in emotions],
        error_kw={"elinewidth": 1, "ecolor": INK},
    )
    marks = dict(zip((places - lift).tolist(), shares, strict=True))
    if both:
        fixed = {emotions.index(emotion) + 0.24: own for emotion, own in whole.corrected.items()}
        drawing.points(axes, fixed, "corrected")
        marks |= fixed
    for place, share in marks.items():
        at = share.high, place
        axes.annotate(f"{share.value:.1%}", at, (5, 0), textcoords="offset points", va="center")
    drawing.legend(figure, {"model", "corrected"} if both else {"model"}, model_marker="s")
    axes.set_yticks(places, emotions, color=INK)
    axes.invert_yaxis()
    axes.set_xlim(0, (1.25 if size.narrow else 1.1) * max(share.high for share in marks.values()))
    percent(axes, "x", 4 if size.narrow else 7)
    said = ", ".join(f"{emotion} {share.value:.1%}" for emotion, share in whole.model.items())
    header = ["emotion", "posts", *_SHARE, *(_CORRECTED if both else [])]
    rows = [[emotion, counts[emotion], *_numbers(whole, emotion, both)] for emotion in emotions]
    return Chart("shares", f"The model's shares of the posts: {said}.", figure, header, rows)


def over_time(whole: Group, line: Timeline, size: Size) -> Chart:
    shown, across = panels(whole), 1 if size.narrow else 2
    down = ceil((len(shown) + 1) / across)
    figure = canvas(size, 0.6 + (1.25 if size.narrow else 1.75) * down)
    grid = figure.subplots(down, across, sharex=True, squeeze=False).ravel()
    edges, zone = date2num(line.edges), line.edges[0].tzinfo
    middles = (edges[:-1] + edges[1:]) / 2
    filled = np.array([False, *map(bool, line.bins), False])
    lone = filled[1:-1] & ~filled[:-2] & ~filled[2:]  # a band needs two bins side by side
    for axes, emotion in zip(grid, shown, strict=False):
        share, low, high = np.array([g.model[emotion] if g else [np.nan] * 3 for g in line.bins]).T
        tint = colour(emotion, list(whole.model))
        axes.fill_between(middles, low, high, color=tint, alpha=0.2, linewidth=0)
        if lone.any():
            axes.vlines(middles[lone], low[lone], high[lone], tint, alpha=0.35, lw=4, gid="lone")
        axes.plot(middles, share, color=tint, marker=".", markersize=3, linewidth=1.4)
        if periods := [period for period in line.periods if emotion in period.group.corrected]:
            spans = np.array([date2num([period.start, period.stop]) for period in periods])
            fixed = [period.group.corrected[emotion] for period in periods]
            places = dict(zip(spans.mean(axis=1), fixed, strict=True))
            drawing.points(axes, places, "corrected", upright=True)
            axes.hlines([share.value for share in fixed], *spans.T, color=INK, linewidth=0.5)
        axes.set_title(emotion)
        axes.set_ylim(bottom=0)
        percent(axes, "y", 3 if size.narrow else 4)
    volume = grid[len(shown)]
    volume.stairs([g.posts if g else 0 for g in line.bins], edges, fill=True, color="#b8c2cc")
    volume.set_title(f"posts per {line.unit}")
    volume.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    volume.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    volume.set_xlim(edges[0], edges[-1])
    volume.xaxis.set_major_locator(locator := AutoDateLocator(zone, minticks=3, maxticks=7))
    volume.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))
    for unused in grid[len(shown) + 1 :]:
        unused.remove()
        grid[len(shown) - 1].tick_params(labelbottom=True)
    drawing.legend(figure, {"model", "corrected"} if line.periods else {"model"})
    rows: list[list[object]] = [
        ["model", start.isoformat(), stop.isoformat(), group.posts, emotion, *share]
        for start, stop, group in zip(line.edges, line.edges[1:], line.bins, strict=False)
        if group
        for emotion, share in group.model.items()
    ]
    rows += [
        ["corrected", start.isoformat(), stop.isoformat(), group.checked, emotion, *share]
        for start, stop, group in line.periods
        for emotion, share in group.corrected.items()
    ]
    header = ["series", "start", "stop", "posts", "emotion", *_SHARE]
    said = f"Each emotion's share, and the number of posts, per {line.unit}."
    return Chart("time", said, figure, header, rows)


def by_group(name: str, title: str, whole: Group, groups: Sequence[Group], size: Size) -> Chart:
    shown, both = panels(whole), any(group.corrected for group in groups)
    names = [group.name for group in groups]
    counts = [f" ({group.posts:,})" for group in groups]
    figure, grid, places = drawing.row_panels(size, shown, names, counts)
    for axes, emotion in zip(grid, shown, strict=True):
        axes.axvline(whole.model[emotion].value, color=GREY, linewidth=0.8, linestyle=":")
        lift, tint = 0.17 if both else 0, colour(emotion, list(whole.model))
        model: dict[float, Share] = {}
        fixed: dict[float, Share] = {}
        for place, group in zip(places, groups, strict=True):
            model[place - lift] = group.model[emotion]
            if emotion in group.corrected:
                fixed[place + lift] = group.corrected[emotion]
        drawing.points(axes, model, "model", tint)
        drawing.points(axes, fixed, "corrected")
        axes.set_xlim(left=0)
        percent(axes, "x", 2)
    drawing.legend(figure, {"model", "corrected"} if both else {"model"})
    header = [title, "posts", "emotion", *_SHARE, *(_CORRECTED if both else [])]
    rows = [[g.name, g.posts, e, *_numbers(g, e, both)] for g in groups for e in whole.model]
    said = f"Each emotion's share by {title}, for {len(groups)} groups."
    return Chart(name, said, figure, header, rows)


def pairs(whole: Group, both: dict[tuple[str, str], tuple[int, float]], size: Size) -> Chart:
    shown = [emotion for emotion in panels(whole) if emotion != NEUTRAL]
    parts = {
        (a, b): w / both[a, a][1] for (a, b), (_, w) in both.items() if a != b and both[a, a][1]
    }
    cells = np.array([[parts.get((a, b), np.nan) for b in shown] for a in shown])
    figure = canvas(size, (1.3 if size.narrow else 0.9) + 0.4 * len(shown))
    axes = figure.subplots()
    axes.pcolormesh(cells, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=2)
    for (row, column), part in np.ndenumerate(cells):
        if not np.isnan(part):
            ink = "white" if part > 0.55 else INK
            axes.text(column + 0.5, row + 0.5, f"{part:.0%}", ha="center", va="center", color=ink)
    middles, gap = np.arange(len(shown)) + 0.5, "\n" if size.narrow else " "
    also = [f"also {emotion}" for emotion in shown]
    axes.set_xticks(middles, also, color=INK, rotation=90 if size.width < 7.5 else 0)
    axes.set_yticks(middles, [f"{e}{gap}({both[e, e][0]:,})" for e in shown], color=INK)
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    rows = [[a, b, both[a, b][0], part] for (a, b), part in parts.items()]
    said = "Of the posts that the model gives one emotion, the share that also has each other."
    return Chart("together", said, figure, ["emotion", "also", "posts", "share"], rows)
