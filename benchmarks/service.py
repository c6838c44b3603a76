"""The queue and the database alone: the real stack, with models that cost nothing.

python benchmarks/service.py [--posts 1000000]
python benchmarks/service.py --workers 2 8 32   # with an encoder that only waits

The posts are the examples, made distinct by a number, with their ids, dates and authors.
"""

import argparse
import csv
import os
import resource
import subprocess
import sys
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import quantiles

import httpx
from harness import EMOGLOT, memory_of, processes_of, running, service, timed

from emoglot import Client
from emoglot.client import local_service
from emoglot.corpus import Reader
from emoglot.exports import write_export
from emoglot_cli.stack.connection import Stack, using
from emoglot_db import heartbeats, ingest, jobs, pipelines, results
from emoglot_db.engine import run
from emoglot_db.tokens import OPERATOR

HERE = Path(__file__).absolute().parent
CHAINED_POSTS = 300
WAIT_SECONDS = 0.02


def write_posts(path: Path, count: int) -> Path:
    with (HERE.parent / "examples" / "posts.csv").open(newline="", encoding="utf-8") as file:
        header, *examples = csv.reader(file)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for n, (_, text, *rest) in enumerate(islice(cycle(examples), count)):
            writer.writerow([10**18 + n, f"{text} {path.stem}{n}", *rest])
    return path


def store(stack: Stack, client: Client, path: Path) -> int:
    corpus_id = client.create_corpus(path.name).id
    with ingest.appending(stack.engine, corpus_id) as corpus, Reader([path]) as reader:
        corpus.append(reader)
    return corpus_id


def follow(client: Client, job_id: int, home: str) -> dict[str, str]:
    """Watch a job as a busy client would, and note its rate and memory as it goes."""
    service = local_service.running()
    http = httpx.Client(base_url=service.url, headers={"Authorization": f"Bearer {service.token}"})
    started, marks, statuses, pages, memory = time.perf_counter(), [(0, 0.0)], [], [], []
    while True:
        job, seconds = timed(lambda: client.job(job_id))
        statuses.append(seconds)
        if job.finished * 10 // job.posts > marks[-1][0] * 10 // job.posts:
            marks.append((job.finished, time.perf_counter() - started))
            memory.append(memory_of(processes_of(home)))
        if not job.active:
            break
        page = f"/v1/jobs/{job_id}/results?start={job.finished // 2}"
        pages.append(timed(lambda page=page: http.get(page).raise_for_status())[1])
        time.sleep(0.5)
    first, last = (
        (b[0] - a[0]) / (b[1] - a[1]) for a, b in ((marks[0], marks[1]), (marks[-2], marks[-1]))
    )

    def spread(seconds: list[float]) -> str:
        cuts = quantiles(seconds, n=20)
        return f"{cuts[9] * 1000:.0f} ms, {cuts[18] * 1000:.0f} ms"

    return {
        "Rate in the first tenth, and in the last": f"{first:,.0f} and {last:,.0f} posts/s",
        "The stack's memory then": f"{memory[0] / 1e9:.2f} and {memory[-1] / 1e9:.2f} GB",
        "A job's status meanwhile (median, 95th percentile)": spread(statuses),
        "A page of 1,000 results meanwhile": spread(pages),
    }


def measure(stack: Stack, client: Client, folder: Path, posts: int) -> dict[str, str]:
    def submit_chained(db: object) -> int:
        order = jobs.Order(few, pipelines.find(db, "default"), "default", shard_size=1)
        return jobs.submit(db, order)

    client.wait(client.submit(write_posts(folder / "warm.csv", 1000)).id)
    few = store(stack, client, write_posts(folder / "few.csv", CHAINED_POSTS))
    chained = CHAINED_POSTS / timed(lambda: client.wait(stack.transact(submit_chained)))[1]

    path = write_posts(folder / "many.csv", posts)
    corpus_id, seconds = timed(lambda: store(stack, client, path))
    table = {"From CSV into Postgres": f"{posts / seconds:,.0f} posts/s"}
    job = client.create_job(corpus_id)
    during, seconds = timed(lambda: follow(client, job.id, str(stack.home.folder)))
    table["One chain a post"] = f"{chained:,.0f} posts/s"
    table["In shards"] = (
        f"{posts / seconds:,.0f} posts/s, {posts / seconds / chained:.0f} times that"
    )
    table |= during

    found = stack.transact(lambda db: results.snapshot(db, OPERATOR, job.id))
    for kind in "csv", "parquet":
        target, rows = str(folder / f"out.{kind}"), results.stream(stack.engine, found)
        started = time.perf_counter()
        assert write_export(rows, target, found.layout, found.provenance).total == posts
        table[f"From Postgres to {kind}"] = f"{posts / (time.perf_counter() - started):,.0f} rows/s"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    table["Peak memory of the process that read and exported"] = f"{peak:.0f} MB"

    page = folder / "report.html"
    for source in str(job.id), "out.csv", "out.parquet":
        command = [*EMOGLOT, "report", source, "-o", page, "--by", "author"]
        seconds = timed(partial(subprocess.run, command, cwd=folder, check=True))[1]
        name = "the job" if source.isdecimal() else source
        table[f"A report on {name}"] = f"{seconds:.1f} s, {page.stat().st_size / 1e6:.1f} MB"

    schedule = client.add_schedule(corpus_id)
    outcome, seconds = timed(lambda: client.run_schedule(schedule.id))
    assert not outcome.started
    table["A scheduled run with nothing to do"] = f"{seconds * 1000:.0f} ms"
    size = stack.transact(lambda db: run(db, "SELECT pg_database_size('postgres')").scalar_one())
    table["Stored, with 16-byte embeddings"] = f"{size / posts:.0f} bytes a post"
    return table


def scale_out(stack: Stack, client: Client, folder: Path, counts: list[int]) -> dict[str, str]:
    """The local stack has its own embed processes; a second pool brings the rest."""

    def slots() -> int:
        return stack.transact(heartbeats.alive)["embed"].slots

    own, table = slots(), {}
    for count in (count for count in counts if count >= own):
        more = ["worker", "embed", f"--processes={count - own}"] if count > own else ["dispatcher"]
        with running(*more, env=stack.home.environment(), stderr=subprocess.DEVNULL):
            while slots() != count:
                time.sleep(0.2)
            for name, seconds_of_work in ("warm", 8), ("timed", 30):
                posts = round(seconds_of_work * count / WAIT_SECONDS)
                corpus_id = store(stack, client, write_posts(folder / f"{name}{count}-.csv", posts))
                started = time.perf_counter()
                client.wait(client.create_job(corpus_id).id)
                rate = posts / (time.perf_counter() - started)
        share = rate * WAIT_SECONDS / count
        table[f"{count} embed processes"] = f"{rate:,.0f} posts/s, {share:.0%} of the ideal"
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, nargs="+")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(HERE / "stand_in")
    os.environ["STAND_IN_SECONDS"] = str(WAIT_SECONDS if options.workers else 0)
    with service() as folder, using() as stack, Client() as client:
        if options.workers:
            table = scale_out(stack, client, folder, options.workers)
        else:
            table = measure(stack, client, folder, options.posts)
    print("| | |\n| --- | --- |")
    for name, value in table.items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
