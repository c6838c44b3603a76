"""Each format's reading rate and each export's writing rate, beside a plain loop over a library.

    python benchmarks/formats.py                      # rates
    python benchmarks/formats.py --memory 1000000 10000000   # peak memory at those sizes

The peers only parse or write. They find no columns, dates or languages, clean and escape nothing,
and hash no file. Rates are by CPU time. The posts are the examples, made distinct by a number.
"""

import argparse
import csv
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path
from typing import Any

lazy import openpyxl
lazy import polars as pl
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy import pyreadstat

from emoglot.corpus import Reader, Summary
from emoglot.corpus.summary import Column
from emoglot.exports import FORMATS, Layout, write_export
from emoglot.posts import Labelled, Post

EXAMPLES = Path(__file__).parent.parent / "examples" / "posts.csv"
LABELS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
LAYOUT = Layout(LABELS, False, False, Summary(extras=[Column("likes", "integer")]))
SLOW_SHARE = 10  # XLSX gets a tenth of the posts
Row = dict[str, Any]

PLATFORMS: dict[str, Callable[[Row], Row]] = {
    "twitter-v1.jsonl": lambda row: {
        "id_str": row["id"],
        "full_text": row["text"],
        "created_at": "Thu Jul 28 16:10:07 +0000 2022",
        "user": {"screen_name": row["author"]},
        "lang": "en",
    },
    "reddit.jsonl": lambda row: {
        "id": row["id"],
        "body": row["text"],
        "created_utc": 1700000000,
        "author": row["author"],
        "subreddit": "all",
    },
    "bluesky.jsonl": lambda row: {
        "did": "did:plc:example",
        "kind": "commit",
        "commit": {
            "operation": "create",
            "collection": "app.bsky.feed.post",
            "rkey": row["id"],
            "record": {"text": row["text"], "createdAt": row["created_at"], "langs": ["en"]},
        },
    },
    "mastodon.jsonl": lambda row: {
        "uri": row["id"],
        "content": f"<p>{row['text']}</p>",
        "created_at": row["created_at"],
        "account": {"acct": row["author"]},
    },
    "telegram.json": lambda row: {
        "id": int(row["id"]),
        "type": "message",
        "date_unixtime": "1700000000",
        "from": row["author"],
        "text": row["text"],
    },
}
INPUTS = ("flat.csv", "flat.csv.gz", "flat.jsonl", "flat.parquet", "flat.json", "flat.txt")


def rows(count: int) -> Iterator[Row]:
    with EXAMPLES.open(newline="", encoding="utf-8") as file:
        examples = list(csv.DictReader(file))
    for number, row in enumerate(islice(cycle(examples), count)):
        text = f"{row['text']} {number}"
        yield row | {"id": str(10**18 + number), "text": text, "likes": number % 97}


def labelled(count: int) -> Iterator[Labelled]:
    moment, scores = datetime(2025, 3, 3, tzinfo=UTC), [0.0123, 0.0045, 0.1, 0.9312, 0.0301, 0.25]
    for row in rows(count):
        extra = {"likes": row["likes"]}
        post = Post(row["id"], row["text"], moment, row["author"], None, "posts.csv", extra)
        yield Labelled(post, "ok", None, "en", None, scores, [0, 0, 0, 1, 0, 0])


def peer_write(path: Path, records: Iterable[Row]) -> None:
    records = iter(records)
    first = next(records)
    records = (row for part in ([first], records) for row in part)
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, pa.Table.from_pylist([first]).schema) as parquet:
            while batch := list(islice(records, 100_000)):
                parquet.write_table(pa.Table.from_pylist(batch))
        return
    if path.suffix in (".dta", ".sav"):
        getattr(pyreadstat, f"write_{path.suffix[1:]}")(pl.DataFrame(list(records)), path)
        return
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(list(first))
        for row in records:
            sheet.append(list(row.values()))
        book.save(path)
        return
    with _open(path, "wt") as file:
        if ".csv" in path.suffixes:
            writer = csv.DictWriter(file, first)
            writer.writeheader()
            writer.writerows(records)
        elif path.suffix == ".txt":
            file.writelines(row["text"].replace("\n", " ") + "\n" for row in records)
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in records)
        else:
            file.write('{"name": "chat", "id": 1, "messages": [\n' + json.dumps(next(records)))
            file.writelines(",\n" + json.dumps(row, ensure_ascii=False) for row in records)
            file.write("]}")


def peer_read(path: Path) -> Iterator[Any]:
    if path.suffix == ".parquet":
        for batch in pq.ParquetFile(path).iter_batches():
            yield from batch.to_pylist()
    elif path.suffix == ".xlsx":
        yield from openpyxl.load_workbook(path, read_only=True).active.values
    else:
        with _open(path, "rt") as file:
            if ".csv" in path.suffixes:
                yield from csv.DictReader(file)
            elif path.suffix == ".json":
                yield from json.load(file)["messages"]
            else:
                yield from file if path.suffix == ".txt" else map(json.loads, file)


def _open(path: Path, mode: str) -> Any:
    opener = gzip.open if path.suffix == ".gz" else open
    return opener(path, mode, encoding="utf-8", newline="")


def read(path: Path, count: int) -> None:
    with Reader([path]) as reader:
        assert sum(not post.error for post in reader) == count


def make(path: Path, count: int) -> None:
    peer_write(path, map(PLATFORMS.get(path.name, dict), rows(count)))


def rate(count: int, work: Callable[..., object], *arguments: Any) -> float:
    start = time.process_time()
    work(*arguments)
    return count / (time.process_time() - start)


def show_rates(folder: Path, posts: int) -> None:
    def show(task: str, ours: float, peer: float) -> None:
        print(f"| {task} | {ours:,.0f} | {peer:,.0f} | {ours / peer:.2f} |", flush=True)

    print("| Task | Posts/s | Peer's posts/s | Ratio |\n| --- | --: | --: | --: |")
    for name in (*INPUTS, "flat.xlsx", *PLATFORMS):
        path, count = folder / name, posts // (SLOW_SHARE if name.endswith("xlsx") else 1)
        make(path, 100)
        read(path, 100)  # imports are not timed
        make(path, count)
        show(f"Read {name}", rate(count, read, path, count), rate(count, deque, peer_read(path), 0))
    for format in FORMATS:
        path = folder / f"out.{format}"
        results = list(labelled(posts // (SLOW_SHARE if format == "xlsx" else 1)))
        write_export(results[:1], str(path), LAYOUT, {})
        peer_write(path, map(_flat, results[:1]))
        ours = rate(len(results), write_export, results, str(path), LAYOUT, {})
        show(f"Write {format}", ours, rate(len(results), peer_write, path, map(_flat, results)))


def _flat(row: Labelled) -> Row:
    post = row.post
    return {
        "id": post.id,
        "text": post.text,
        "status": row.status,
        "note": row.note,
        "language": row.language,
        "emotions": "|".join(n for n, on in zip(LABELS, row.levels or (), strict=True) if on),
        **dict(zip(LABELS, row.scores or (), strict=True)),
        "created_at": str(post.created_at),
        "author": post.author,
        "source": post.source,
        **post.extra,
        **{f"has_{name}": level for name, level in zip(LABELS, row.levels or (), strict=True)},
        "has_neutral": int(not any(row.levels or ())),
    }


def show_memory(folder: Path, sizes: list[int], names: list[str]) -> None:
    """Each step has a process of its own, so that one's peak is not another's."""

    def step(action: str, path: Path, count: int) -> str:
        command = [sys.executable, __file__, "--step", action, str(path), str(count)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    print("| Task | " + " | ".join(f"MB at {size:,}" for size in sizes) + " |")
    print("| --- |" + " --: |" * len(sizes))
    for name in names:
        path, peaks = folder / name, []
        action = "write" if name.startswith("out") else "read"
        for size in sizes:
            if action == "read":
                step("make", path, size)
            peaks.append(step(action, path, size))
            path.unlink()
        print(f"| {action.title()} {name} | {' | '.join(peaks)} |", flush=True)


def run_step(action: str, path: Path, count: int) -> None:
    if action == "write":
        write_export(labelled(count), str(path), LAYOUT, {})
    else:
        (read if action == "read" else make)(path, count)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(peak // (10**6 if sys.platform == "darwin" else 10**3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--memory", type=int, nargs="+", metavar="POSTS")
    files = ["flat.csv", "flat.jsonl", "flat.parquet", "telegram.json"]
    files += ["out.csv", "out.parquet", "out.dta", "out.sav"]
    parser.add_argument("--files", nargs="+", default=files, help="which, for --memory")
    parser.add_argument("--step", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        action, path, count = arguments.step
        run_step(action, Path(path), int(count))
        return
    with tempfile.TemporaryDirectory() as folder:
        if arguments.memory:
            show_memory(Path(folder), arguments.memory, arguments.files)
        else:
            show_rates(Path(folder), arguments.posts)


if __name__ == "__main__":
    main()
