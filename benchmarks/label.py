"""`emoglot label`, file to file with start-up, beside its peers on the same weights and posts.

python benchmarks/label.py DATA [--posts 40000] [--pipeline NAME]

DATA holds brighter/track_a. Point EMOGLOT_CACHE at an empty folder, and the two-post run that
comes first shows the time and memory of a first run, conversion included.
"""

import argparse
import contextlib
import csv
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import psutil

from emoglot.models.devices import usable_cores
from emoglot.models.encoder import exported
from emoglot.models.hub import fetch
from emoglot.models.preprocessing import preprocess
from emoglot.resolve import resolve_pipeline

PEERS = Path(__file__).with_name("peers.py")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=40_000)
    parser.add_argument("--pipeline", default="default")
    parser.add_argument("--subsample", type=int, default=300, help="posts for transformers")
    options = parser.parse_args()
    texts, cores = real_posts(options.data, options.posts), usable_cores()
    subsample = min(options.subsample, len(texts))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def label(posts: list[str]) -> Run:
            source, target = write_posts(folder / "in.csv", posts), folder / "out.csv"
            command = ["label", source, "-o", target, "--pipeline", options.pipeline]
            run = measure("-m", "emoglot_cli", *command)
            assert len(read_column(target, "id")) == len(posts)
            return run

        two, ours = label(texts[:2]), label(texts)
        statuses = Counter(read_column(folder / "out.csv", "status"))

        pipeline = resolve_pipeline(options.pipeline)
        route = pipeline.definition.all_routes()[None]
        spec = route.encoder
        # The peers get the text that the model was trained to read, made ready at no cost to them.
        ready = write_posts(folder / "in.csv", (preprocess(t, spec.preprocessing) for t in texts))
        converted = exported(pipeline, route, spec.adapter)
        bare = measure(PEERS, "ctranslate2", ready, converted, spec.max_tokens, cores)
        checkpoint = fetch(spec.model, pipeline.paths)
        plain = measure(PEERS, "transformers", ready, checkpoint, spec.max_tokens, subsample)

    rows = {
        "emoglot label, whole stack": (len(texts), ours),
        "Bare CTranslate2 loop": (len(texts), bare),
        "transformers.pipeline, without start-up": (
            subsample,
            plain._replace(seconds=float(plain.output)),
        ),
        "emoglot label, two posts": (2, two),
    }
    print(f"{options.pipeline} on {cores} cores. Rows by status: {dict(statuses)}\n")
    print("| | Posts | Seconds | Posts/s | Ratio to the bare loop | Peak memory, GB |")
    print("| --- | --: | --: | --: | --: | --: |")
    for name, (count, run) in rows.items():
        rate = count / run.seconds
        ratio = rate * bare.seconds / len(texts)
        cells = (
            f"{count:,} | {run.seconds:.1f} | {rate:.1f} | {ratio:.2f} | {run.peak_bytes / 1e9:.2f}"
        )
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    main()
