"""`emoglot adapt`: fit a pipeline to the user's labels."""

import shlex
from typing import Any

import click

from emoglot.corpus import ReadOptions
from emoglot_cli.commands.file_options import read_options
from emoglot_cli.commands.label_options import label_options
from emoglot_cli.commands.pipeline_options import language_option, translator_options
lazy from emoglot.adapting import run
lazy from emoglot.datasets.labelled import LabelOptions
lazy from emoglot.resolve import resolve_pipeline
lazy from emoglot_cli import display


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="FOLDER", help="A new folder.")
@click.option("--pipeline", default="default", help="The preset or folder to start from.")
@click.option(
    "--model-labelled",
    is_flag=True,
    help="A language model made these labels. That is recorded, and they cannot be the check.",
)
@click.option("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps.")
@language_option
@translator_options
@label_options
@read_options
def adapt(
    paths: list[str],
    output: str,
    pipeline: str,
    model_labelled: bool,
    device: str,
    language: str | None,
    options: ReadOptions,
    labelling: LabelOptions,
    **translation: Any,
) -> None:
    """Fit a pipeline to a checked sheet or other labelled posts, and learn labels of your own.

    A label that cross-validation does not show to improve stays as it was.

    \b
    Example:
      emoglot adapt check.xlsx -o my-pipeline
    """
    with display.progress() as show:
        adapted = run.adapt(
            paths,
            output,
            pipeline=resolve_pipeline(pipeline, **translation),
            labels=labelling.labels,
            label_column=labelling.column,
            label_map=labelling.renames,
            model_labelled=model_labelled,
            language=language,
            options=options,
            device=device,
            on_progress=lambda done, total: show(f"Embedded {done:,} of {total:,} posts"),
        )
    click.echo(adapted)
    display.say(f"\nWrote {output}. Label with it by adding: --pipeline {shlex.quote(output)}")
