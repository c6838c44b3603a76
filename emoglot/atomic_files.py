"""Writing files in a temporary folder and then renaming them, so none is seen half written."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def staging_folder(target: Path) -> Iterator[Path]:
    """Yield a private folder beside the target, and clear away those that killed runs left."""
    prefix = f".emoglot-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}-"
    for name in os.listdir(target.parent):  # noqa: PTH208
        if name.startswith(prefix):
            # The kernel drops a dead run's lock, so a folder that can be locked is unused.
            with suppress(OSError), _opened(target.parent / name) as descriptor:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(target.parent / name)
    while True:
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=target.parent))
        try:
            descriptor = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            continue
        try:
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if folder.exists():  # another run may have deleted it before it was locked
                yield folder
                return
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            os.close(descriptor)


def publish(moves: dict[Path, Path]) -> None:
    """Flush each staged file to disk and rename it, in order. All targets are in one folder."""
    for staged, target in moves.items():
        with suppress(OSError):
            shutil.copymode(target, staged)
        flush_to_disk(staged)
    with _opened(next(iter(moves.values())).parent) as descriptor:
        for staged, target in moves.items():
            staged.replace(target)
        with suppress(OSError):  # not every file system can sync a folder
            os.fsync(descriptor)


def flush_to_disk(path: Path) -> None:
    with _opened(path) as descriptor:
        os.fsync(descriptor)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
