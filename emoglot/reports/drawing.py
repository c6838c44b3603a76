"""What the figures share: their look, and how they are saved with their numbers."""

import io
import threading
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import ceil
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from emoglot.errors import InputError
from emoglot.posts import NEUTRAL
from emoglot.reports.fonts import ADVICE, OWN_FONT, supply_fonts
from emoglot.reports.names import fit_names
from emoglot.reports.sizes import Size
from emoglot.statistics.findings import Share, as_csv

FORMATS = ("svg", "png", "pdf")
INK, GREY = "#1f2933", "#7b8794"
# Six of Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
PALETTE = ["#D55E00", "#009E73", "#CC79A7", "#E69F00", "#0072B2", "#56B4E9", "#882255", "#999933"]
_USUAL = dict(
    zip(["anger", "disgust", "fear", "joy", "sadness", "surprise"], PALETTE, strict=False)
)
_STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, so the browser's fonts can draw any script
    "svg.hashsalt": "emoglot",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": [OWN_FONT, "Verdana"],
    "font.size": 9.5,
    "timezone": "UTC",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#cbd2d9",
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "grid.color": "#e9edf1",
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
    "text.color": INK,
    "legend.frameon": False,
}
_drawing = threading.Lock()  # Matplotlib's settings are global


@contextmanager
def style() -> Iterator[None]:
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
        yield


def colour(emotion: str, emotions: Sequence[str]) -> str:
    if emotion == NEUTRAL:
        return GREY
    spare = [tint for tint in PALETTE if tint not in map(_USUAL.get, emotions)]
    others = [other for other in emotions if other not in _USUAL and other != NEUTRAL]
    return _USUAL.get(emotion) or spare[others.index(emotion) % len(spare)]


def canvas(size: Size, height_inches: float) -> Figure:
    return Figure(figsize=(size.width, size.height or height_inches), layout="constrained")


def row_panels(
    size: Size, titles: Sequence[str], names: Sequence[str], endings: Sequence[str] = ()
) -> tuple[Figure, list[Axes], list[float]]:
    """Return panels that share named rows, and the rows' places. They wrap to fit the width."""
    letters = 19 if size.narrow else 28
    fitted = fit_names(names, letters)
    for row, ending in enumerate(endings):
        last = fitted[row].rpartition("\n")[2]
        fitted[row] += ending if len(last + ending) <= letters + 3 else f"\n{ending.strip()}"
    heights = [0.4 + 0.6 * len(name.splitlines()) for name in fitted]
    places = [top - own / 2 for top, own in zip(accumulate(heights), heights, strict=True)]
    margin = 0.07 * max(len(line) for name in fitted for line in name.splitlines())
    down = ceil(len(titles) / max(1, int((size.width - margin) / 0.85)))
    across = ceil(len(titles) / down)
    figure = canvas(size, 0.5 + down * (0.6 + 0.27 * sum(heights)))
    grid = figure.subplots(down, across, squeeze=False).ravel().tolist()
    for unused in grid[len(titles) :]:
        unused.remove()
    for number, (axes, title) in enumerate(zip(grid, titles, strict=False)):
        axes.set_title(title.replace("_", "\n" if across > 2 else " "))
        axes.set_yticks(*((places, fitted) if number % across == 0 else ([], [])), color=INK)
        axes.set_ylim(sum(heights), 0)
        axes.tick_params(left=False, labelsize=8.5)
    return figure, grid[: len(titles)], places


def bars(shares: Collection[Share]) -> list[list[float]]:
    return [[s.value - s.low for s in shares], [s.high - s.value for s in shares]]


def points(
    axes: Axes, shares: Mapping[float, Share], method: str, tint: str = INK, upright: bool = False
) -> None:
    """Draw estimates by their places: the model's as coloured dots, corrected ones as diamonds."""
    if shares:
        look: Any = {"fmt": "o", "c": tint} if method == "model" else {"fmt": "D", "c": INK}
        places, values = list(shares), [share.value for share in shares.values()]
        look["yerr" if upright else "xerr"] = bars(shares.values())
        axes.errorbar(*((places, values) if upright else (values, places)), ms=3.5, lw=1.1, **look)


def legend(figure: Figure, methods: Collection[str], model_marker: str = "o") -> None:
    """Say in the figure itself which marks are corrected, since it may be shown alone."""
    marks = {
        "model": (model_marker, GREY, "the model's" + (", uncorrected" * (len(methods) == 1))),
        "corrected": ("D", INK, "corrected with checked posts"),
    }
    handles = [
        Line2D([], [], marker=marker, color=tint, ms=4, linestyle="", label=words)
        for method, (marker, tint, words) in marks.items()
        if method in methods
    ]
    spacing = {"handletextpad": 0, "columnspacing": 0.6, "borderpad": 0, "fontsize": 8.5}
    across = 2 if figure.get_figwidth() > 3.2 else 1
    figure.legend(handles=handles, loc="outside upper right", ncols=across, **spacing)


def percent(axes: Axes, along: str, ticks: int, sign: str = "%") -> None:
    axis = getattr(axes, f"{along}axis")
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 9):g}{sign}".replace("-", "−"))
    axis.grid(True)


@dataclass(frozen=True)
class Chart:
    name: str
    description: str  # the image's alt text
    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    @cached_property
    def missing_letters(self) -> str:
        """Those that a PNG or a PDF cannot show. In an SVG, the reader's own fonts draw them."""
        return supply_fonts(self.figure)

    def image(self, format: str) -> bytes:
        if self.missing_letters and format != "svg":
            raise InputError(
                f"No installed font has the letters {self.missing_letters[:10]}. {ADVICE} An SVG "
                "figure needs none."
            )
        if layout := self.figure.get_layout_engine():
            # Lay the figure out once. With a layout engine set, every save draws it twice.
            layout.execute(self.figure)
            self.figure.set_layout_engine(None)
        file, undated = io.BytesIO(), {"CreationDate" if format == "pdf" else "Date": None}
        self.figure.savefig(file, format=format, dpi=200, metadata=undated)
        return file.getvalue()

    def numbers(self) -> bytes:
        return as_csv(self.header, self.rows)
