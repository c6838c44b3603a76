"""Connecting to Postgres, and running transactions and statements."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import psycopg
import sqlalchemy as sa

from emoglot import settings
from emoglot.errors import NotFoundError, ServiceError
from emoglot_db.disk import Disk

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # workers show it, and commands stay quiet
# The name of our sessions in Postgres. The tick ends those that stall inside a transaction.
APPLICATION = "emoglot"
_CONNECT_SECONDS = 10
DatabaseError = (sa.exc.DBAPIError, psycopg.Error)
SqlRow = sa.Row[*tuple[Any, ...]]


class Lock(IntEnum):
    """The first key of each advisory lock."""

    SCHEMA = 0x656D6F01
    CONTENTS = 0x656D6F02
    CORPUS = 0x656D6F03
    FILES = 0x656D6F04
    RUN = 0x656D6F10


class Patience(NamedTuple):
    """How long to wait for Postgres to come back, and what it calls meanwhile."""

    seconds: float = 0
    on_outage: Callable[[Exception], object] | None = None


def make_engine(
    url: str, pool_size: int = 5, patience: Patience | None = None, disk: Disk | None = None
) -> sa.Engine:
    """Return an engine for a `postgresql://` URL. It connects on first use."""
    try:
        parsed = sa.make_url(url).set(drivername="postgresql+psycopg")
    except sa.exc.ArgumentError, ValueError:
        raise ServiceError(
            "The database URL should read postgresql://USER:PASSWORD@HOST/DATABASE."
        ) from None
    engine = sa.create_engine(
        parsed,
        pool_pre_ping=True,
        pool_size=pool_size,
        max_overflow=2 * pool_size,
        hide_parameters=True,
        execution_options={
            "patience": patience or Patience(),
            "disk": disk or Disk(settings.database_folder()),
        },
        connect_args={
            "application_name": APPLICATION,
            "client_encoding": "utf8",
            "connect_timeout": _CONNECT_SECONDS,
            "keepalives_idle": 20,
        },
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: psycopg.Connection[Any], _: object) -> None:
        # A table can grow a thousandfold before Postgres next analyses it. With those stale
        # statistics the planner would scan it whole, though our queries are written for indexes.
        connection.execute("SET enable_seqscan = off; SET jit = off; SET timezone = 'UTC'")
        connection.commit()

    return engine


def disk_of(db: sa.Engine | sa.Connection) -> Disk:
    disk: Disk = db.get_execution_options()["disk"]
    return disk


def transact[T](engine: sa.Engine, action: Callable[[sa.Connection], T]) -> T:
    """Run one transaction, and again after an outage. The action must be safe to repeat."""

    def once() -> T:
        with engine.begin() as db:
            return action(db)

    return outlast(engine, once)


def transact_deletion(engine: sa.Engine, action: Callable[[sa.Connection], None]) -> None:
    """Run a deletion. If it has to be repeated and then finds nothing, the first commit worked."""
    found = False

    def delete(db: sa.Connection) -> None:
        nonlocal found
        with suppress(NotFoundError) if found else nullcontext():
            action(db)
        found = True

    transact(engine, delete)


def attempt(engine: sa.Engine, action: Callable[[sa.Connection], object]) -> bool:
    """Try a transaction once, and return whether it committed. For work that recurs anyway."""
    try:
        with engine.begin() as db:
            action(db)
    except DatabaseError as error:
        log.warning("Postgres: %s", describe(error))
        return False
    return True


def outlast[T](engine: sa.Engine, work: Callable[[], T]) -> T:
    """Run work that uses the engine, and again after an outage while the engine's patience lasts.

    The work must be safe to repeat, since a lost connection can hide a successful commit.
    """
    patience: Patience = engine.get_execution_options()["patience"]
    deadline, pause_seconds = None, 0.05
    while True:
        started_at = time.monotonic()
        try:
            return work()
        except DatabaseError as error:
            # Work that ran for a while before it failed has met a new outage.
            if deadline is None or time.monotonic() - started_at > 2 * _CONNECT_SECONDS:
                deadline = time.monotonic() + patience.seconds
            if not is_outage(error) or time.monotonic() >= deadline:
                raise
            if patience.on_outage:
                patience.on_outage(error)
        time.sleep(pause_seconds)
        pause_seconds = min(1.2 * pause_seconds, 2)


_statement = cache(sa.text)


def run(db: sa.Connection, sql: str, /, **parameters: Any) -> sa.CursorResult[*tuple[Any, ...]]:
    return db.execute(_statement(sql), parameters)


def driver(db: sa.Connection) -> psycopg.Connection[Any]:
    connection = db.connection.driver_connection
    assert isinstance(connection, psycopg.Connection)
    return connection


def fetch(db: sa.Connection, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
    """Fetch many rows as plain tuples, in binary. Parameters are written `%(name)s`."""
    return driver(db).execute(sql, parameters, binary=True).fetchall()


def copy(db: sa.Connection, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
    """Write rows by binary COPY. `columns` reads `name type, name type`."""
    names, types = zip(*(column.split() for column in columns.split(",")), strict=True)
    statement = f"COPY {table} ({', '.join(names)}) FROM STDIN (FORMAT BINARY)"
    with driver(db).cursor() as cursor, cursor.copy(statement) as stream:
        stream.set_types(types)
        for row in rows:
            stream.write_row(row)


def lock(db: sa.Connection, kind: Lock) -> None:
    """Hold an advisory lock until the transaction ends."""
    run(db, "SELECT pg_advisory_xact_lock(:kind, 0)", kind=int(kind))


def is_outage(error: BaseException) -> bool:
    """Whether the error may pass by itself, as when Postgres restarts. A full disk does not."""
    cause = getattr(error, "orig", error)
    if isinstance(cause, psycopg.errors.DiskFull):
        return False
    return isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError) or bool(
        getattr(error, "connection_invalidated", False)
    )


def describe(error: BaseException) -> str:
    """A database error's first line. The later ones can quote a row, and so a post."""
    lines = str(getattr(error, "orig", error)).splitlines()
    return lines[0] if lines else type(error).__name__
