"""The options that choose posts, which reports, samples and findings share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import emoglot
lazy from emoglot.client.remote_study import RemoteStudy
lazy from emoglot.exports import check_target, default_key
lazy from emoglot.reports.sizes import Size
lazy from emoglot.statistics.study import Study

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
by_option = click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Group by this: event, event,language (crossed), created_at:week or created_at:2026-04-09 "
    "(before and after). Repeat it for separate groupings.",
)
_SELECTION = [
    click.argument("source", metavar="JOB|EXPORT"),
    by_option,
    click.option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Keep only such posts: 'language=en|de', 'likes>=10', 'created_at<2026-04' or "
        "'text~tram'.",
    ),
    click.option("--timezone", default="UTC", show_default=True, help="Of periods and dates."),
    click.option(
        "--count",
        type=click.Choice(["posts", "texts", "authors"]),
        default="posts",
        show_default=True,
        help="What counts once in a group.",
    ),
    click.option("--retweets/--no-retweets", default=True, help="Whether retweets count."),
    click.option("--weight", metavar="COLUMN", help="Weight each post by this number."),
]
checked_option = click.option(
    "--checked",
    type=FILE,
    multiple=True,
    help="A labelled sample, to correct the results. Repeat it for more coders or samples.",
)
pseudonymise_option = click.option(
    "--pseudonymise", "--pseudonymize", is_flag=True, help="Hide who wrote what."
)


def _check_size(_context: Any, _parameter: Any, value: str | None) -> str | None:
    if value:
        Size.parse(value)
    return value


size_option = click.option(
    "--figure-size", metavar="SIZE", callback=_check_size, help="Such as 85mm or 17x10cm."
)


def selection_options[Command: Callable[..., Any]](command: Command) -> Command:
    for option in reversed(_SELECTION):
        command = option(command)
    return command


def new_file(*suffixes: str) -> Callable[[Any, Any, str | None], Path | None]:
    """Check an output path early. The required suffix keeps a typo from replacing an input."""

    def check(_context: Any, _parameter: Any, value: str | None) -> Path | None:
        if value is None:
            return None
        if not value.lower().endswith(suffixes):
            raise click.BadParameter(f"The name should end in {' or '.join(suffixes)}.")
        check_target(value, "csv")
        return Path(value).expanduser()

    return check


def open_study(source: str, pseudonymise: bool = False, **options: Any) -> Study | RemoteStudy:
    if source.isdecimal() and not Path(source).exists():
        return emoglot.Client().study(int(source), pseudonymise=pseudonymise, **options)
    return Study(source, pseudonym_key=default_key() if pseudonymise else None, **options)
