"""How long the API takes to answer each screen of the web page, on a large job.

python benchmarks/page.py [--posts 1000000]

Only the examples are labelled. SQL then copies their rows, and gives each copy its own text, id,
date and group. CPU seconds are this process's, which serves the API, and Postgres's together.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from fastapi.testclient import TestClient
from sqlalchemy import Connection

from emoglot.pipeline.definition import STAGES
from emoglot_api.app import create_app
from emoglot_cli.stack.connection import Stack, using
from emoglot_db import jobs, pipelines, tables, tick, tokens
from emoglot_db.engine import run
from emoglot_workers.work import work

EXAMPLES = Path(__file__).absolute().parent.parent / "examples" / "posts.csv"
JOB = "jobs/1"
SCREENS = {
    "Corpora": ["me", "corpora?limit=21"],
    "A corpus": ["corpora/1", "corpora/1/reading", "corpora/1/posts?limit=5", "jobs?corpus_id=1"],
    "Posts": [JOB, f"{JOB}/choices", f"{JOB}/posts"],
    "Posts by label, language and group": [
        f"{JOB}/posts?label=fear&language=de&column=event&value=event+3"
    ],
    "Posts with a word that none has, one answer": [f"{JOB}/posts?words=nowhere"],
    "Schedules": ["schedules"],
    "Shares, the job's first finding": ["corpora/1/samples", f"{JOB}/shares"],
    "Shares again": [f"{JOB}/shares"],
    "Shares by a column, its first use": [f"{JOB}/shares?by=event"],
    "Shares by that column again": [f"{JOB}/shares?by=event"],
    "A sample's forecast": [f"{JOB}/sample?by=event&n=640&format=json"],
}
SCREENS_WITH_A_SAMPLE = {
    "Labelling": ["coders/1/posts"],
    "Checking, with agreement": ["corpora/1/samples", f"{JOB}/shares?sample=1"],
    "Corrected differences": [f"{JOB}/compare?by=event&sample=1"],
    "The report": [f"{JOB}/report"],
    "The corrected report by a column": [f"{JOB}/report?by=event&sample=1"],
}


def label_examples(stack: Stack, http: TestClient) -> None:
    http.post("corpora", json={"name": "posts"})
    header, *rows = EXAMPLES.read_text(encoding="utf-8").splitlines()
    content = "\n".join([f"{header},event", *(f"{row},event 0" for row in rows)])
    http.post("corpora/1/posts", files={"file": ("posts.csv", content)}).raise_for_status()
    http.post("jobs", json={"corpus_id": 1, "pipeline": "fast"}).raise_for_status()
    while stack.transact(jobs.active_ids):
        for message in stack.transact(lambda db: tick.tick(db, Counter())):
            for stage in STAGES:
                work(stage, message.job_id, message.shard_id, "benchmark")


def multiply(db: Connection, posts: int) -> None:
    size, texts = run(db, "SELECT count(*), max(text_id) FROM posts").one()
    copies = -(-posts // size) - 1
    outputs = {"text_id": f"text_id + n * {texts}"}
    changes = {
        "texts": {
            "id": f"id + n * {texts}",
            "digest": "digest || int4send(n)",
            "text": "text || ' ' || n",
        },
        "posts": outputs
        | {
            "position": f"position + n * {size}",
            "id": "id || '-' || n",
            "author": "author || n % 3000",
            "created_at": "created_at + n * interval '1 hour'",
            "extra": "json_build_object('event', 'event ' || n % 8)",
        },
        **dict.fromkeys(("translations", "embeddings", "scores"), outputs),
    }
    for name, changed in changes.items():
        columns = tables.metadata.tables[name].columns.keys()
        values = ", ".join(changed.get(column, column) for column in columns)
        source = f"generate_series(1, {copies}) n, {name} ORDER BY n"
        run(db, f"INSERT INTO {name} ({', '.join(columns)}) SELECT {values} FROM {source}")
    run(db, "UPDATE corpora SET size = :size", size=size * (copies + 1))
    run(db, "UPDATE jobs SET size = :size, cursor = :size", size=size * (copies + 1))


def code_a_sample(http: TestClient) -> None:
    http.post(f"{JOB}/samples?by=event", json={"name": "check", "n": 640}).raise_for_status()
    http.post("samples/1/coders", json={"name": "coder"})
    for number in range(1, 201):
        http.put(f"coders/1/posts/{number}", json={"marks": {"joy": number % 3 == 0}})


def cpu_seconds(postgres: psutil.Process) -> float:
    total = time.process_time()
    for process in postgres, *postgres.children():
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])  # its ended children's too
    return total


def show(http: TestClient, postgres: psutil.Process, screens: dict[str, list[str]]) -> None:
    for name, paths in screens.items():
        started, used = time.perf_counter(), cpu_seconds(postgres)
        for path in paths:
            http.get(path).raise_for_status()
        seconds, used = time.perf_counter() - started, cpu_seconds(postgres) - used
        print(f"| {name} | {seconds:.2f} | {used:.2f} |", flush=True)


def measure(stack: Stack, posts: int) -> None:
    assert stack.home
    os.environ["EMOGLOT_DATABASE_URL"] = stack.home.database_url
    stack.transact(pipelines.register_shipped)
    token = stack.transact(lambda db: tokens.create(db, tokens.Caller("benchmark")))
    headers = {"Authorization": f"Bearer {token}"}
    http = TestClient(create_app(stack.engine), "http://testserver/v1/", headers=headers)
    label_examples(stack, http)
    stack.transact(lambda db: multiply(db, posts))
    with stack.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        run(db, "VACUUM ANALYZE")
        postgres = psutil.Process(run(db, "SELECT pg_backend_pid()").scalar_one()).parent()
    print("| Screen | Seconds | CPU seconds |\n| --- | --: | --: |")
    show(http, postgres, SCREENS)
    code_a_sample(http)
    show(http, postgres, SCREENS_WITH_A_SAMPLE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    posts = parser.parse_args().posts
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o711)  # for Postgres's account, when run as root
        os.environ.update(EMOGLOT_HOME=f"{scratch}/home", EMOGLOT_DATABASE_URL="")
        with using() as stack:
            measure(stack, posts)


if __name__ == "__main__":
    main()
