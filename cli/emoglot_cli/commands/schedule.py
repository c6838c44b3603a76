import click

import emoglot
from emoglot.records import NIGHTLY
from emoglot_cli import display
from emoglot_cli.commands.corpus import corpus_argument

schedule_argument = click.argument("schedule_id", metavar="SCHEDULE", type=int)


@click.group()
def schedule() -> None:
    """Keep a corpus labelled as posts arrive and models change.

    \b
    Example:
      emoglot schedule add 3 --timezone Europe/Berlin
    """


@schedule.command()
@corpus_argument
@click.option("--pipeline", default="default", help="One from `emoglot pipeline list`.")
@click.option(
    "--cron", default=NIGHTLY, show_default=True, help="Minute, hour, day, month, weekday."
)
@click.option("--timezone", default="UTC", show_default=True)
def add(corpus_id: int, pipeline: str, cron: str, timezone: str) -> None:
    """Add a schedule and print its id.

    \b
    Example:
      emoglot schedule add 3 --cron '30 2 * * *' --timezone Europe/Berlin
    """
    added = emoglot.Client().add_schedule(corpus_id, pipeline, cron, timezone)
    display.say(f"The next run is at {added.next_run_at.astimezone():%Y-%m-%d %H:%M %Z}.")
    click.echo(added.id)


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
        ["Schedule", "Corpus", "Pipeline", "Cron", "Time zone", "Next run", "Last run"],
        [
            (s.id, s.corpus_id, s.pipeline, s.cron, s.timezone, s.next_run_at, s.last_note)
            for s in found
        ],
    )


@schedule.command()
@schedule_argument
def remove(schedule_id: int) -> None:
    """Remove a schedule. Its jobs stay.

    \b
    Example:
      emoglot schedule remove 1
    """
    emoglot.Client().remove_schedule(schedule_id)


@schedule.command()
@schedule_argument
def run(schedule_id: int) -> None:
    """Run a schedule now, and print the id of the job that has or will have its results.

    \b
    Example:
      emoglot schedule run 1
    """
    outcome = emoglot.Client().run_schedule(schedule_id)
    if outcome.job_id is None:
        raise click.ClickException(outcome.note)
    display.say(outcome.note)
    click.echo(outcome.job_id)
