"""A large job on `emoglot up`, on distinct posts that are made by joining halves of real ones.

python benchmarks/service.py DATA [--posts 1000000]   rate and memory by tenth, exports and reports
python benchmarks/service.py DATA --free              the same, with a free forward pass
python benchmarks/service.py DATA --workers 2 4 8 16  the rate by embed processes that only wait
"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import quantiles

import httpx
import numpy as np
from harness import EMOGLOT, memory_bytes, running, service, show, stored_bytes, timed
from posts import joined_posts, write_posts

from emoglot import Client
from emoglot.client import local_service
from emoglot.corpus import Reader
from emoglot.exports import write_export
from emoglot_cli.stack.connection import Stack, using
from emoglot_db import heartbeats, ingest, results
from emoglot_db.tokens import OPERATOR

WARM_POSTS = 2000
WAIT_SECONDS = 0.01


class Bench:
    def __init__(
        self, stack: Stack, client: Client, folder: Path, texts: Iterator[str], pipeline: str
    ) -> None:
        self.stack, self.client, self.folder = stack, client, folder
        self._texts, self._pipeline = texts, pipeline

    def submit(self, posts: int) -> tuple[int, float]:
        """Start a job on new posts. Return its id, and the seconds that storing them took."""
        path = write_posts(self.folder / "in.csv", islice(self._texts, posts), from_platform=True)
        corpus_id = self.client.create_corpus(path.name).id
        with ingest.appending(self.stack.engine, corpus_id) as corpus, Reader([path]) as reader:
            _, seconds = timed(lambda: corpus.append(reader))
        return self.client.create_job(corpus_id, self._pipeline).id, seconds

    def label(self, posts: int) -> float:
        """Return the rate of a job on new posts."""
        job = self.client.wait(self.submit(posts)[0])
        assert job.state == "done", job.error
        return posts / (job.finished_at - job.created_at).total_seconds()


def follow(client: Client, job_id: int) -> dict[str, str]:
    """Watch a job as a user's page would, and print its rate and memory by tenth."""
    found = local_service.running()
    http = httpx.Client(base_url=found.url, headers={"Authorization": f"Bearer {found.token}"})
    marks, memory, statuses, pages = {0: time.perf_counter()}, [], [], []
    while True:
        job, seconds = timed(lambda: client.job(job_id))
        statuses.append(seconds)
        marks.setdefault(job.finished, time.perf_counter())
        if tenths := job.finished * 10 // job.posts - len(memory):
            memory += [memory_bytes()] * tenths
        if not job.active:
            break
        if len(statuses) % 4 == 1:
            page = f"/v1/jobs/{job_id}/results?start={job.finished // 2}"
            pages.append(timed(lambda page=page: http.get(page).raise_for_status())[1])
        time.sleep(0.5)
    assert job.state == "done", job.error
    assert not job.statuses["failed"]
    times = np.interp(np.linspace(0, job.posts, 11), list(marks), list(marks.values()))
    rates = (f"{job.posts / 10 / (end - start):,.0f}" for start, end in pairwise(times))
    show(
        ["Tenth", *range(1, 11)],
        [["Posts/s", *rates], ["Memory, GB", *(f"{own / 1e9:.2f}" for own in memory)]],
    )

    def spread(seconds: list[float]) -> str:
        cuts = quantiles(seconds, n=20, method="inclusive")
        return f"{cuts[9] * 1000:.0f} and {cuts[18] * 1000:.0f}"

    return {
        "Through the three stages, posts/s": f"{job.posts / (times[-1] - times[0]):,.0f}",
        "A job's status meanwhile: median and 95th percentile, ms": spread(statuses),
        "A page of 1,000 results meanwhile, ms": spread(pages),
    }


def large_job(bench: Bench, posts: int) -> None:
    stack, client, folder = bench.stack, bench.client, bench.folder
    bench.label(min(posts, WARM_POSTS))
    job_id, seconds = bench.submit(posts)
    table = {"From CSV into Postgres, posts/s": f"{posts / seconds:,.0f}"} | follow(client, job_id)
    table["Stored, bytes a post"] = f"{stored_bytes(stack):,.0f}"

    found = stack.transact(lambda db: results.snapshot(db, OPERATOR, job_id))
    for kind in "csv", "parquet":
        target, rows = str(folder / f"out.{kind}"), results.stream(stack.engine, found)
        tally, seconds = timed(partial(write_export, rows, target, found.layout, found.provenance))
        assert tally.total == posts
        table[f"From Postgres to {kind}, rows/s"] = f"{posts / seconds:,.0f}"

    for source in str(job_id), "out.csv", "out.parquet":
        command = [*EMOGLOT, "report", source, "-o", "report.html", "--by", "author"]
        seconds = timed(partial(subprocess.run, command, cwd=folder, check=True))[1]
        table[f"A report on {'the job' if source.isdecimal() else source}, s"] = f"{seconds:.1f}"

    schedule = client.add_schedule(client.job(job_id).corpus_id, client.job(job_id).pipeline)
    outcome, seconds = timed(lambda: client.run_schedule(schedule.id))
    assert not outcome.started
    table["A scheduled run with nothing to do, ms"] = f"{seconds * 1000:.0f}"
    show([f"{posts:,} posts", ""], table.items())


def scale_out(bench: Bench, counts: list[int], seconds: float) -> None:
    """The local stack has its own embed processes; a second pool brings the rest."""

    def slots() -> int:
        return bench.stack.transact(heartbeats.alive)["embed"].slots

    own, rates = slots(), {}
    for count in (count for count in counts if count >= own):
        more = ["worker", "embed", f"--processes={count - own}"] if count > own else ["dispatcher"]
        with running(*more, env=bench.stack.home.environment(), stderr=subprocess.DEVNULL):
            while slots() != count:
                time.sleep(0.2)
            for share in 1 / 4, 1:  # the first has each process load its model
                rates[count] = bench.label(round(share * seconds * count / WAIT_SECONDS))
    least = min(rates)
    show(
        ["Embed processes", "Posts/s", f"Each one's rate, as a share of its rate among {least}"],
        ([n, f"{own:,.0f}", f"{own / n / (rates[least] / least):.0%}"] for n, own in rates.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--pipeline", default="fast", choices=["default", "fast"])
    parser.add_argument("--free", action="store_true")
    parser.add_argument("--workers", type=int, nargs="+")
    parser.add_argument("--seconds", type=float, default=30, help="of work, for each of --workers")
    options = parser.parse_args()
    forward_seconds = WAIT_SECONDS if options.workers else 0 if options.free else None
    with service(forward_seconds=forward_seconds) as folder, using() as stack, Client() as client:
        bench = Bench(stack, client, folder, joined_posts(options.data), options.pipeline)
        if options.workers:
            scale_out(bench, options.workers, options.seconds)
        else:
            large_job(bench, options.posts)


if __name__ == "__main__":
    main()
