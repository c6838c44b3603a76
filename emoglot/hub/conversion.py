"""The cache of converted models. A conversion runs once, in a process of its own.

That way a worker does not import torch, or keep the memory that converting took.
"""

import os
import pkgutil
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
lazy from filelock import FileLock

from emoglot import settings
from emoglot.atomic_files import flush_to_disk
from emoglot.errors import EmoglotError, ModelError
from emoglot.hub.checksums import is_intact, write_checksums
from emoglot.hub.reference import digest


def converted(converter: str, identity: object, arguments: Callable[[], dict[str, object]]) -> Path:
    """Return the folder that `converter` ("module:function") filled, running it if need be.

    `identity` is the cache key: a JSON value that covers the converter's inputs and its version.
    `arguments` is called only if the folder must be made, so downloads belong in it. The converter
    is called with an empty folder and those arguments. If it fails, ModelError is raised.
    A folder whose files have since been lost or damaged is made again.
    """
    root = settings.cache() / "models"
    folder = root / digest([converter, identity])[:32]
    if is_intact(folder):
        return folder

    try:
        root.mkdir(parents=True, exist_ok=True)
        request = msgspec.json.encode(arguments(), enc_hook=os.fspath)
        # One lock for all models: two conversions at once would double the peak of memory.
        with FileLock(root / "lock"):
            if not is_intact(folder):
                shutil.rmtree(folder, ignore_errors=True)
                _convert(converter, request, folder)
                write_checksums(folder)
    except OSError as error:
        raise ModelError(
            f"A model cannot be stored in {root}: {error.strerror}. "
            "Make room there, or set EMOGLOT_CACHE to another folder."
        ) from error
    return folder


def _convert(converter: str, request: bytes, folder: Path) -> None:
    for abandoned in folder.parent.glob("partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    staging = folder.with_name(f"partial-{os.getpid()}")
    staging.mkdir()
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, converter, staging, str(os.getpid())],
            input=request,
            capture_output=True,
            check=False,
        )
        if child.returncode < 0:
            raise ModelError(
                f"Converting the model was ended by signal {-child.returncode}. "
                "The machine may be short of memory."
            )
        if child.returncode:
            raise ModelError(child.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        # Flush before renaming, or a power cut could leave truncated files in a finished folder.
        for path in (*staging.rglob("*"), staging):
            flush_to_disk(path)
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _main(converter: str, staging: str, parent: str) -> None:
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()
    keywords = msgspec.json.decode(sys.stdin.buffer.read())
    try:
        pkgutil.resolve_name(converter)(Path(staging), **keywords)
    except Exception as error:
        cause = "" if isinstance(error, EmoglotError) else "The model cannot be converted: "
        print("\n" + cause + " ".join(str(error).split()), file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # unloading torch takes a second


if __name__ == "__main__":
    _main(*sys.argv[1:])
