"""Renaming finished files into place, so that none is seen half written."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from emoglot.errors import InputError


def check_new_folder(target: Path) -> None:
    """Refuse a target that a finished folder could not be renamed to."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} already exists. Remove it, or name another folder.")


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
