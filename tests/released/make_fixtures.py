"""Has emoglot 0.1.0 make the fixtures beside this file. They are committed, and never remade.

Install commit b3ecd75 on Python 3.11, and in that checkout run:

    PYTHONPATH=. .venv/bin/python PATH/TO/make_fixtures.py

`tests` and `emoglot` below are that release's. It needs `pg_dump`.
That release also drew check.xlsx: `emoglot sample exports/1.csv -n 60 --seed 17 -o check.xlsx`.
"""

import json
import lzma
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.models.tiny import TEXTS, tiny_classifier, tiny_model, tiny_pipeline

from emoglot import Client, EmotionClassifier
from tests.service.support import Service, sentences, until, write_posts
from tests.training.files import graded_rows, write_csv

HERE = Path(__file__).parent
LONG = " ".join(TEXTS * 3)  # several windows
ODD = [*TEXTS, LONG, "", "ok", "@ada see https://example.org/a #mood", "this one will RAISE"]


def train(service, made):
    """Write the folder `trained`, and what it scores."""
    encoder = tiny_model(Path("encoder"), num_hidden_layers=1)
    service.run(
        *("train", "ubd", write_csv(Path("graded.csv"), graded_rows(120)), "-o", made / "trained"),
        *("--encoder", encoder, "--labels", "hope,worry,pride", "--max-tokens", 64),
        *("--pooling", "mean", "--steps", 20, "--learning-rate", 3e-3, "--probe-epochs", 30),
    )
    texts = [*ODD, *(row["text"] for row in graded_rows(20, seed=1))]
    rows = EmotionClassifier(made / "trained").predict(texts)
    (made / "trained.json").write_text(json.dumps(rows))


def run_jobs(service, made, examples):
    """Leave done jobs of two owners and of `emoglot label`, a cancelled job and a running one."""
    tiny = tiny_pipeline(Path("tiny"))
    classifier = tiny_classifier(Path("classifier"), num_hidden_layers=1)
    sources = {"tiny": tiny, "fast": tiny, "lab": made / "trained", "hub": classifier}
    for name, source in sources.items():
        service.run("pipeline", "add", name, f"./{source}")
    tokens = {name: service.run("token", "create", name)[0].strip() for name in ("ada", "eve")}
    ada, eve = (Client(service.url, token) for token in tokens.values())

    rows = [{"text": text, "likes": n, "topic": "ab"[n % 2]} for n, text in enumerate(ODD)]
    Path("odd.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (service.sabotage / "poison").touch()
    first = ada.wait(ada.submit([examples, "odd.jsonl"], pipeline="tiny").id)
    service.calm()
    ada.wait(ada.create_job(first.corpus_id, "lab").id)
    eve.wait(eve.submit("odd.jsonl", pipeline="hub", language="en").id)
    eve.wait(eve.submit(examples, pipeline="tiny").id)
    service.run("label", "odd.jsonl", "-o", "labelled.csv", "--pipeline", "./tiny")
    for name in "default", "fast":
        ada.add_schedule(first.corpus_id, name)
    (made / "exports").mkdir()
    for job in service.client.jobs():
        assert job.state == "done", job
        for format in "csv", "jsonl":
            service.client.export(job.id, made / "exports" / f"{job.id}.{format}")

    (service.sabotage / "delay").write_text("1")
    for name in "cancelled", "running":
        job = ada.submit(write_posts(Path(f"{name}.csv"), sentences(700, name)), pipeline="tiny")
        service.sql("UPDATE jobs SET shard_size = 10 WHERE id = :id", id=job.id)
        until(lambda job=job: ada.job(job.id).finished)
        if name == "cancelled":
            ada.cancel(job.id)
    (service.sabotage / "delay").write_text("60")
    shutil.copytree(tiny, made / "tiny")


def dump(service):
    # The shipped pipelines keep their rows, but their weights are too large to commit.
    service.sql(
        """DELETE FROM pipeline_files WHERE sha256 IN (
            SELECT value FROM pipelines, json_each_text(definition -> 'files')
            WHERE definition ->> 'name' IN ('default', 'fast', 'accurate'))"""
    )
    command = ["pg_dump", "--no-owner", "--rows-per-insert=1000", service.home.database_url]
    sql = subprocess.run(command, capture_output=True, check=True).stdout
    # Without psql's own commands, any client can run it.
    sql = re.sub(rb"(?m)^\\(un)?restrict .*$", b"", sql)
    (HERE / "database.sql.xz").write_bytes(lzma.compress(sql))


def main():
    examples = Path("examples/posts.csv").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        examples = shutil.copy(examples, "posts.csv")
        (made := Path("made")).mkdir()
        service = Service(Path(scratch))
        try:
            train(service, made)
            with service.up():
                run_jobs(service, made, examples)
                dump(service)
        finally:
            service.remove()
        with tarfile.open(HERE / "files.tar.xz", "w:xz") as archive:
            archive.add(made, ".")


if __name__ == "__main__":
    main()
