"""The detached process that runs the stack for as long as any command uses it."""

import shutil
import signal
import sys
import time
from contextlib import suppress

from emoglot_cli.stack import locks, servers
from emoglot_cli.stack.home import Home
from emoglot_cli.stack.processes import FreezeWatch, emoglot_part
from emoglot_db.disk import Disk


def supervise(home: Home) -> None:
    """The process inherits the `supervisor` lock from the command that starts it."""
    always = servers.parts(home)
    pools = [
        *(
            emoglot_part(home, stage, "worker", stage)
            for stage in ("embed", "translate", "classify")
        ),
        emoglot_part(home, "dispatcher", "dispatcher"),
    ]
    watch = FreezeWatch()
    users_lock = None
    try:
        while (users_lock := locks.try_take(home.lock("users"))) is None:
            wanted = locks.is_held(home.lock("pools"))
            for part in always + pools:
                if not wanted and part in pools:
                    part.stop()
                elif part.keep_running():
                    with suppress(OSError):  # the log's disk may be full
                        print(time.ctime(), f"{part.name} died and is restarted", flush=True)
            Disk(home.database_folder).keep_reserve()
            watch.check(always + pools)
            time.sleep(0.1)
    finally:
        for part in pools + always:
            part.stop()
        shutil.rmtree(home.sockets, ignore_errors=True)
        if users_lock:  # a command that waits for this lock starts the next supervisor
            users_lock.close()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    supervise(Home.open())
