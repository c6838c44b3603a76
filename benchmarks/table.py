"""The table at the top of docs/performance.md. Each benchmark prints its own figures first.

python benchmarks/table.py DATA [--only label feed start translate gpu] [--share 0.05]
"""

import argparse
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import feed
import label
from harness import HERE, show
from posts import brighter_posts, real_posts

from emoglot.hub.devices import pick_device_for_children

type Rows = Iterator[tuple[str, str, str]]  # the work, its peer and the result


def scaled(size: int, share: float) -> int:
    return max(2, math.ceil(size * share))


def labelling(data: Path, share: float) -> Rows:
    count = scaled(label.POSTS, share)
    for name, read in ("real posts", real_posts), ("posts of BRIGHTER's mix", brighter_posts):
        results = label.compare(read(data, count), label.PIPELINES, [label.LOOP])
        for pipeline in label.PIPELINES:
            ratio = results[pipeline].posts_per_second / results[label.LOOP].posts_per_second
            peer = "XLM-R base under a tuned CTranslate2 int8 loop"
            yield f"`{pipeline}`, {count:,} distinct {name}", peer, f"{ratio:.1f}×"
        if read is real_posts:
            stored = results["default"].stored_bytes
            yield "Bytes in Postgres a distinct post", "", f"{stored / 1000:.2f} kB"


def feeding(data: Path, share: float) -> Rows:
    count = scaled(len(real_posts(data)), share)
    work = f"The whole stack with only the encoder's forward pass made free, {count:,} posts"
    yield work, "XLM-R's tokenizer alone, batched", f"{feed.rate(data, count):.2f}"


def starting(data: Path, _: float) -> Rows:
    yield "Two posts, caches warm", "", f"{feed.start(data):.1f} s"


def translating(data: Path, share: float) -> Rows:
    for work, peer, benchmark, size in (
        ("The translate stage", "Batched `generate`", "engine", 160),
        ("The stack around it", "The bare loop", "stack", 1200),
    ):
        sized = [f"--size={scaled(size, share)}"] if share != 1 else []
        *_, (_, ratio) = ratios(HERE / "translate.py", benchmark, data, *sized)
        yield work, peer, f"{ratio}×"


def on_a_gpu(_: Path, share: float) -> Rows:
    work = "Encoder on a GPU, tokenising included"
    peer = "`transformers.pipeline`, half precision, at its best batch size"
    if (device := pick_device_for_children("auto")) == "cpu":
        yield work, peer, "not run: no GPU"
        return
    sized = [f"--count={scaled(100_000, share)}"] if share != 1 else []
    for name, ratio in ratios("-m", "benchmarks.gpu", f"--device={device}", *sized):
        yield f"{work}: {name}", peer, f"{ratio}×"


def ratios(*arguments: object) -> list[tuple[str, str]]:
    """Run a benchmark. Return the name and the first ratio of each row of its first table."""
    command = [sys.executable, *map(str, arguments)]
    printed = subprocess.check_output(command, cwd=HERE.parent, text=True)
    print(printed, flush=True)
    table = printed[printed.index("|") :].partition("\n\n")[0]
    header, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:]]
        for line in table.splitlines()
        if line.startswith("|")
    )
    column = next(n for n, title in enumerate(header) if title.startswith("Ratio"))
    return [(row[0], row[column]) for row in rows]


BENCHMARKS = {
    "label": labelling,
    "feed": feeding,
    "start": starting,
    "translate": translating,
    "gpu": on_a_gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--share", type=float, default=1, help="of each benchmark's usual input")
    options = parser.parse_args()
    data = options.data.absolute()
    rows = [row for name in options.only for row in BENCHMARKS[name](data, options.share)]
    show(["Work", "Peer", "Result"], rows)


if __name__ == "__main__":
    main()
