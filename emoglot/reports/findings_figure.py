"""The figure of a table of shares, differences or coefficients: a panel a label."""

from typing import Any

from emoglot.errors import InputError
from emoglot.reports import drawing
from emoglot.reports.drawing import GREY, Chart, colour, percent
from emoglot.reports.sizes import Size
from emoglot.statistics.findings import Findings, Share

MAX_ROWS, MAX_PANELS = 60, 16
# The column that is drawn, and what its axis says.
_KINDS = {
    "shares": ("share", "share"),
    "differences": ("difference", "difference in percentage points"),
    "regression": ("coefficient", "log odds"),
}


def draw_findings(findings: Findings, format: str, size: Size) -> bytes:
    if findings.kind not in _KINDS:
        raise InputError("Themes are a table, and have no figure.")
    rows = [row for row in findings.rows if row.get("p_adjusted", 0) is not None]  # no intercept
    labels = list(dict.fromkeys(row["label"] for row in rows))
    keys = list(dict.fromkeys(_key(findings, row) for row in rows))
    if len(keys) > MAX_ROWS or len(labels) > MAX_PANELS:
        raise InputError(
            f"A figure holds {MAX_ROWS} rows and {MAX_PANELS} labels, and this one would have "
            f"{len(keys):,} and {len(labels)}. Choose fewer groups or labels."
        )
    column, meaning = _KINDS[findings.kind]
    with drawing.style():
        names = [name for name, _ in keys]
        figure, grid, places = drawing.row_panels(size, labels, names)
        for axes, label in zip(grid, labels, strict=True):
            for method in "model", "corrected":
                found = {
                    places[keys.index(_key(findings, row))]: Share(
                        row[column], row["low"], row["high"]
                    )
                    for row in rows
                    if (row["label"], row["method"]) == (label, method)
                }
                drawing.points(axes, found, method, colour(label, labels))
            if findings.kind == "shares":
                axes.set_xlim(left=0)
            else:
                axes.axvline(0, color=GREY, linewidth=0.8)
            ticks = 2 if len(labels) > 2 else 4
            if findings.kind == "regression":
                axes.locator_params("x", nbins=ticks)
            else:
                percent(axes, "x", ticks, "%" if findings.kind == "shares" else "")
        figure.supxlabel(f"{meaning}, with 95% interval", fontsize=8.5)
        drawing.legend(figure, {row["method"] for row in rows})
        return Chart(findings.kind, meaning, figure, [], []).image(format)


def _key(findings: Findings, row: dict[str, Any]) -> tuple[str, object]:
    """Return a row's name, and what else tells it from the other rows of its label."""
    if findings.kind == "shares":
        levels = tuple(row[name] for name in findings.columns[: findings.columns.index("label")])
        return ", ".join(filter(None, levels)) or "all", levels
    if findings.kind == "regression":
        levels = row["group"], row["versus"]
        return " vs ".join(levels) if row["group"] else row["term"], row["term"]
    within = " vs ".join(filter(None, (row["within"], row["within_versus"])))
    return f"{within}{': ' if within else ''}{row['group']} vs {row['versus']}", row["by"]
