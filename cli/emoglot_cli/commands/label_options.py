"""The options that say where a labelled file keeps its labels."""

import functools
from collections.abc import Callable
from typing import Any

import click

lazy from emoglot.datasets.labelled import LabelOptions, read_label_map


def label_options(command: Callable[..., None]) -> Callable[..., None]:
    """Hand the command `labelling: LabelOptions`."""

    @click.option("--labels", metavar="A,B,...", default="", help="The labels to use.")
    @click.option(
        "--label-column",
        metavar="NAME",
        help="The column that names each post's labels, if they do not have a column each.",
    )
    @click.option(
        "--label-map",
        metavar="OLD=NEW|FILE",
        multiple=True,
        help="Rename a label, or many from a JSON file. May be repeated.",
    )
    @functools.wraps(command)
    def wrapped(labels: str, label_column: str | None, label_map: list[str], **rest: Any) -> None:
        names = tuple(dict.fromkeys(name.strip() for name in labels.split(",") if name.strip()))
        command(labelling=LabelOptions(names, label_column, read_label_map(label_map)), **rest)

    return wrapped
