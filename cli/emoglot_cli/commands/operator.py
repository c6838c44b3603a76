"""The operator's commands, which go straight to the database."""

from datetime import timedelta
from typing import Any
lazy from collections.abc import Callable

import click
lazy from sqlalchemy import Connection

from emoglot_cli import display
from emoglot_cli.commands.pipeline_options import translator_options
lazy from emoglot import Client, settings
lazy from emoglot.pipeline.presets import SHIPPED
lazy from emoglot.resolve import resolve_pipeline
lazy from emoglot_cli.stack.connection import using
lazy from emoglot_cli.stack.home import Home
lazy from emoglot_db import pipelines, tokens
lazy from emoglot_db.disk import Disk
lazy from emoglot_db.engine import disk_of, transact_deletion
lazy from emoglot_db.reclaim import collect, forget_jobs


def _transact[T](action: Callable[[Connection], T]) -> T:
    with using() as stack:
        return stack.transact(action)


def _delete(action: Callable[[Connection], None]) -> None:
    with using() as stack:
        transact_deletion(stack.engine, action)


@click.command()
def migrate() -> None:
    """Create or upgrade the database's schema, and the shipped pipelines in it.

    \b
    Example:
      emoglot migrate
    """
    with using(migrate=True) as stack:
        stack.transact(pipelines.register_shipped)
    display.say("The database is up to date.")


@click.group()
def token() -> None:
    """Manage the API's bearer tokens.

    \b
    Example:
      emoglot token create ada
    """


@token.command("create")
@click.argument("owner")
@click.option("--admin", is_flag=True, help="See everyone's corpora and jobs, and the metrics.")
def create_token(owner: str, admin: bool) -> None:
    """Print a new token for OWNER. It is not shown again.

    \b
    Example:
      emoglot token create ada
    """
    click.echo(_transact(lambda db: tokens.create(db, tokens.Caller(owner, admin))))


@token.command("list")
def list_tokens() -> None:
    """List the tokens' ids and owners.

    \b
    Example:
      emoglot token list
    """
    display.table(["Id", "Owner", "Admin", "Created"], _transact(tokens.list_all))


@token.command("revoke")
@click.argument("token_id", metavar="ID", type=int)
def revoke_token(token_id: int) -> None:
    """Revoke a token at once. Its owner's corpora stay.

    \b
    Example:
      emoglot token revoke 2
    """
    _delete(lambda db: tokens.revoke(db, token_id))
    display.say(f"Revoked token {token_id}.")


@click.group()
def pipeline() -> None:
    """Manage the pipelines that clients may choose.

    \b
    Example:
      emoglot pipeline add lab ./trained
    """


@pipeline.command("add")
@click.argument("name")
@click.argument("source")
@translator_options
def add_pipeline(name: str, source: str, **translation: Any) -> None:
    """Point NAME at a pipeline's folder, a preset or a Hugging Face classifier.

    Jobs already submitted keep their pipeline. Schedules take the new one at their next run.

    \b
    Example:
      emoglot pipeline add lab ./trained
    """
    resolved = resolve_pipeline(source, **translation)
    shipped = name == source and name in SHIPPED and resolved.definition.translator is None
    _transact(lambda db: pipelines.point_name(db, name, pipelines.store(db, resolved), shipped))
    display.say(f"{name} now labels {', '.join(resolved.definition.labels)}.")


@pipeline.command("list")
def list_pipelines() -> None:
    """List the registered pipelines, through the API if EMOGLOT_URL is set.

    \b
    Example:
      emoglot pipeline list
    """
    named = Client().pipelines() if settings.api_url() else _transact(pipelines.list_named)
    display.table(
        ["Name", "Digest", "Translates", "Updated", "Labels"],
        [(p.name, p.digest[:12], p.translates, p.updated_at, ", ".join(p.labels)) for p in named],
    )


@pipeline.command("remove")
@click.argument("name")
def remove_pipeline(name: str) -> None:
    """Forget a pipeline's name. Its jobs stay.

    \b
    Example:
      emoglot pipeline remove lab
    """
    _delete(lambda db: pipelines.remove_name(db, name))


@click.command()
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.FloatRange(0, 36_500),
    help="First delete the jobs that ended over DAYS ago, with what `emoglot label` stored.",
)
def reclaim(days: float | None) -> None:
    """Free the space of results that no job uses.

    \b
    Example:
      emoglot reclaim --older-than 90
    """
    if settings.database_url() is None:
        Disk(Home.open().database_folder).release_reserve()
    with using() as stack:
        if days is not None:
            count = stack.transact(lambda db: forget_jobs(db, timedelta(days)))
            display.say(f"Deleted {count:,} jobs.")
        removed = collect(stack.engine)
    counts = ", ".join(f"{count:,} {table}" for table, count in removed.items() if count)
    display.say(f"Removed {counts or 'no unused results'}.")
    disk_of(stack.engine).require_room()
