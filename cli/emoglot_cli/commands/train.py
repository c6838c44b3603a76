"""`emoglot train`: make a pipeline folder from labelled posts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from msgspec.structs import asdict, replace

from emoglot.corpus import ReadOptions
from emoglot.training.recipes import XLM_EMO_LABELS, DefaultSettings, UbdSettings, XlmEmoSettings
from emoglot_cli.commands.file_options import read_options
from emoglot_cli.commands.label_options import label_options
lazy from emoglot.datasets.labelled import Dataset, LabelOptions, read_labelled
lazy from emoglot.evaluation.markdown import counted
lazy from emoglot.languages.codes import require_language
lazy from emoglot.training.shipped.train import train_default
lazy from emoglot.training.ubd import train_ubd
lazy from emoglot.training.xlm_emo import train_xlm_emo

_COUNT = click.IntRange(min=1)
# A setting's name -> its type and help. Its default is the recipe's.
_SETTINGS: dict[str, tuple[Any, str]] = {
    "encoder": (str, "A Hugging Face encoder: NAME, NAME@REVISION or a folder."),
    "pooling": (click.Choice(["cls", "pooler", "last_token", "mean"]), "A post's vector."),
    "normalise": (bool, "Scale vectors to length 1."),
    "pca": (_COUNT, "Probe only this many principal components."),
    "max_tokens": (click.IntRange(min=8), "How much of a post is trained on."),
    "probe_epochs": (_COUNT, "Epochs of each probe."),
    "intensity_epochs": (_COUNT, "Epochs of each intensity probe."),
    "threshold_search": (bool, "Choose each threshold on the dev posts."),
    "blocks": (_COUNT, "How many of the last blocks to fine-tune."),
    "steps": (click.IntRange(min=0), "Steps of fine-tuning; 0 keeps the encoder frozen."),
    "epochs": (_COUNT, "Epochs of fine-tuning."),
    "accurate_encoder": (str, "The encoder of the teacher, which becomes the pipeline accurate."),
    "variants": (bool, "Also make the pipeline fast."),
    "teacher": (str, "A pipeline for the students to learn from, instead of a new teacher."),
    "start": (str, "A folder that this command wrote, whose students the new ones go on from."),
    "teacher_only": (bool, "Make the pipeline accurate, and no student."),
    "length": (
        click.FloatRange(min=0, min_open=True),
        "Train for this many times the usual steps.",
    ),
    "without": (str, "A language to leave out of training and tuning. May be repeated."),
    "batch_size": (_COUNT, "Posts in a step of fine-tuning."),
    "learning_rate": (click.FloatRange(min=0, min_open=True), "The peak rate of fine-tuning."),
    "max_per_file": (_COUNT, "Undersample each file to this many posts."),
    "hold_out": (str, "A language to test on and not train on."),
    "seeds": (_COUNT, "Train this many times, report each, and keep the best on dev."),
    "seed": (click.IntRange(0, 2**32), "The same seed and data give the same pipeline."),
}


def _recipe(defaults: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the options of every recipe, and one for each of this recipe's settings."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for name, default in reversed(asdict(defaults).items()):
            kind, text = _SETTINGS[name]
            flag = name.replace("_", "-")
            names = f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}"
            option = click.option(
                names,
                type=kind,
                default=default,
                multiple=default == (),
                show_default=True,
                help=text,
            )
            command = option(command)
        device = click.option("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps.")
        output = click.option(
            "-o", "--output", required=True, type=click.Path(path_type=Path), help="A new folder."
        )
        return output(device(command))

    return decorate


@click.group()
def train() -> None:
    """Train a pipeline on labelled posts.

    An interrupted run goes on where it stopped when the same command is given again.

    \b
    Example:
      emoglot train ubd labelled.csv -o my-pipeline
      emoglot label posts.csv --pipeline my-pipeline -o out.csv
    """


@train.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--dev", multiple=True, help="Posts to choose on, instead of 15% of PATHS.")
@_recipe(UbdSettings())
@label_options
@read_options
def ubd(
    paths: list[str],
    dev: list[str],
    output: Path,
    device: str,
    options: ReadOptions,
    labelling: LabelOptions,
    **settings: Any,
) -> None:
    """Any number of labels a post, with intensities if the files have them.

    \b
    Example:
      emoglot train ubd train.csv --dev dev.csv --labels hope,anger -o my-pipeline
    """
    posts = _read(paths, options, labelling)
    dev_posts = _read(dev, options, replace(labelling, labels=posts.labels)) if dev else None

    train_ubd(posts, dev_posts, output, UbdSettings(**settings), device)
    _done(output)


@train.command("xlm-emo")
@click.argument("paths", nargs=-1, required=True)
@_recipe(XlmEmoSettings())
@label_options
@read_options
def xlm_emo(
    paths: list[str],
    output: Path,
    device: str,
    options: ReadOptions,
    labelling: LabelOptions,
    hold_out: str | None,
    **settings: Any,
) -> None:
    """One label a post: anger, fear, joy or sadness, unless --labels names others.

    \b
    Example:
      emoglot train xlm-emo en.csv es.jsonl --label-map happy=joy --hold-out es -o my-pipeline
    """
    chosen = XlmEmoSettings(hold_out=hold_out and require_language(hold_out), **settings)
    posts = _read(paths, options, replace(labelling, labels=labelling.labels or XLM_EMO_LABELS))

    train_xlm_emo(posts, output, chosen, device)
    _done(output)


@train.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_recipe(DefaultSettings())
def default(
    data: Path, output: Path, device: str, without: tuple[str, ...], **settings: Any
) -> None:
    """Rebuild the shipped pipelines. docs/training.md says what the folder DATA holds.

    \b
    Example:
      emoglot train default data -o rebuilt
    """
    chosen = DefaultSettings(without=tuple(sorted(map(require_language, without))), **settings)

    train_default(data, output, chosen, device)
    _done(output)


def _read(paths: list[str], options: ReadOptions, labelling: LabelOptions) -> Dataset:
    posts = read_labelled(paths, options, labelling)
    found = dict(zip(posts.labels, (posts.levels > 0).sum(axis=0).tolist(), strict=True))
    click.echo(f"Read {len(posts.posts):,} posts: {counted(found)}.", err=True)
    if posts.left_out:
        click.echo(f"Left out: {counted(posts.left_out)}.", err=True)
    return posts


def _done(output: Path) -> None:
    click.echo(f"Wrote the pipeline {output}. Its README.md is its model card.", err=True)
