from functools import partial
lazy import time

import click
lazy import msgspec

import emoglot
from emoglot.corpus.options import ReadOptions
from emoglot.errors import EmoglotError
from emoglot.exports import FORMATS
from emoglot.records import NIGHTLY, Delivery, Run, Watch
from emoglot_cli import display
from emoglot_cli.commands.file_options import read_options

schedule_argument = click.argument("schedule_id", metavar="SCHEDULE", type=int)


@click.group()
def schedule() -> None:
    """Keep a corpus labelled as posts arrive and models change.

    \b
    Example:
      emoglot schedule add --watch inbox --deliver-to results
    """


@schedule.command()
@click.argument("corpus_id", metavar="[CORPUS]", type=int, required=False)
@click.option("--pipeline", default="default", help="One from `emoglot pipeline list`.")
@click.option(
    "--cron", default=NIGHTLY, show_default=True, help="Minute, hour, day, month, weekday."
)
@click.option("--timezone", "zone", default="UTC", show_default=True, help="Of the runs' times.")
@click.option("--deliver-to", metavar="FOLDER", help="Write an export and a report there.")
@click.option("--format", type=click.Choice(FORMATS), default="csv", help="Of that export.")
@click.option("--pseudonymise", "--pseudonymize", is_flag=True, help="Hide who wrote what.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Have the report compare its groups.")
@click.option("--watch", "watched", metavar="FOLDER", help="First take in its new posts.")
@partial(read_options, zone_flag="--posts-timezone")
def add(
    corpus_id: int | None,
    pipeline: str,
    cron: str,
    zone: str,
    deliver_to: str | None,
    format: str,
    pseudonymise: bool,
    by: tuple[str, ...],
    watched: str | None,
    options: ReadOptions,
) -> None:
    """Add a schedule and print its id. With --watch and no corpus, it starts a new one.

    A FOLDER is one from `emoglot schedule folders`.

    \b
    Example:
      emoglot schedule add 3 --cron '30 2 * * *' --timezone Europe/Berlin
    """
    reading = {k: v for k, v in msgspec.structs.asdict(options).items() if v is not None}
    if not watched and (reading or corpus_id is None):
        what = "The reading options need" if reading else "Name a corpus, or give"
        raise click.UsageError(f"{what} --watch.")
    if not deliver_to and (format != "csv" or pseudonymise or by):
        raise click.UsageError("--format, --pseudonymise and --by need --deliver-to.")
    watch = Watch(watched, reading) if watched else None
    delivery = Delivery(deliver_to, format, pseudonymise, list(by)) if deliver_to else None
    client = emoglot.Client()
    target = client.create_corpus(str(watched)).id if corpus_id is None else corpus_id
    try:
        added = client.add_schedule(target, pipeline, cron, zone, watch=watch, delivery=delivery)
    except EmoglotError:
        if corpus_id is None:
            client.delete_corpus(target)
        raise
    display.say(f"{added.when}, for corpus {target}.")
    display.say(f"The next run is at {added.next_run_at.astimezone():%Y-%m-%d %H:%M %Z}.")
    click.echo(added.id)


@schedule.command()
def folders() -> None:
    """List the folders on the server that your schedules may watch or deliver to.

    \b
    Example:
      emoglot schedule folders
    """
    if not (names := emoglot.Client().schedule_folders()):
        display.say("You have none. The operator makes them as EMOGLOT_SCHEDULE_FOLDER/OWNER/NAME.")
    for name in names:
        click.echo(name)


@schedule.command("list")
@display.json_option
def list_schedules(as_json: bool) -> None:
    """List your schedules, and what each did last.

    \b
    Example:
      emoglot schedule list
    """
    found = emoglot.Client().schedules()
    if as_json:
        return display.json(found)
    return display.table(
        ["Schedule", "Corpus", "Pipeline", "When", "From", "To", "Next run", "Health", "Last run"],
        [
            (
                *(s.id, s.corpus_id, s.pipeline, s.when, s.watch and s.watch.folder),
                *(s.delivery and s.delivery.folder, s.next_run_at, s.health, s.last_note),
            )
            for s in found
        ],
    )


@schedule.command()
@schedule_argument
@display.json_option
def runs(schedule_id: int, as_json: bool) -> None:
    """List a schedule's last runs, newest first, with what became of each file.

    \b
    Example:
      emoglot schedule runs 1
    """
    found = emoglot.Client().schedule_runs(schedule_id)
    if as_json:
        return display.json(found)
    rows: list[tuple[object, ...]] = []
    for past in found:
        rows.append((past.started_at, past.state, f"{past.posts_added:,}", _status(past)))
        rows += [("", "", "", line) for line in _details(past)]
    return display.table(["Started", "State", "New posts", "Outcome"], rows)


def _status(outcome: Run) -> str:
    return outcome.note + (f" Waiting: {outcome.waiting}." if outcome.waiting else "")


def _details(outcome: Run) -> list[str]:
    written = [f"Wrote {', '.join(outcome.delivered)}."] if outcome.delivered else []
    return [*outcome.problems, *outcome.notes, *written]


@schedule.command()
@schedule_argument
def remove(schedule_id: int) -> None:
    """Remove a schedule. Its jobs and its files stay.

    \b
    Example:
      emoglot schedule remove 1
    """
    emoglot.Client().remove_schedule(schedule_id)


@schedule.command()
@schedule_argument
@click.option("--wait", is_flag=True, help="Wait until the run ends. Fails if the run does.")
def run(schedule_id: int, wait: bool) -> None:
    """Run a schedule now, and print the id of the job that has or will have its results.

    \b
    Example:
      emoglot schedule run 1 --wait
    """
    client = emoglot.Client()
    outcome = client.run_schedule(schedule_id)
    with display.progress() as show:
        while outcome.state == "reading" or (wait and outcome.active):
            show(_status(outcome))
            time.sleep(0.3)
            outcome = next(r for r in client.schedule_runs(schedule_id, 10) if r.id == outcome.id)
    for line in _details(outcome):
        display.say(line)
    if outcome.job_id is not None:
        click.echo(outcome.job_id)
    if outcome.state == "failed":
        raise click.ClickException(outcome.note)
    display.say(outcome.note)
