import click

import emoglot
from emoglot_cli import display
from emoglot_cli.commands.file_options import read_options
lazy from emoglot.corpus import ReadOptions

corpus_argument = click.argument("corpus_id", metavar="CORPUS", type=int)


@click.group()
def corpus() -> None:
    """Manage your corpora on the service.

    \b
    Example:
      emoglot corpus list
    """


@corpus.command("list")
@display.json_option
def list_corpora(as_json: bool) -> None:
    """List your corpora, newest first.

    \b
    Example:
      emoglot corpus list
    """
    found = emoglot.Client().corpora()
    if as_json:
        return display.json(found)
    rows = [(c.id, c.owner, f"{c.posts:,}", c.created_at, c.name) for c in found]
    return display.table(["Corpus", "Owner", "Posts", "Created", "Name"], rows)


@corpus.command()
@corpus_argument
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@read_options
def append(corpus_id: int, paths: tuple[str, ...], options: ReadOptions) -> None:
    """Add posts to a corpus, for its next job or scheduled run.

    \b
    Example:
      emoglot corpus append 3 today.jsonl
    """
    upload = emoglot.Client().upload(corpus_id, paths, options)
    display.say(f"Added {upload.posts:,} posts to corpus {corpus_id}.")
    display.report_upload(upload)


@corpus.command()
@corpus_argument
@click.confirmation_option(prompt="Delete the corpus with all its jobs and results?")
def delete(corpus_id: int) -> None:
    """Delete a corpus, its jobs and schedules, and the texts that only it holds.

    \b
    Example:
      emoglot corpus delete 3
    """
    emoglot.Client().delete_corpus(corpus_id)
    display.say(f"Deleted corpus {corpus_id}.")
