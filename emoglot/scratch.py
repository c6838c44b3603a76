"""Temporary folders that are removed however the process ends, since they hold posts."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# `read` returns when this process's end of the pipe closes, as it does even on `kill -9`.
_REMOVE_AT_EXIT = "trap '' HUP INT TERM; read _; command -p rm -rf -- \"$1\""


@contextmanager
def scratch_folder(beside: Path | None = None) -> Iterator[Path]:
    """Yield a private folder beside a file, or else in the system's temporary folder.

    If the process is killed, a small shell process removes the folder. If that is killed too, as
    when a container stops, the next call with the same argument removes it.
    """
    beside = beside or Path(tempfile.gettempdir(), "scratch")
    # On a shared disk, locks may not reach other machines, so other files' folders are left alone.
    prefix = f".emoglot-{hashlib.sha256(os.fsencode(beside.name)).hexdigest()[:12]}-"
    _remove_abandoned(beside.parent, prefix)
    with ExitStack() as cleanup:
        folder = _make_locked(beside.parent, prefix, cleanup)
        remover = subprocess.Popen(
            ["/bin/sh", "-c", _REMOVE_AT_EXIT, "emoglot-cleanup", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        cleanup.callback(remover.communicate, b"\n")
        yield folder


def _remove_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{prefix}*"):
        # The kernel drops a dead process's lock, so a folder that can be locked is unused.
        with suppress(OSError), ExitStack() as cleanup:
            fcntl.flock(_open(folder, cleanup), fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)


def _make_locked(parent: Path, prefix: str, cleanup: ExitStack) -> Path:
    while True:
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(_open(folder, cleanup), fcntl.LOCK_EX)
        if folder.exists():  # another process may have removed it before it was locked
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            return folder


def _open(folder: Path, cleanup: ExitStack) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    cleanup.callback(os.close, descriptor)
    return descriptor
