"""The options that add a translator to a pipeline, and the one that names the language."""

from collections.abc import Callable
from typing import Any

import click

language_option = click.option(
    "--language", metavar="CODE", help="The language of every post, instead of identifying it."
)


def translator_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Hand the command the keyword arguments of `resolve_pipeline`."""
    options = [
        click.option(
            "--translator", metavar="MODEL", help="Translate first, with a hub model or a folder."
        ),
        click.option("--translate-to", metavar="CODE", help="The language to translate into."),
        click.option(
            "--translate-only-unknown",
            is_flag=True,
            help="Translate only the languages that the classifier does not know.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command
