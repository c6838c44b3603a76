"""What commands show: a job's progress, summaries and tables."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

import click
lazy import msgspec
lazy from rich.console import Console
lazy from rich.text import Text

lazy from emoglot.exports import Tally
lazy from emoglot.records import Job, Upload

LOG_SECONDS = 10
SHOWN_LANGUAGES = 12


def say(line: str) -> None:
    click.echo(line, err=True)


def describe(job: Job) -> str:
    parts = [f"{job.finished:,} of {job.posts:,} posts ({100 * job.finished // job.posts}%)"]
    if job.waiting:
        parts.append(f"waiting: {job.waiting}")
    elif rate := job.posts_per_second:
        parts.append(f"{rate:,.{1 if rate < 10 else 0}f} posts/s")
    elif job.active:
        parts.append("loading the models (the first run downloads them)")
    if job.seconds_left is not None:
        parts.append(f"{timedelta(seconds=round(job.seconds_left))} left")
    return ", ".join(parts)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows a line: updated in place on a terminal, else every 10 s."""
    if sys.stderr.isatty():
        with Console(stderr=True).status("") as status:
            yield lambda line: status.update(Text(line))
        return
    shown_at = time.monotonic() - LOG_SECONDS / 2

    def log(line: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= LOG_SECONDS:
            shown_at = time.monotonic()
            say(line)

    yield log


def summarise(tally: Tally, output: str) -> None:
    say(f"Wrote {tally.total:,} rows to {'standard output' if output == '-' else output}")
    for model, counts in tally.precisions.items():
        where = ", ".join(f"{precision} ({n:,} rows)" for precision, n in counts.most_common())
        say(f"The {model} ran on {where}")
    for note in tally.notes:
        say(note)
    languages = Counter({code or "unknown": n for code, n in tally.languages.items()})
    columns = [
        _shares("Emotion", tally.emotions.most_common(), tally.statuses["ok"]),
        _shares("Language", _most_common(languages, SHOWN_LANGUAGES), tally.total),
        _shares("Status", tally.statuses.most_common(), tally.total),
    ]
    say("")
    for row in range(max(map(len, columns))):
        cells = (c[row] if row < len(c) else " " * len(c[0]) for c in columns)
        say("    ".join(cells).rstrip())


def _most_common(counts: Counter[str], most: int) -> list[tuple[str, int]]:
    ranked = counts.most_common()
    if len(ranked) <= most + 1:
        return ranked
    return [*ranked[:most], (f"{len(ranked) - most} more", sum(n for _, n in ranked[most:]))]


def _shares(title: str, counts: Sequence[tuple[str, int]], whole: int) -> list[str]:
    rows = [(name, n, f"{n / max(whole, 1):.1%}") for name, n in counts]
    return _align([title, "Posts", "Share"], rows, right={1, 2})


def cell_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M %Z")
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "" if value is None else str(value)
    return "".join(char if char.isprintable() else " " for char in text)


def _align(header: Sequence[str], rows: Iterable[Sequence[object]], right: set[int]) -> list[str]:
    table = [header, *([cell_text(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if index in right else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in table
    ]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for line in _align(header, rows, right=set()):
        click.echo(line.rstrip())


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def report_upload(upload: Upload) -> None:
    """Say how the files were read, and fail if part of them was lost."""
    for note in upload.notes:
        say(note)
    if upload.problems:
        raise click.ClickException("\n".join(upload.problems))
