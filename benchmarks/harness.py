"""What the benchmarks share: real posts, and timing processes and their memory."""

import contextlib
import csv
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

EMOGLOT = [sys.executable, "-m", "emoglot_cli"]
SAMPLE_SECONDS = 0.5


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def read_column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def real_posts(data: Path, count: int, files: str = "train/*") -> list[str]:
    """Return a fixed sample of BRIGHTER's distinct posts."""
    paths = data.glob(f"brighter/track_a/{files}.csv")
    texts = sorted({text for path in paths for text in read_column(path, "text") if text.strip()})
    if len(texts) < count:
        sys.exit(f"{data}/brighter/track_a/{files}.csv holds {len(texts):,} posts, not {count:,}.")
    return random.Random(0).sample(texts, count)


def write_posts(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return path


def processes_of(home: str) -> set[psutil.Process]:
    """Servers detach, so they are known by their environment or, once retitled, by a parent's."""
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process not in found and process.environ().get("EMOGLOT_HOME") == home:
                found |= {process, *process.children(recursive=True)}
    return found


def memory_of(processes: Iterable[psutil.Process]) -> int:
    """Add up proportional set sizes, so that shared pages count once. macOS has only private."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total


def measure(*arguments: object) -> Run:
    """Run Python in a fresh EMOGLOT_HOME, so that no stored result is reused."""
    finished, peak = threading.Event(), 0

    def watch(home: str) -> None:
        nonlocal peak
        while not finished.wait(SAMPLE_SECONDS):
            peak = max(peak, memory_of(processes_of(home)))

    with tempfile.TemporaryDirectory(prefix="emoglot-") as home:
        threading.Thread(target=watch, args=[home], daemon=True).start()
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"EMOGLOT_HOME": home, "EMOGLOT_DATABASE_URL": ""},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - started
        finished.set()
    if done.returncode:
        sys.exit(done.stderr)
    return Run(seconds, peak, done.stdout)


def timed[T](action: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return action(), time.perf_counter() - started


@contextlib.contextmanager
def running(*arguments: str, **options: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen([*EMOGLOT, *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)


@contextlib.contextmanager
def service() -> Iterator[Path]:
    """Run `emoglot up` in a new home, which this process then uses. Yield a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        folder.chmod(0o711)  # for Postgres's account, when run as root
        unset = dict.fromkeys(("EMOGLOT_DATABASE_URL", "EMOGLOT_URL", "EMOGLOT_TOKEN"), "")
        os.environ.update(unset, EMOGLOT_HOME=str(folder / "home"))
        with running("up", "--port=18000", "--flower-port=18001", stdout=subprocess.PIPE) as up:
            assert "is up" in up.stdout.readline()
            yield folder
