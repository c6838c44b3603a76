"""`emoglot backup` and `emoglot restore`, which run Postgres's own programs."""

import subprocess
from pathlib import Path

import click
lazy from sqlalchemy import inspect

from emoglot.errors import ConflictError, InputError, ServiceError
from emoglot_cli import display
lazy from emoglot import settings
lazy from emoglot.atomic_files import publish
lazy from emoglot.scratch import scratch_folder
lazy from emoglot_cli.stack import binaries
lazy from emoglot_cli.stack.connection import Stack, connected, upgrade_database
lazy from emoglot_db.engine import run


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole database to a new FILE. Jobs may run meanwhile.

    \b
    Example:
      emoglot backup emoglot.dump
    """
    if file.exists():
        raise InputError(f"{file} exists. Name a new file.")
    with connected() as stack:
        if not _has_tables(stack):
            raise ConflictError("The database is empty. Is EMOGLOT_HOME the right one?")
        try:
            with scratch_folder(file.absolute()) as folder:
                (draft := folder / "backup").touch(0o600)  # it holds every owner's posts
                _run(stack, "pg_dump", "--format=custom", f"--file={draft}")
                publish({draft: file})
        except OSError as error:
            raise InputError(f"{file} could not be written: {error.strerror}.") from None
    display.say(f"Wrote {file}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill a new database from a FILE that `emoglot backup` wrote.

    \b
    Example:
      EMOGLOT_HOME=~/restored emoglot restore emoglot.dump
    """
    with connected() as stack:
        if _has_tables(stack):
            raise ConflictError(
                "This database is not new, and a restore replaces nothing. "
                "Name a new folder in EMOGLOT_HOME, or a new database in EMOGLOT_DATABASE_URL."
            )
        options = "--no-owner", "--no-privileges", "--single-transaction"
        _run(stack, "pg_restore", *options, str(file.absolute()))
        stack.transact(upgrade_database)
    display.say(f"Restored {file}")


def _has_tables(stack: Stack) -> bool:
    return stack.transact(lambda db: inspect(db).has_table("corpora"))


def _run(stack: Stack, program: str, *arguments: str) -> None:
    version = stack.transact(lambda db: run(db, "SHOW server_version_num").scalar_one())
    programs = binaries.postgres_folder(int(version) // 10_000)
    url = stack.engine.url.set(drivername="postgresql")
    environment = stack.home.environment() if stack.home else settings.environment_without()
    if url.password:  # other accounts can read a command line
        environment["PGPASSWORD"] = url.password
    address = url._replace(password=None).render_as_string()
    command = [str(programs / program), f"--dbname={address}", *arguments]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise ServiceError(finished.stderr.strip().partition("\n")[0])  # the rest can quote a post
