"""All that `emoglot label` does but the encoder's forward pass, which is what must feed a GPU.

python benchmarks/feed.py rate DATA     with that pass made free, beside XLM-R's tokenizer alone
python benchmarks/feed.py cores DATA    each part's CPU time a post, and the cores for a GPU
python benchmarks/feed.py start DATA    two posts, with the real encoder and an existing database
"""

import argparse
import contextlib
import itertools
import math
import resource
from collections import Counter
from pathlib import Path
from statistics import median

import psutil
from harness import HERE, label, measure, new_home, processes, show, warm_caches
from peers import XLM_R
from posts import real_posts, write_posts

from emoglot.hub.devices import usable_cores
from emoglot.hub.download import fetch, pin
from emoglot.pipeline.definition import STAGES
from emoglot_cli.stack.connection import using

PIPELINE = "default"
START_RUNS = 5
GPU_RATES = 10_000, 30_000, 100_000  # posts a second
COMMAND, POSTGRES, OTHERS = "`emoglot label`: reading and exporting", "Postgres", "All else"


def rate(data: Path, posts: int | None = None, pipeline: str = PIPELINE) -> float:
    """Return the ratio to the tokenizer. Both read the same file, and pay for their start-up."""
    texts = real_posts(data, posts)
    checkpoint = fetch(pin(XLM_R, "encoder")[0], {}, weights=False)
    warm_caches(pipeline)
    with new_home(forward_seconds=0) as folder:
        ours = label(folder, texts, pipeline)
    with new_home() as folder:
        source = write_posts(folder / "in.csv", texts)
        peer = measure(HERE / "peers.py", "tokenizer", source, checkpoint, 0, usable_cores())
    show(
        [f"{len(texts):,} posts", "Posts/s", "Ratio"],
        (
            [name, f"{len(texts) / run.seconds:,.0f}", f"{peer.seconds / run.seconds:.2f}"]
            for name, run in (("The stack, with a free forward pass", ours), ("Tokenizer", peer))
        ),
    )
    return peer.seconds / ours.seconds


def cores(data: Path, posts: int = 40_000, pipeline: str = PIPELINE) -> None:
    """A first run on other posts has the workers load their models, so start-up does not count."""
    texts = real_posts(data, 2 * posts)
    with new_home(forward_seconds=0) as folder, using(pools=True):
        label(folder, texts[:posts], pipeline)
        before = _cpu_seconds()
        label(folder, texts[posts:], pipeline)
        used = _cpu_seconds() - before
    costs = {part: used[part] / posts for part in (*STAGES, POSTGRES, COMMAND, OTHERS)}
    costs["In all"] = sum(costs.values())
    show(
        ["", "µs a post", *(f"Cores at {own:,} posts/s" for own in GPU_RATES)],
        (
            [part, f"{cost * 1e6:.0f}", *(math.ceil(10 * cost * own) / 10 for own in GPU_RATES)]
            for part, cost in costs.items()
        ),
    )


def _cpu_seconds() -> Counter[str]:
    """Return each part's CPU time so far, with that of its processes that have ended."""
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = Counter({COMMAND: commands.ru_utime + commands.ru_stime})
    for process in processes():
        with contextlib.suppress(psutil.Error):
            used[_part_of(process)] += sum(process.cpu_times()[:4])
    return used


def _part_of(process: psutil.Process) -> str:
    for own in process, process.parent():
        if own.name() == "postgres":
            return POSTGRES
        if own.cmdline()[-2:-1] == ["worker"]:
            return own.cmdline()[-1]
    return OTHERS


def start(data: Path, posts: int = 2, pipeline: str = PIPELINE) -> float:
    """Return the median seconds. Each run has new posts, and the first makes the database."""
    runs = itertools.batched(real_posts(data, posts * (1 + START_RUNS)), posts, strict=True)
    with new_home() as folder:
        _, *seconds = [label(folder, list(texts), pipeline).seconds for texts in runs]
    figures = (f"{pick(seconds):.1f}" for pick in (median, min, max))
    show(["Seconds", "Median", "Least", "Most"], [[f"{posts} posts", *figures]])
    return median(seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    benchmarks = {benchmark.__name__: benchmark for benchmark in (rate, cores, start)}
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int)
    parser.add_argument("--pipeline")
    given = {name: value for name, value in vars(parser.parse_args()).items() if value}
    benchmarks[given.pop("benchmark")](**given)
