"""A command's side of the supervisor: starting it, keeping it running, and awaiting its end."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fcntl import LOCK_SH
from typing import IO

import psutil

from emoglot.errors import ServiceError
from emoglot_cli import display
from emoglot_cli.stack import locks, servers
from emoglot_cli.stack.home import Home
from emoglot_db.repetition import repeating

STOP_SECONDS = 90
_MODULE = "emoglot_cli.stack.supervisor"


@contextmanager
def supervised(home: Home, pools: bool) -> Iterator[None]:
    """Keep the stack running until the block ends, with the worker pools if `pools`."""

    def check() -> None:
        with suppress(ServiceError, OSError):  # the command meets these when it next needs Postgres
            ensure_supervisor(home)

    try:
        with ExitStack() as held:
            for name in ("users", "pools") if pools else ("users",):
                held.enter_context(_share(home, name))
            ensure_supervisor(home)
            home.make_sockets_folder()
            with repeating(0.5, check):
                yield
    finally:
        _await_stop(home)


def ensure_supervisor(home: Home) -> None:
    if (lock := locks.try_take(home.lock("supervisor"))) is None:
        return _wake(home)
    with lock, home.log("supervisor").open("ab") as log:
        servers.prepare(home)  # here, where the user sees what is installed and what fails
        home.make_sockets_folder()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", _MODULE],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=home.folder,
            env=home.environment(),
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        with suppress(OSError):  # the disk may be full
            home.lock("supervisor").write_text(str(process.pid))
    return None


def _wake(home: Home) -> None:
    """Resume a supervisor that a signal has stopped."""
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int(home.lock("supervisor").read_text()))
        if process.status() == psutil.STATUS_STOPPED and _MODULE in process.cmdline():
            process.resume()


def _polling(home: Home) -> Iterator[None]:
    """Yield again and again, for as long as a working supervisor could take to stop."""
    deadline = time.monotonic() + STOP_SECONDS
    while time.monotonic() < deadline:
        yield
        _wake(home)
        time.sleep(0.02)


def _frozen(home: Home) -> str:
    pid = home.lock("supervisor").read_text()
    return f"The stack's supervisor has not answered for {STOP_SECONDS} s. Kill process {pid}."


def _share(home: Home, name: str) -> IO[str]:
    """A supervisor that is stopping the stack keeps the lock until it has finished."""
    for _ in _polling(home):
        if lock := locks.try_take(home.lock(name), LOCK_SH):
            return lock
    raise ServiceError(_frozen(home))


def _await_stop(home: Home) -> None:
    """Wait until the stack has stopped, unless another command still uses it."""
    users, sightings = home.lock("users"), 0
    for _ in _polling(home):
        # One sighting is not enough: the supervisor's own use of the lock can look the same.
        sightings = sightings + 1 if locks.is_held(users) and not locks.is_exclusive(users) else 0
        if sightings == 3 or not locks.is_exclusive(home.lock("supervisor")):
            return
    display.say(_frozen(home))
