"""This process's heartbeat. A waiting job names the parts that have none."""

import os
import socket
import threading
import time

from emoglot_db import heartbeats
from emoglot_db.engine import attempt
from emoglot_workers.database import engine


def own_name(role: str) -> str:
    return f"{role}-{os.getpid()}@{socket.gethostname()}"


def keep_beating(role: str, slots: int) -> None:
    def beat() -> None:
        while True:
            heard = attempt(engine(), lambda db: heartbeats.beat(db, own_name(role), role, slots))
            time.sleep(heartbeats.INTERVAL_SECONDS if heard else 0.5)

    threading.Thread(target=beat, daemon=True).start()


def leave(role: str) -> None:
    attempt(engine(), lambda db: heartbeats.leave(db, own_name(role)))
