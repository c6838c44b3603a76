"""Shares, comparisons and themes, from a job on the service or from an export."""

from collections.abc import Callable
from functools import wraps
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import click
lazy import msgspec

from emoglot_cli import display
from emoglot_cli.commands.study_options import (
    checked_option,
    new_file,
    open_study,
    pseudonymise_option,
    selection_options,
    size_option,
)
lazy from emoglot.reports.files import save_figure, save_file
lazy from emoglot.statistics.findings import Findings, Share

_labels_option = click.option(
    "--label", "labels", multiple=True, metavar="LABEL", help="Only this label. It can be repeated."
)
_figure_option = click.option(
    "--figure", metavar="OUT.pdf", callback=new_file(".pdf", ".svg", ".png"), help="Draw it too."
)
_output_option = click.option(
    "-o",
    "--output",
    metavar="OUT.csv",
    callback=new_file(".csv", ".json"),
    help="Without it, the table is printed.",
)
_methods_option = click.option(
    "--methods", metavar="OUT.txt", callback=new_file(".txt"), help="Write a paragraph to cite."
)


def _findings_command(find: Callable[..., Findings]) -> click.Command:
    """Give a command the options that choose posts, and write or print what it finds."""

    @wraps(find)
    def run(
        output: Path | None,
        methods: Path | None,
        figure: Path | None = None,
        figure_size: str | None = None,
        **options: Any,
    ) -> None:
        inputs = {Path(path).resolve() for path in (options["source"], *options.get("checked", ()))}
        if output and output.resolve() in inputs:
            raise click.UsageError(f"{output} is also an input. Write the results elsewhere.")
        if figure_size and not figure:
            raise click.UsageError("--figure-size goes with --figure.")
        found = find(**options)
        if figure:
            save_figure(found, figure, figure_size)
        if output:
            as_json = output.suffix.lower() == ".json"
            save_file(msgspec.json.encode(found) if as_json else found.csv(), output)
        else:
            (_show_themes if found.kind == "themes" else _show)(found)
        if methods:
            save_file(f"{found.methods}\n".encode(), methods)
        _show_agreement(found)
        written = (f"Wrote {path}" for path in (output, figure, methods) if path)
        for line in *found.notes, *written:
            display.say(line)

    for option in pseudonymise_option, _methods_option, _output_option, selection_options:
        run = option(run)
    return click.command(run)


@_findings_command
@size_option
@_figure_option
@_labels_option
@checked_option
def shares(labels: tuple[str, ...], **options: Any) -> Findings:
    """Give each label's share in each group, with its 95% interval.

    \b
    Example:
      emoglot shares labelled.csv --by event --checked check.xlsx -o shares.csv
    """
    return open_study(**options).shares(labels)


@_findings_command
@size_option
@_figure_option
@click.option("--versus", multiple=True, metavar="GROUP", help="Set the others against this one.")
@click.option(
    "--on",
    multiple=True,
    metavar="TERM",
    help="Regress the label on this instead: a column, likes:log, wave:groups, or a,b with their "
    "interaction.",
)
@_labels_option
@checked_option
def compare(
    labels: tuple[str, ...], versus: tuple[str, ...], on: tuple[str, ...], **options: Any
) -> Findings:
    """Test the differences between groups or periods, or fit a logistic regression.

    With crossed columns, the first one's groups are compared within each of the others', and
    those differences with each other.

    \b
    Example:
      emoglot compare labelled.csv --by created_at:2026-04-09,type --checked check.xlsx
      emoglot compare labelled.csv --label anger --on type --on likes:log --checked check.xlsx
    """
    study = open_study(**options)
    return study.regress(labels, on, versus) if on else study.compare(labels, versus)


@_findings_command
@click.option(
    "--peak", metavar="FIRST..LAST", help="Describe these days, as 2026-04-09..2026-04-14."
)
@_labels_option
def themes(labels: tuple[str, ...], peak: str | None, **options: Any) -> Findings:
    """Find what each emotion, and its highest peak in time, is about.

    \b
    Example:
      emoglot themes labelled.csv --label anger
    """
    return open_study(**options).themes(labels, peak)


def _show_themes(found: Findings) -> None:
    for heading, own in groupby(found.rows, itemgetter("label", "group", "peak")):
        lines = [", ".join(filter(None, heading))]
        for kind, rows in groupby(own, itemgetter("kind")):
            if kind != "cluster":
                lines.append(f"  {kind}s: {', '.join(row['theme'] for row in rows)}")
                continue
            for row in rows:
                lines.append(f"  {row['texts']:,} texts with: {row['theme']}")
                lines.append(f"      “{row['examples'][0][:120]}”")
        click.echo("\n".join(map(display.cell_text, lines)) + "\n")


def _show(found: Findings) -> None:
    columns = [name for name in found.columns if any(row[name] is not None for row in found.rows)]
    display.table(columns, ([_brief(row[name]) for name in columns] for row in found.rows))


def _brief(cell: object) -> object:
    if isinstance(cell, float):
        return f"{cell:.3f}" if abs(cell) >= 0.001 or not cell else f"{cell:.1e}"
    return cell


def _show_agreement(found: Findings) -> None:
    def rate(share: Share | None) -> str:
        return f"{share.value:.0%}" if share else "none"

    wanted = {row["label"] for row in found.rows}
    for own in (own for own in found.agreement if own.label in wanted):
        line = (
            f"{own.label}: marked in {own.marked:g} of {own.checked:,} checked posts; the model's "
            f"precision {rate(own.precision)}, recall {rate(own.recall)}"
        )
        if own.coders_alpha is not None:
            line += (
                f"; Krippendorff's alpha {own.coders_alpha:.2f} among coders, "
                f"{own.model_alpha or 0:.2f} with the model"
            )
        display.say(line)
    if any(own.shared for own in found.agreement):
        display.say("Where coders disagree the majority decides, and a tie counts as a half.")
