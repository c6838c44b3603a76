"""File locks, which the kernel releases however their holder ends.

Each command that uses the stack has a shared lock on `users`, and on `pools` if it needs workers.
The supervisor has an exclusive lock on `supervisor` while it lives. When it can get one on `users`
too, no command is left, and it stops the stack.
"""

import fcntl
from pathlib import Path
from typing import IO


def try_take(path: Path, mode: int = fcntl.LOCK_EX) -> IO[str] | None:
    file = path.open("a")
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def is_held(path: Path, against: int = fcntl.LOCK_EX) -> bool:
    if file := try_take(path, against):
        file.close()
    return file is None


def is_exclusive(path: Path) -> bool:
    return is_held(path, fcntl.LOCK_SH)
