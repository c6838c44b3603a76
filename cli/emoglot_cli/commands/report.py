"""Reports and samples, from a job on the service or from an export."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import emoglot
from emoglot.records import MAX_SAMPLE
from emoglot_cli import display
lazy from emoglot.exports import check_target, default_key
lazy from emoglot.reports.files import save_report, save_sample
lazy from emoglot.reports.page import build
lazy from emoglot.statistics.checking import sample_sheet
lazy from emoglot.statistics.from_export import export_table

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
source_argument = click.argument("source", metavar="JOB|EXPORT")
by_option = click.option(
    "--by", multiple=True, metavar="COLUMN", help="Also compare the groups of this column."
)


def new_file(*suffixes: str) -> Callable[[Any, Any, str | None], Path | None]:
    """Check an output path early. The required suffix keeps a typo from replacing an input."""

    def check(_context: Any, _parameter: Any, value: str | None) -> Path | None:
        if value is None:
            return None
        if not value.lower().endswith(suffixes):
            raise click.BadParameter(f"The name should end in {suffixes[0]}.")
        check_target(value, "csv")
        return Path(value).expanduser()

    return check


def _job_id(source: str) -> int | None:
    return int(source) if source.isdecimal() and not Path(source).exists() else None


@click.command()
@source_argument
@click.option(
    "-o", "--output", required=True, metavar="OUT.html", callback=new_file(".html", ".htm")
)
@by_option
@click.option("--checked", type=FILE, help="Your labelled sample, for corrected shares.")
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for each figure as SVG and PNG, with its numbers as CSV.",
)
@click.option("--pseudonymise", "--pseudonymize", is_flag=True, help="Hide who wrote what.")
def report(
    source: str,
    output: Path,
    by: tuple[str, ...],
    checked: Path | None,
    figures: Path | None,
    pseudonymise: bool,
) -> None:
    """Show a corpus's emotions, and how far to trust them, in one HTML file.

    \b
    Example:
      emoglot report labelled.csv -o report.html --by author
    """
    if (job_id := _job_id(source)) is not None:
        emoglot.Client().report(
            job_id, output, by=by, checked=checked, figures=figures, pseudonymise=pseudonymise
        )
    else:
        key = default_key() if pseudonymise else None
        table = export_table(Path(source), by)
        save_report(build(table, checked, key, figures is not None), output, figures)
    display.say(f"Wrote {output}")


@click.command()
@source_argument
@click.option("-o", "--output", required=True, metavar="OUT.xlsx", callback=new_file(".xlsx"))
@click.option("-n", "count", type=click.IntRange(1, MAX_SAMPLE), default=300, show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
def sample(source: str, output: Path, count: int, seed: int) -> None:
    """Draw random posts for you to label, without the model's labels.

    \b
    Example:
      emoglot sample labelled.csv -n 300 -o check.xlsx
    """
    if (job_id := _job_id(source)) is not None:
        emoglot.Client().sample(job_id, output, count, seed)
    else:
        save_sample(sample_sheet(export_table(Path(source), ()), count, seed), output)
    display.say(
        f"Wrote {output}. Put 1 under each emotion of a post, or under neutral, and skip none.\n"
        f"Then: emoglot report {source} --checked {output} -o report.html"
    )
