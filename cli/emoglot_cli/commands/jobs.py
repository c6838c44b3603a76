"""Jobs on a running service, over HTTP."""

import click

import emoglot
from emoglot_cli import display
from emoglot_cli.commands.file_options import export_options, read_options
from emoglot_cli.commands.pipeline_options import language_option
lazy from emoglot.client.service_client import Client
lazy from emoglot.corpus import ReadOptions
lazy from emoglot.records import Job, Upload

job_argument = click.argument("job_id", metavar="JOB", type=int)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1)
@click.option("--pipeline", default="default", help="One from `emoglot pipeline list`.")
@click.option("--corpus", "corpus_id", type=int, help="Append to this corpus, and label all of it.")
@click.option("--name", help="The new corpus's name.")
@language_option
@read_options
def submit(
    paths: tuple[str, ...],
    pipeline: str,
    corpus_id: int | None,
    name: str | None,
    language: str | None,
    options: ReadOptions,
) -> None:
    """Send files to the service, start a job and print its id.

    With --corpus and no files, label that corpus again.

    \b
    Example:
      emoglot export "$(emoglot submit posts.csv)" --wait -o labelled.csv
    """
    uploads: list[Upload] = []
    if paths:
        job = emoglot.Client().submit(
            paths,
            pipeline=pipeline,
            language=language,
            options=options,
            corpus_id=corpus_id,
            name=name,
            on_upload=uploads.append,
        )
    elif corpus_id is not None:
        job = emoglot.Client().create_job(corpus_id, pipeline, language)
    else:
        raise click.UsageError("Name files to send, or a corpus with --corpus.")
    display.say(f"Job {job.id} labels the {job.posts:,} posts of corpus {job.corpus_id}.")
    click.echo(job.id)
    for upload in uploads:
        display.report_upload(upload)


@click.command()
@display.json_option
def jobs(as_json: bool) -> None:
    """List your jobs, newest first.

    \b
    Example:
      emoglot jobs
    """
    found = emoglot.Client().jobs()
    if as_json:
        return display.json(found)
    rows = [(j.id, j.corpus_id, j.pipeline, j.state, j.created_at, _detail(j)) for j in found]
    return display.table(["Job", "Corpus", "Pipeline", "State", "Created", "Progress"], rows)


def _detail(job: Job) -> str:
    failed = f", {count:,} failed" if (count := job.statuses["failed"]) else ""
    return f"{display.describe(job)}{failed}{f'. {job.error}' if job.error else ''}"


def _outcome(job: Job) -> str:
    return (
        f"Job {job.id} {'failed' if job.state == 'failed' else f'is {job.state}'}: {_detail(job)}"
    )


def _wait(client: Client, job_id: int) -> Job:
    with display.progress() as show:
        return client.wait(job_id, lambda job: show(display.describe(job)))


@click.command()
@job_argument
def watch(job_id: int) -> None:
    """Show a job's progress until it ends. Fails unless it ends as done.

    \b
    Example:
      emoglot watch 7
    """
    job = _wait(emoglot.Client(), job_id)
    if job.state != "done":
        raise click.ClickException(_outcome(job))
    click.echo(_outcome(job))


@click.command()
@job_argument
def cancel(job_id: int) -> None:
    """Stop a job. It keeps its finished rows.

    \b
    Example:
      emoglot cancel 7
    """
    display.say(_outcome(emoglot.Client().cancel(job_id)))


@click.command()
@job_argument
def retry(job_id: int) -> None:
    """Go on with a failed or cancelled job, and print its id.

    For a job that is done, start a new one that tries its failed posts again.

    \b
    Example:
      emoglot retry 7
    """
    click.echo(emoglot.Client().retry(job_id).id)


@click.command()
@job_argument
@export_options
@click.option("--wait", is_flag=True, help="Wait until the job ends.")
@click.option("--partial", is_flag=True, help="Do not count missing rows as an error.")
def export(
    job_id: int,
    output: str,
    format: str | None,
    pseudonym_key: bytes | None,
    wait: bool,
    partial: bool,
) -> None:
    """Write a job's finished rows to a file. Fails afterwards if any post is missing.

    \b
    Example:
      emoglot export 7 --wait -o labelled.parquet
    """
    client = emoglot.Client()
    job = _wait(client, job_id) if wait else client.job(job_id)
    if not job.finished and not partial:
        raise click.ClickException(f"{_outcome(job)}\nThere are no rows to write yet.")
    tally = client.export(job_id, output, partial=True, format=format, pseudonym_key=pseudonym_key)
    display.summarise(tally, output)
    if missing := job.posts - tally.total:
        message = f"{missing:,} posts are missing from the export. {_outcome(job)}"
        if not partial:
            raise click.ClickException(message)
        display.say(message)


@click.command()
@click.argument("before", metavar="JOB", type=int)
@click.argument("after", metavar="JOB", type=int)
@display.json_option
def diff(before: int, after: int, as_json: bool) -> None:
    """Show how the labels moved between two jobs on one corpus.

    \b
    Example:
      emoglot diff 7 9
    """
    found = emoglot.Client().diff(before, after)
    if as_json:
        return display.json(found)
    click.echo(f"{found.changed:,} of the {found.compared:,} posts in both jobs changed.")
    for job_id, count in (before, found.only_before), (after, found.only_after):
        if count:
            click.echo(f"{count:,} posts are only in job {job_id}.")
    for change, count in found.statuses.items():
        click.echo(f"{count:,} posts went from {change.replace('>', ' to ')}.")
    click.echo("\nAmong the posts that both jobs scored:")
    return display.table(
        ["Emotion", f"Job {before}", f"Job {after}", "Gained", "Lost"],
        [(name, m.before, m.after, m.gained, m.lost) for name, m in found.emotions.items()],
    )
