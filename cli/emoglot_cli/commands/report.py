"""Reports and samples, from a job on the service or from an export."""

import shlex
from pathlib import Path
from typing import Any

import click

from emoglot.records import MAX_SAMPLE
from emoglot_cli import display
from emoglot_cli.commands.study_options import (
    checked_option,
    new_file,
    open_study,
    pseudonymise_option,
    selection_options,
    size_option,
)
lazy from emoglot.reports.files import save_report, save_sample
lazy from emoglot.reports.page import build
lazy from emoglot.reports.sizes import Size
lazy from emoglot.statistics.findings import Sample
lazy from emoglot.statistics.study import Study

SHOWN_GROUPS = 30


@click.command()
@click.option(
    "-o", "--output", required=True, metavar="OUT.html", callback=new_file(".html", ".htm")
)
@selection_options
@checked_option
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for each figure as SVG, PNG and PDF, with its numbers as CSV.",
)
@size_option
@pseudonymise_option
def report(output: Path, figures: Path | None, figure_size: str | None, **options: Any) -> None:
    """Show a corpus's emotions, and how far to trust them, in one HTML file.

    \b
    Example:
      emoglot report labelled.csv -o report.html --by author
    """
    if figure_size and not figures:
        raise click.UsageError("--figure-size goes with --figures.")
    if isinstance(study := open_study(**options), Study):
        files = build(study, Size.parse(figure_size) if figures else None)
    else:
        files = study.report_files(figures is not None, figure_size)
    save_report(files, output, figures)
    for name in (name for name in files if name.endswith(".missing.txt")):
        display.say(f"{name.removesuffix('.missing.txt')}: {files[name].decode().strip()}")
    display.say(f"Wrote {output}")


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="OUT.xlsx",
    callback=new_file(".xlsx"),
    help="Without it, only say how wide the intervals would be.",
)
@click.option("-n", "size", type=click.IntRange(1, MAX_SAMPLE), default=300, show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
@click.option("--simple", is_flag=True, help="Draw no more posts for rare emotions.")
@selection_options
def sample(output: Path | None, size: int, seed: int, simple: bool, **options: Any) -> None:
    """Draw random posts for you to label, as many from each group.

    About 80 posts a group are enough to correct it.

    \b
    Example:
      emoglot sample labelled.csv -n 640 --by event -o check.xlsx
    """
    drawn = open_study(**options).sample(size, seed, simple=simple)
    _show_outlook(drawn)
    if output:
        save_sample(drawn, output)
        by = [word for grouping in options["by"] for word in ("--by", grouping)]
        then = shlex.join(["emoglot", "shares", options["source"], *by, "--checked", str(output)])
        display.say(
            f"Wrote {output}. Put 1 under each emotion of a post, or under neutral, and skip none."
            f"\nThen: {then}"
        )


def _show_outlook(drawn: Sample) -> None:
    display.say("The 95% intervals will reach about this many points each way, or fewer:")
    shown = [*drawn.outlook[:-1][:SHOWN_GROUPS], drawn.outlook[-1]]
    display.table(
        ["Group", "Posts", "Drawn", *shown[0].margins],
        (
            [
                own.group[:40],
                own.posts,
                own.drawn,
                *(f"±{100 * m:.1f}" for m in own.margins.values()),
            ]
            for own in shown
        ),
    )
    for note in drawn.notes:
        display.say(note)
