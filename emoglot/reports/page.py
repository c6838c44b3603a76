"""Putting a report together: one HTML file, and its figures as files."""

import base64
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import polars as pl

from emoglot.corpus.summary import Column
from emoglot.errors import InputError
from emoglot.exports.pseudonyms import Pseudonyms, is_shareable
from emoglot.exports.writers import as_text
from emoglot.languages.codes import language_name
from emoglot.posts import NEUTRAL, Labelled
from emoglot.reports import diagnostics, drawing, figures, methods
from emoglot.reports.drawing import Chart
from emoglot.reports.files import PAGE
from emoglot.statistics import shares
from emoglot.statistics.checking import read_checked
from emoglot.statistics.labelled_corpus import MAP_POSTS, LabelledCorpus

EXAMPLES = 3
EXAMPLE_CHARS = 400


class ExamplePost(NamedTuple):
    row: Labelled
    value: float


def build(
    table: LabelledCorpus,
    checked_path: Path | None = None,
    pseudonym_key: bytes | None = None,
    with_figures: bool = False,
) -> dict[str, bytes]:
    """Return the page under `PAGE`, and if asked each figure as SVG and PNG with its CSV."""
    pseudonyms = None if pseudonym_key is None else Pseudonyms(pseudonym_key)
    check_groupings(table.groupings, pseudonyms is not None)
    checked = read_checked(checked_path, table) if checked_path else None
    languages = shares.groups(table, pl.col("language"))
    names = {g.key: language_name(g.key) if g.key else "(unknown)" for g in languages}
    groupings = {
        column: shares.groups(table, pl.col(f"by_{n}"), shares.MAX_GROUPS)
        for n, column in enumerate(table.groupings)
    }
    sample = table.diagnostics(table.draw(MAP_POSTS, 0)) if table.diagnostics else None
    cosines = sorted(
        (cosine, position)
        for position, cosine in (
            zip(sample.positions, sample.cosines, strict=True) if sample else ()
        )
        if cosine is not None
    )
    strongest = _strongest(table)
    unscored = _unscored(table)
    # Example translations, evenly spaced from the lowest cosine to the highest.
    translated = cosines[:: max(1, len(cosines) // 6)][:8]
    wanted = {
        *(position for found in strongest.values() for _, position in found),
        *(group.position for found in groupings.values() for group in found),
        *(position for _, _, position in unscored),
        *(position for _, position in translated),
    }
    rows = dict(zip(wanted, table.rows(list(wanted)), strict=True))
    if pseudonyms:
        pseudonyms.learn_names(table.posts())
        rows = {position: pseudonyms.apply(row, table.groupings) for position, row in rows.items()}

    context: dict[str, Any] = {
        "table": table,
        "title": _title(table, pseudonyms is not None),
        "pseudonymised": pseudonyms is not None or table.provenance.get("pseudonymised"),
        "repeats": len(table.scored) - table.scored["text_key"].n_unique(),
        "unscored": [(status, count, rows[position].note) for status, count, position in unscored],
        "names": names,
        "qualities": methods.qualities(table, languages),
        "checked": checked,
        "verdicts": {e: checked.verdict(e) for e in table.emotions} if checked else {},
        "sides": {
            name: (share, checked.verdict(name) if checked and name in checked.truth else None)
            for name, share in shares.side_shares(table).items()
        },
        "examples": {e: _distinct(found, rows) for e, found in strongest.items()},
        "translations": [ExamplePost(rows[position], cosine) for cosine, position in translated],
        "methods": methods.paragraph(table, languages, checked),
        "line": shares.timeline(table, checked),
        "distinct": [table.scored[f"by_{n}"].n_unique() for n in range(len(groupings))],
    }
    with drawing.style():
        charts: list[Chart | None] = []
        for whole in shares.groups(table, pl.col("status")):  # none if nothing was scored
            context["whole"] = whole
            charts.append(figures.overall(whole, context["verdicts"]))
            charts.append(context["line"] and figures.over_time(whole, context["line"]))
            named = [g._replace(key=names[g.key]) for g in languages[: shares.MAX_GROUPS]]
            if len(named) > 1:
                charts.append(figures.by_group("language", "language", whole, named))
            for n, (column, found) in enumerate(groupings.items(), 1):
                named = [g._replace(key=_cell(rows[g.position], column)) for g in found]
                charts.append(figures.by_group(f"by-{n}", column, whole, named))
            both = shares.together(table)
            if any(count for (a, b), count in both.items() if a != b):
                charts.append(figures.pairs(whole, both))
            charts.append(sample and diagnostics.embedding_map(table, sample, names))
            if cosines:
                least = table.provenance["pipeline"]["translator"]["min_cosine"]
                charts.append(diagnostics.cosine_histogram([c for c, _ in cosines], least))
        drawn = {chart.name: chart for chart in charts if chart}
        files = {f"{name}.csv": chart.numbers() for name, chart in drawn.items()}
        for format in ("svg", "png") if with_figures else ("svg",):
            files |= {f"{name}.{format}": chart.image(format) for name, chart in drawn.items()}
    page = {PAGE: _render(context | {"charts": drawn, "files": files})}
    return page | files if with_figures else page


def check_groupings(columns: Sequence[str], pseudonymised: bool) -> None:
    for column in columns:
        if (
            pseudonymised
            and column not in ("author", "source")
            and not is_shareable(Column(column))
        ):
            raise InputError(
                f"The column {column} could name someone, so a pseudonymised report cannot group "
                "by it."
            )


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _title(table: LabelledCorpus, pseudonymised: bool) -> str:
    inputs = [file["name"] for file in table.provenance.get("inputs", [])]
    if pseudonymised or table.provenance.get("pseudonymised") or not inputs:
        return f"Emotions in {len(table.frame):,} posts"
    return f"Emotions in {inputs[0]}{f' and {len(inputs) - 1:,} more' if inputs[1:] else ''}"


def _cell(row: Labelled, column: str) -> str:
    own = {"author": row.post.author, "source": row.post.source}
    return as_text(own[column] if column in own else row.post.extra.get(column)) or "(blank)"


def _strongest(table: LabelledCorpus) -> dict[str, list[tuple[float, int]]]:
    """Return each emotion's highest (score, position) pairs, with spares to replace repeats."""
    return {
        emotion: table.scored.lazy()
        .filter(pl.col(f"has_{n}"))
        .group_by("text_key")
        .agg(pl.col(f"score_{n}").max().alias("score"), pl.col("position").min())
        .sort("score", "position", descending=[True, False])
        .head(30 * EXAMPLES)
        .select("score", "position")
        .collect()
        .rows()
        for emotion, n in table.emotions.items()
        if emotion != NEUTRAL
    }


def _distinct(found: list[tuple[float, int]], rows: dict[int, Labelled]) -> list[ExamplePost]:
    """Return the first examples that do not share most of their words with an earlier one."""
    kept: list[tuple[set[str], ExamplePost]] = []
    for score, position in found:
        written = rows[position].post.text[:2000].casefold().split()
        plain = (word for word in written if not word.startswith(("@", "http", "link_")))
        words = {"".join(filter(str.isalpha, word)) for word in plain} - {"", "rt"} or set(written)
        if all(len(words & other) < 0.6 * len(words | other) for other, _ in kept):
            kept.append((words, ExamplePost(rows[position], score)))
    return [example for _, example in kept[:EXAMPLES]]


def _unscored(table: LabelledCorpus) -> list[tuple[str, int, int]]:
    """Return (status, count, first position) for each status and each unsupported language."""
    language = pl.when(pl.col("status") == "unsupported_language").then("language")
    found = (
        table.frame.filter(pl.col("status") != "ok")
        .group_by("status", language.alias("refused"))
        .agg(pl.len(), pl.col("position").min())
        .sort("len", "position", descending=[True, False])
    )
    return found.select("status", "len", "position").rows()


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
    }
    colours = {e: drawing.colour(e, list(context["table"].emotions)) for e in context["examples"]}
    return environment.get_template(PAGE).render(context, colours=colours).encode()
