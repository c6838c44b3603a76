from pathlib import Path
from typing import Any

import click

from emoglot import garbage
from emoglot.errors import InputError
from emoglot_cli.commands.file_options import export_options, read_options
from emoglot_cli.commands.pipeline_options import language_option, translator_options
from emoglot_cli.commands.study_options import by_option, new_file
lazy from emoglot.corpus import Reader, ReadOptions
lazy from emoglot.exports import write_export
lazy from emoglot.languages.codes import require_language
lazy from emoglot.resolve import resolve_pipeline
lazy from emoglot_cli import display, labelling
lazy from emoglot_cli.stack.connection import using
lazy from emoglot_db import results


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@export_options
@click.option(
    "--pipeline",
    default="default",
    help="A preset, a folder from `emoglot train`, or a Hugging Face classifier.",
)
@language_option
@read_options
@translator_options
@click.option(
    "--report", metavar="OUT.html", callback=new_file(".html", ".htm"), help="Also write a report."
)
@by_option
@click.option(
    "--shard-size",
    type=click.IntRange(1, 10_000),
    help="Posts that travel together. By default, a few seconds of work.",
)
def label(
    paths: tuple[str, ...],
    output: str,
    format: str | None,
    pseudonym_key: bytes | None,
    pipeline: str,
    language: str | None,
    options: ReadOptions,
    report: Path | None,
    by: tuple[str, ...],
    shard_size: int | None,
    **translation: Any,
) -> None:
    """Find the emotions in every post of some files.

    Starts the local stack unless it is running. If interrupted, the same command goes on
    where it stopped.

    \b
    Example:
      emoglot label posts.csv -o labelled.csv
    """
    if by and not report:
        raise click.UsageError("--by goes with --report.")
    garbage.collect_seldom()
    language = language and require_language(language)
    with Reader(paths, options) as reader:
        if Path(output).expanduser().resolve() in {file.path for file in reader.inputs}:
            raise InputError(f"{output} is also an input. Write the results elsewhere.")
        next(iter(reader))  # a file that cannot be read is refused before any server starts
        resolved = resolve_pipeline(pipeline, **translation)
        with using(pools=True) as stack, labelling.stored_posts(stack, reader) as upload:
            if by:
                labelling.check_report(stack, upload.corpus_id, resolved, by, bool(pseudonym_key))
            found = labelling.run_job(stack, upload.corpus_id, resolved, language, shard_size)
            rows, key = results.stream(stack.engine, found), pseudonym_key
            tally = write_export(
                rows, output, found.layout, found.provenance, format=format, pseudonym_key=key
            )
            display.summarise(tally, output)
            labelling.explain_unused_gpu(stack, tally)
            if report:
                labelling.write_report(stack, found, report, by, key)
    if tally.statuses["failed"] == tally.total:
        raise click.ClickException("Every post failed. The column `note` says why.")
    if upload.problems:
        raise click.ClickException("\n".join(upload.problems))
