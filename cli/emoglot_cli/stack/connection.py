"""Connecting to the configured database, or to the local stack's, which is started if need be."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

lazy from sqlalchemy import Connection, Engine

from emoglot import settings
from emoglot.errors import ServiceError
from emoglot_cli.stack import servers
from emoglot_cli.stack.home import Home
from emoglot_cli.stack.supervision import ensure_supervisor, supervised
from emoglot_db.disk import POSTGRES_NEEDS_BYTES, Disk
lazy from emoglot_db import jobs
lazy from emoglot_db.engine import DatabaseError, Patience, describe, make_engine, transact
lazy from emoglot_migrations import is_current, upgrade

OUTAGE_SECONDS = 120


@dataclass(frozen=True)
class Stack:
    engine: Engine
    home: Home | None  # None when the servers are not ours

    def transact[T](self, action: Callable[[Connection], T]) -> T:
        return transact(self.engine, action)


@contextmanager
def connected(*, pools: bool = False, home: Home | None = None) -> Iterator[Stack]:
    """Yield a database that answers, whatever its schema."""
    url = None if home else settings.database_url()
    home = None if url else home or Home.open()
    disk = Disk(home.database_folder if home else None)
    log_start = servers.log_length(home) if home else None

    def on_outage(_: Exception) -> None:
        if home:
            if disk.free_bytes() < POSTGRES_NEEDS_BYTES:
                disk.require_room()
            ensure_supervisor(home)
            if log_start is not None:
                servers.check_start(home, log_start)

    with ExitStack() as exits:
        if home:
            try:
                exits.enter_context(supervised(home, pools))
            except OSError as error:
                cause = disk.problem() or f"The local stack cannot start: {error}"
                raise ServiceError(cause) from None
            url = home.database_url
        engine = make_engine(str(url), patience=Patience(OUTAGE_SECONDS, on_outage), disk=disk)
        exits.callback(engine.dispose)
        try:
            if home:
                transact(engine, lambda _: None)
                log_start = None  # it has started, so later errors in its log mean something else
            else:
                engine.connect().close()  # a wrong address fails at once
            yield Stack(engine, home)
        except DatabaseError as error:
            logs = f" The logs are in {home.log('postgres').parent}." if home else ""
            cause = disk.problem() or f"Postgres says: {describe(error)}.{logs}"
            raise ServiceError(cause) from None


@contextmanager
def using(
    *, pools: bool = False, migrate: bool = False, home: Home | None = None
) -> Iterator[Stack]:
    """Yield a database with this release's schema. Only `migrate` upgrades a configured one."""
    with connected(pools=pools, home=home) as stack:
        if stack.home or migrate:
            stack.transact(upgrade_database)
        elif not stack.transact(is_current):
            raise ServiceError("The database's schema is old. Run `emoglot migrate`.")
        yield stack


def upgrade_database(db: Connection) -> None:
    upgrade(db)
    jobs.restart_outdated(db)
