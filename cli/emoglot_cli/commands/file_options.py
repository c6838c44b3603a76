"""Options that several commands share."""

import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from emoglot.corpus.options import DateOrder, ReadOptions
from emoglot.exports import FORMATS, check_target, default_key

Command = Callable[..., Any]


def _column(role: str, help: str) -> Callable[[Command], Command]:
    return click.option(f"--{role}-column", metavar="NAME", help=help)


_READING = (
    _column("text", "The column with the posts: its name, its number from 1, or a dotted path."),
    _column("id", "The column with the ids; '' numbers the posts instead."),
    _column("date", "The column with the dates; '' reads none."),
    _column("author", "The column with the authors; '' reads none."),
    _column("language", "The column with the languages; '' reads none."),
    click.option("--encoding", metavar="NAME", help="Of text files, such as utf-8 or cp1252."),
    click.option(
        "--date-order", type=click.Choice(get_args(DateOrder)), help="How to read 01/02/2024."
    ),
)
_EXPORTING = (
    click.option(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="A .csv, .jsonl, .parquet, .xlsx, .dta (Stata) or .sav (SPSS) file, or - for "
        "standard output. Add .gz, .bz2, .xz or .zst to compress CSV or JSON lines.",
    ),
    click.option(
        "--format",
        type=click.Choice(FORMATS),
        help="Overrides the extension. Standard output gets jsonl by default.",
    ),
    click.option(
        "--pseudonymise",
        "--pseudonymize",
        "pseudonymise",
        is_flag=True,
        help="Replace ids, authors, mentions and links with keyed hashes, "
        "and leave out columns that could name someone.",
    ),
)


def read_options(command: Command, zone_flag: str = "--timezone") -> Command:
    """Add the reading options, and pass them on as `options: ReadOptions`."""

    @wraps(command)
    def wrapper(*args: Any, **values: Any) -> Any:
        options = ReadOptions(**{name: values.pop(name) for name in ReadOptions.__struct_fields__})
        return command(*args, options=options, **values)

    about = "Of posts' times that name none.  [default: UTC]"
    zone = click.option(zone_flag, "timezone", metavar="NAME", help=about)
    return _decorated(wrapper, (*_READING, zone))


def export_options(command: Command) -> Command:
    """Add the export options, check the target, and pass `output`, `format` and `pseudonym_key`."""

    @wraps(command)
    def wrapper(*args: Any, pseudonymise: bool, **values: Any) -> Any:
        check_target(values["output"], values["format"])
        _unwind_on_sigterm()
        return command(*args, pseudonym_key=default_key() if pseudonymise else None, **values)

    return _decorated(wrapper, _EXPORTING)


def _unwind_on_sigterm() -> None:
    """Until the command ends, have SIGTERM clean up as Ctrl-C does before the process exits."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, before))


def _decorated(command: Command, options: tuple[Callable[[Command], Command], ...]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command
