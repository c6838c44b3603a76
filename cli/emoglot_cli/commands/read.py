"""`emoglot read`: the posts as they would be labelled."""

import sys
from contextlib import closing
from itertools import islice
from typing import Any

import click

from emoglot.corpus import Reader, ReadOptions
from emoglot.errors import InputError
from emoglot.exports.writers.to_jsonl import encode_lines
from emoglot.posts import Post
from emoglot_cli.commands.file_options import read_options

_BATCH = 500


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Only the first N posts.")
@read_options
def read(paths: tuple[str, ...], limit: int | None, options: ReadOptions) -> None:
    """Print the posts in files as JSON lines, with no model or server.

    A PATH is a file, a folder, a glob, or - for standard input. The formats and columns that
    were taken go to standard error.

    \b
    Example:
      emoglot read tweets.jsonl.gz --limit 5
    """
    with Reader(paths, options) as reader, closing(iter(reader)) as posts:
        batch = []
        try:
            for post in islice(posts, limit):
                batch.append(_row(post))
                if len(batch) == _BATCH:
                    sys.stdout.buffer.write(encode_lines(batch))
                    batch.clear()
        finally:
            sys.stdout.buffer.write(encode_lines(batch))
            sys.stdout.buffer.flush()
    for line in reader.summary.describe():
        click.echo(line, err=True)
    if reader.summary.problems:
        raise InputError("\n".join(reader.summary.problems))


def _row(post: Post) -> dict[str, Any]:
    row = {
        "id": post.id,
        "text": post.text,
        "created_at": post.created_at,
        "author": post.author,
        "language": post.language,
        "source": post.source,
    }
    return row | {"status": "failed", "note": post.error} if post.error else row
