"""What the figures share: their look, and how they are saved with their numbers."""

import csv
import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from emoglot.corpus.platforms.emoglot_export import escape_formula
from emoglot.posts import NEUTRAL

WIDTH_INCHES = 9
INK, GREY = "#1f2933", "#7b8794"
# Six of Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
PALETTE = ["#D55E00", "#009E73", "#CC79A7", "#E69F00", "#0072B2", "#56B4E9", "#882255", "#999933"]
_USUAL = dict(
    zip(["anger", "disgust", "fear", "joy", "sadness", "surprise"], PALETTE, strict=False)
)
_STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, so the browser's fonts can draw any script
    "svg.hashsalt": "emoglot",
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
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
    if set(emotions) - {NEUTRAL} <= _USUAL.keys():
        return _USUAL[emotion]
    return PALETTE[emotions.index(emotion) % len(PALETTE)]


def canvas(height_inches: float) -> Figure:
    return Figure(figsize=(WIDTH_INCHES, height_inches), layout="constrained")


def percent(axes: Axes, along: str, ticks: int) -> None:
    axis = getattr(axes, f"{along}axis")
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axis.grid(True)


@dataclass(frozen=True)
class Chart:
    name: str
    description: str  # the image's alt text
    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def image(self, format: str) -> bytes:
        if layout := self.figure.get_layout_engine():
            # Lay the figure out once. With a layout engine set, every save draws it twice.
            layout.execute(self.figure)
            self.figure.set_layout_engine(None)
        file = io.BytesIO()
        self.figure.savefig(file, format=format, dpi=200, metadata={"Date": None})
        return file.getvalue()

    def numbers(self) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows([list(map(_cell, row)) for row in (self.header, *self.rows)])
        return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6)
    return escape_formula(value) if isinstance(value, str) else value
