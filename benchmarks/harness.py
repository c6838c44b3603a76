"""What the benchmarks share: running emoglot in a new home, and timing it and its memory."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil
from posts import read_column, write_posts

from emoglot_cli.stack.connection import Stack
from emoglot_db.engine import run

HERE = Path(__file__).absolute().parent
EMOGLOT = [sys.executable, "-m", "emoglot_cli"]
SAMPLE_SECONDS = 2  # reading every process's memory takes time from what is measured
# A row of each of these is stored for each distinct post. The sizes include their indexes.
POST_TABLES = "posts", "texts", "translations", "embeddings", "scores"


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


@contextlib.contextmanager
def new_home(*, forward_seconds: float | None = None) -> Iterator[Path]:
    """Give this process and its children a new EMOGLOT_HOME, and yield a scratch folder.

    With `forward_seconds`, the encoder's forward pass waits that long a window and uses no CPU.
    """
    before = os.environ.copy()
    with tempfile.TemporaryDirectory(prefix="emoglot-") as scratch:
        folder = Path(scratch)
        folder.chmod(0o711)  # for Postgres's account, when run as root
        # Without the last, a checkout is compiled once, as an installed emoglot is.
        unset = "EMOGLOT_DATABASE_URL", "EMOGLOT_URL", "EMOGLOT_TOKEN", "PYTHONDONTWRITEBYTECODE"
        os.environ.update(dict.fromkeys(unset, ""), EMOGLOT_HOME=str(folder / "home"))
        if forward_seconds is not None:
            stand_in = str(HERE / "stand_in")
            os.environ.update(PYTHONPATH=stand_in, STAND_IN_SECONDS=str(forward_seconds))
        try:
            yield folder
        finally:
            os.environ.clear()
            os.environ.update(before)


def processes() -> set[psutil.Process]:
    """Return the home's processes, but for this one.

    Servers detach, so they are known by their environment or, once retitled, by a parent's.
    """
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            home = process.environ().get("EMOGLOT_HOME")
            if process not in found and home == os.environ["EMOGLOT_HOME"]:
                found |= {process, *process.children(recursive=True)}
    return found


def memory_bytes() -> int:
    """Add up proportional set sizes, so that shared pages count once. macOS has only private."""
    total = 0
    for process in processes():
        with contextlib.suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total


def measure(*arguments: object) -> Run:
    """Run Python, within `new_home`."""
    finished, peak = threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not finished.wait(SAMPLE_SECONDS):
            peak = max(peak, memory_bytes())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    command = [sys.executable, *map(str, arguments)]
    done, seconds = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    finished.set()
    watcher.join()
    if done.returncode:
        sys.exit(done.stderr)
    return Run(seconds, peak, done.stdout)


def label(folder: Path, texts: list[str], pipeline: str) -> Run:
    """Run `emoglot label` from a CSV to a CSV, and check that every post got its row."""
    source, target = write_posts(folder / "in.csv", texts), folder / "out.csv"
    done = measure(*EMOGLOT[1:], "label", source, "-o", target, "--pipeline", pipeline)
    statuses = read_column(target, "status")
    assert len(statuses) == len(texts)
    assert "failed" not in statuses
    return done


def warm_caches(pipeline: str) -> None:
    """Download and convert the models if need be, and bring their files into memory."""
    with new_home() as folder:
        label(folder, ["What a lovely surprise this morning!"], pipeline)


def stored_bytes(stack: Stack) -> float:
    """Return the bytes in Postgres for each distinct post."""
    sizes = " + ".join(f"pg_total_relation_size('{table}')" for table in POST_TABLES)
    sql = f"SELECT CAST({sizes} AS float8) / count(*) FROM texts"
    return stack.transact(lambda db: run(db, sql).scalar_one())


def timed[T](action: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return action(), time.perf_counter() - started


def show(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in header, ["---", *["--:"] * (len(header) - 1)], *rows:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


@contextlib.contextmanager
def running(*arguments: str, **options: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen([*EMOGLOT, *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)


@contextlib.contextmanager
def service(*, forward_seconds: float | None = None) -> Iterator[Path]:
    """Run `emoglot up` in a `new_home`, and yield its scratch folder."""
    with (
        new_home(forward_seconds=forward_seconds) as folder,
        running("up", "--port=18000", "--flower-port=18001", stdout=subprocess.PIPE) as up,
    ):
        assert "is up" in up.stdout.readline()
        yield folder
