"""Putting a report together: one HTML file, and its figures as files."""

import base64
import io
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jinja2
import numpy as np

from emoglot.errors import InputError
from emoglot.languages.codes import language_name
from emoglot.reports import diagnostics, drawing, examples, figures
from emoglot.reports.drawing import Chart
from emoglot.reports.examples import ExamplePost
from emoglot.reports.files import PAGE
from emoglot.reports.names import direction
from emoglot.reports.quality import qualities
from emoglot.reports.sizes import PAGE_WIDTH, PHONE_WIDTH, Size
from emoglot.statistics import methods, shares
from emoglot.statistics.agreement import agreement
from emoglot.statistics.groupings import BLANK, Term
from emoglot.statistics.labelled_corpus import Diagnostics
from emoglot.statistics.selection import describe_left_out
from emoglot.statistics.shares import Group
from emoglot.statistics.study import Study, warnings
from emoglot.statistics.timeline import timeline

MAX_GROUPS = 20
MAP_POSTS = 500
EXAMPLE_CHARS = 400
_LANGUAGE = (Term("language"),)

type Drawer = Callable[[Size], Chart]


class Section(NamedTuple):
    """One grouping's part of the page."""

    chart: str
    title: str
    groups: list[Group]  # the largest
    total: int  # of groups


def build(study: Study, figure_size: Size | None = None) -> dict[str, bytes]:
    """Return the page under `PAGE`. With a size, also each figure as SVG, PNG, PDF and CSV."""
    context, drawers = _contents(study)
    with drawing.style():
        charts = {chart.name: chart for chart in (draw(PAGE_WIDTH) for draw in drawers)}
        files = {f"{name}.csv": chart.numbers() for name, chart in charts.items()}
        files |= {f"{name}.svg": chart.image("svg") for name, chart in charts.items()}
        narrow = {own.name: own.image("svg") for own in (draw(PHONE_WIDTH) for draw in drawers)}
        page = {PAGE: _render(context | {"charts": charts, "files": files, "narrow": narrow})}
        if figure_size is None:
            return page
        for draw, chart in zip(drawers, charts.values(), strict=True):
            chart = chart if figure_size == PAGE_WIDTH else draw(figure_size)
            for format in drawing.FORMATS:
                try:
                    files[f"{chart.name}.{format}"] = chart.image(format)
                except InputError as error:  # a missing font costs only this file
                    files[f"{chart.name}.{format}.missing.txt"] = f"{error}\n".encode()
    return page | files


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _contents(study: Study) -> tuple[dict[str, Any], list[Drawer]]:
    table, selected, checked = study.table, study.selected, study.checked
    languages = (
        selected.column("language").value_counts().sort("count", "language", descending=True)
    )
    names = {code: language_name(code) if code else "(unknown)" for code in languages["language"]}
    sample = None
    if table.diagnostics:
        chosen = np.random.default_rng(0).permutation(selected.indices)[:MAP_POSTS]
        sample = table.diagnostics(table.positions[chosen].tolist())
    context: dict[str, Any] = {
        "table": table,
        "selected": selected,
        "title": _title(study),
        "warnings": [*warnings(table), *(checked.notes if checked else ())],
        "left_out": describe_left_out(selected),
        "conditions": methods.conditions(selected),
        "pseudonymised": selected.pseudonymiser or table.provenance.get("pseudonymised"),
        "names": names,
        "qualities": qualities(table.provenance, dict(languages.rows())),
        "checked": checked,
        "agreement": {k: agreement(k, own) for k, own in checked.labels.items()} if checked else {},
        "methods": methods.paragraph(selected, checked, methods.SHARES, methods.BOTH_SHOWN),
        **_quotations(study, sample),
    }
    if not len(selected):
        return context, []

    one_group, labels = np.zeros(len(selected), np.int64), table.match_labels(())
    context["all"] = everything = shares.summarise(selected, one_group, {0: ""}, labels, checked)[0]
    whole = everything._replace(
        model={emotion: everything.model[emotion] for emotion in table.emotions},
        corrected={k: own for k, own in everything.corrected.items() if k in table.emotions},
    )
    counts = {e: int(table.values("has", e)[selected.indices].sum()) for e in table.emotions}
    drawers: list[Drawer] = [partial(figures.overall, whole, counts)]
    if line := timeline(selected, checked):
        drawers.append(partial(figures.over_time, whole, line))
    sections = [_section(study, "language", _LANGUAGE, names)] if len(names) > 1 else []
    groupings = (terms for terms in selected.groupings if terms != _LANGUAGE)
    sections += (_section(study, f"by-{n}", terms, {}) for n, terms in enumerate(groupings, 1))
    drawers += (partial(figures.by_group, s.chart, s.title, whole, s.groups) for s in sections)
    both = shares.together(selected)
    if any(weight for (a, b), (_, weight) in both.items() if a != b):
        drawers.append(partial(figures.pairs, whole, both))
    if sample and (points := diagnostics.map_points(table, sample, names)):
        drawers.append(partial(diagnostics.embedding_map, points, list(table.emotions)))
    if sample and (cosines := [cosine for cosine in sample.cosines if cosine is not None]):
        least = table.provenance["pipeline"]["translator"]["min_cosine"]
        drawers.append(partial(diagnostics.cosine_histogram, cosines, least))
    repeats = len(selected) - len(selected.clusters.distinct)
    return context | {"line": line, "sections": sections, "repeats": repeats}, drawers


def _section(study: Study, chart: str, terms: Sequence[Term], spelt: dict[Any, str]) -> Section:
    """The largest groups come first, unless they are periods or crossed, which have an order."""
    groups, emotions = study.selected.groups(terms), list(study.table.emotions)
    largest = np.argsort(-np.bincount(groups.codes), kind="stable")[:MAX_GROUPS].tolist()
    order = sorted(largest) if terms[1:] or terms[0].form else largest
    spelt = spelt | {BLANK: spelt.get(None, BLANK)}
    names = {group: spelt.get(name := groups.name(group), name) for group in order}
    found = shares.summarise(study.selected, groups.codes, names, emotions, study.checked)
    return Section(chart, ",".join(map(str, terms)), list(found.values()), len(groups.keys))


def _quotations(study: Study, sample: Diagnostics | None) -> dict[str, Any]:
    strongest, unscored = examples.strongest(study.selected), examples.unscored(study.table)
    pairs = zip(sample.cosines, sample.positions, strict=True) if sample else ()
    cosines = sorted((cosine, position) for cosine, position in pairs if cosine is not None)
    # Example translations, evenly spaced from the lowest cosine to the highest.
    translated = cosines[:: max(1, len(cosines) // 6)][:8]
    quoted: tuple[Sequence[tuple[Any, ...]], ...] = (*strongest.values(), unscored, translated)
    wanted = list({entry[-1] for found in quoted for entry in found})
    rows = dict(zip(wanted, study.table.rows(wanted), strict=True))
    if hide := study.selected.pseudonymiser:
        rows = {position: hide.row(row) for position, row in rows.items()}
    return {
        "unscored": [(status, count, rows[position].note) for status, count, position in unscored],
        "examples": {emotion: examples.unlike(own, rows) for emotion, own in strongest.items()},
        "translations": [ExamplePost(rows[position], cosine) for cosine, position in translated],
    }


def _title(study: Study) -> str:
    provenance = study.table.provenance
    inputs = [file["name"] for file in provenance.get("inputs", [])]
    if study.selected.pseudonymiser or provenance.get("pseudonymised") or not inputs:
        return f"Emotions in {len(study.table.frame):,} posts"
    return f"Emotions in {inputs[0]}{f' and {len(inputs) - 1:,} more' if inputs[1:] else ''}"


def _render(context: dict[str, Any]) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("emoglot.reports", "."),
        autoescape=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "base64": lambda content: base64.b64encode(content).decode(),
        "excerpt": lambda text: text if len(text) <= EXAMPLE_CHARS else f"{text[:EXAMPLE_CHARS]}…",
        "direction": direction,
    }
    colours = {e: drawing.colour(e, list(context["table"].emotions)) for e in context["examples"]}
    return environment.get_template(PAGE).render(context, colours=colours).encode()
