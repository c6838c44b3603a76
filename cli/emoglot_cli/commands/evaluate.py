"""`emoglot evaluate`: score a pipeline on labelled files."""

from typing import Any, Literal

import click
import msgspec
lazy from tqdm import tqdm

from emoglot.corpus import ReadOptions
from emoglot.errors import InputError
from emoglot_cli.commands.file_options import read_options
from emoglot_cli.commands.label_options import label_options
from emoglot_cli.commands.pipeline_options import language_option, translator_options
lazy from emoglot import EmotionClassifier
lazy from emoglot.datasets.labelled import LabelOptions, read_labelled
lazy from emoglot.evaluation import run
lazy from emoglot.evaluation.markdown import render
lazy from emoglot.facts import quality_path
lazy from emoglot.resolve import resolve_pipeline


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--pipeline", "name", default="default", help="A preset, a folder or a hub model.")
@click.option("--by", type=click.Choice(["language", "file"]), default="language", help="Rows.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every score's interval.")
@click.option(
    "--record",
    metavar="SOURCE",
    help="Keep each language's score with the pipeline, for reports. SOURCE names these posts.",
)
@click.option("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps.")
@language_option
@translator_options
@label_options
@read_options
def evaluate(
    paths: list[str],
    name: str,
    by: Literal["language", "file"],
    as_json: bool,
    record: str | None,
    device: str,
    language: str | None,
    options: ReadOptions,
    labelling: LabelOptions,
    **translation: Any,
) -> None:
    """Score a pipeline on labelled posts: F1, and Pearson's r for intensities.

    \b
    Example:
      emoglot evaluate labelled.csv --label-map happiness=joy
    """
    pipeline = resolve_pipeline(name, **translation)
    if record and (by != "language" or quality_path(pipeline) is None):
        raise InputError("--record keeps scores by language, in a folder from `emoglot train`.")
    definition = pipeline.definition
    own, adapted = (
        definition.score_names,
        definition.adaptation and definition.adaptation.thresholds,
    )
    if foreign := [label for label in labelling.labels if label not in own]:
        raise InputError(f"{name} has no label {foreign[0]}. Its labels are: {', '.join(own)}.")
    usual = tuple(dict.fromkeys([*definition.labels, *(adapted or ())]))
    labelling = msgspec.structs.replace(labelling, labels=labelling.labels or usual)
    dataset = read_labelled(paths, options, labelling)

    results = EmotionClassifier(pipeline, device=device).label(dataset.posts, language)
    shown = tqdm(results, "scoring", len(dataset.posts), unit=" posts", leave=False, disable=None)
    report = run.evaluate(pipeline, dataset, shown, by)
    click.echo(msgspec.json.format(msgspec.json.encode(report)) if as_json else render(report))
    if record:
        run.record_quality(report, pipeline, record)
