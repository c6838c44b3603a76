"""Connecting to the configured database, or to the local stack's, which is started if need be."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

lazy from sqlalchemy import Connection, Engine

from emoglot import settings
from emoglot.errors import ServiceError
from emoglot_cli.stack import locks, servers
from emoglot_cli.stack.home import Home
lazy from emoglot_db import jobs
lazy from emoglot_db.engine import DatabaseError, Patience, describe, make_engine, transact
lazy from emoglot_migrations import is_current, upgrade

OUTAGE_SECONDS = 120


@dataclass(frozen=True)
class Stack:
    engine: Engine
    home: Home | None  # None when the servers are not ours

    def keep_running(self) -> None:
        if self.home:
            _ensure_supervisor(self.home)

    def transact[T](self, action: Callable[[Connection], T]) -> T:
        return transact(self.engine, action)


@contextmanager
def using(
    *, pools: bool = False, migrate: bool = False, home: Home | None = None
) -> Iterator[Stack]:
    """Yield a database with this release's schema. Only `migrate` upgrades a configured one."""
    with ExitStack() as exits:
        if home or (url := settings.database_url()) is None:
            home = home or Home.open()
            exits.enter_context(_local(home, pools))
            url = home.database_url

        patience = Patience(OUTAGE_SECONDS, lambda _: stack.keep_running())
        stack: Stack = Stack(make_engine(url, patience=patience), home)
        exits.callback(stack.engine.dispose)
        try:
            if home:
                stack.transact(_upgrade)
            else:
                with stack.engine.begin() as db:
                    if migrate:
                        _upgrade(db)
                    elif not is_current(db):
                        raise ServiceError("The database's schema is old. Run `emoglot migrate`.")
            yield stack
        except DatabaseError as error:
            logs = f" The logs are in {home.log('postgres').parent}." if home else ""
            raise ServiceError(f"Postgres says: {describe(error)}.{logs}") from None


def _upgrade(db: Connection) -> None:
    upgrade(db)
    jobs.restart_outdated(db)


@contextmanager
def _local(home: Home, pools: bool) -> Iterator[None]:
    try:
        with ExitStack() as held:
            for name in ("users", "pools") if pools else ("users",):
                held.enter_context(locks.share(home.lock(name)))
            _ensure_supervisor(home)
            home.make_sockets_folder()
            yield
    finally:
        _await_stop(home)


def _ensure_supervisor(home: Home) -> None:
    if (lock := locks.try_take(home.lock("supervisor"))) is None:
        return
    with lock, home.log("supervisor").open("ab") as log:
        servers.prepare(home)  # here, where the user sees what is installed and what fails
        home.make_sockets_folder()
        subprocess.Popen(
            [sys.executable, "-P", "-m", "emoglot_cli.stack.supervisor"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=home.folder,
            env=home.environment(),
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )


def _await_stop(home: Home) -> None:
    """Wait until the stack has stopped, unless another command still uses it."""
    users = home.lock("users")
    while locks.is_exclusive(home.lock("supervisor")):
        if locks.is_held(users) and not locks.is_exclusive(users):
            # Check twice: between the two calls above, the supervisor may have released the lock.
            time.sleep(0.05)
            if locks.is_held(users) and not locks.is_exclusive(users):
                return
        time.sleep(0.02)
