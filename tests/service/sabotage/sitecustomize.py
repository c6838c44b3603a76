"""On a worker's PYTHONPATH, this makes its real stages slow, countable and breakable.

The folder in SABOTAGE steers it: `delay` holds the seconds that a batch waits, `unloadable` and
`deadly-load` break loading, and `poison` arms the posts that hold RAISE or KILL. `hold` names
a stage whose batches, after the first two, write `held` and wait. The embed process that takes
`sticky` fails from then on. Each batch's size is appended to a file named for its stage.

`disk` holds a number of bytes. Every process then sees a disk of that size with only the
database's folder on it.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path


def _is_held(folder, stage):
    with suppress(FileNotFoundError):
        return (folder / "hold").read_text() == stage and len(
            (folder / stage).read_text().split()
        ) >= 2
    return False


def _wrap(stage, load):
    folder = Path(os.environ["SABOTAGE"])

    def sabotaged_load(*arguments):
        from emoglot.errors import ModelError

        if stage == "embed" and (folder / "unloadable").exists():
            raise ModelError("The weights are unreadable.")
        if stage == "embed" and (folder / "deadly-load").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        function = load(*arguments)

        def sabotaged(items):
            while _is_held(folder, stage):
                (folder / "held").touch()
                time.sleep(0.05)
            if stage == "embed":
                with suppress(FileNotFoundError):
                    (folder / "sticky").rename(folder / f"struck-{os.getpid()}")
                if (folder / f"struck-{os.getpid()}").exists():
                    raise RuntimeError("unspecified launch failure")
            if (folder / "delay").exists():
                time.sleep(float((folder / "delay").read_text() or 0))
            if stage == "embed" and (folder / "poison").exists():
                for text, _ in items:
                    if "RAISE" in text:
                        raise ValueError(text)
                    if "KILL" in text:
                        os.kill(os.getpid(), signal.SIGKILL)
            with (folder / stage).open("a") as log:
                print(len(items), file=log)
            return function(items)

        return sabotaged

    return sabotaged_load


def _small_disk(path, real=shutil.disk_usage):
    try:
        total = int(Path(os.environ["SABOTAGE"], "disk").read_text())
    except FileNotFoundError, ValueError:
        return real(path)
    used = 0
    for folder, _, names in os.walk(Path(os.environ["EMOGLOT_HOME"], "postgres").resolve()):
        for name in names:
            with suppress(FileNotFoundError):
                used += Path(folder, name).stat().st_size * ("pg_wal" not in folder)
    return real(path)._replace(total=total, used=used, free=max(0, total - used))


shutil.disk_usage = _small_disk

if "--billiard-fork" in sys.orig_argv:
    from emoglot import stages

    for name, stage in stages.BY_NAME.items():
        stage.load = _wrap(name, stage.load)
