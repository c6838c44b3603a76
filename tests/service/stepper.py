"""The queue protocol stepped by hand: real Postgres and real stages, with a list for Redis."""

from collections import Counter
from pathlib import Path

from emoglot.corpus import Reader
from emoglot.pipeline.definition import STAGES
from emoglot.resolve import resolve_pipeline
from emoglot_db import corpora, ingest, jobs, pipelines, progress, results, tick
from emoglot_db.engine import run
from emoglot_db.tokens import OPERATOR, Caller
from emoglot_workers import loading
from emoglot_workers.work import work
from tests.service.support import write_posts


class Stepper:
    def __init__(self, engine, folder, pipeline):
        self.engine, self.folder = engine, folder
        self.queue = []
        self.pipeline_id = self.register(pipeline)

    def do(self, function, *arguments):
        with self.engine.begin() as db:
            return function(db, *arguments)

    def sql(self, statement):
        with self.engine.begin() as db:
            result = run(db, statement)
            return result.all() if result.returns_rows else None

    def count(self, table):
        return self.sql(f"SELECT count(*) FROM {table}")[0][0]

    def register(self, folder):
        pipeline_id = self.do(pipelines.store, resolve_pipeline(folder))
        self.do(pipelines.point_name, "tiny", pipeline_id)
        return pipeline_id

    def append(self, corpus_id, texts, key=None):
        """`texts` is a list, or a file of posts."""
        path = texts if isinstance(texts, Path) else write_posts(self.folder / "posts.csv", texts)
        with ingest.appending(self.engine, corpus_id) as corpus, Reader([path]) as reader:
            return corpus.append(reader, key)

    def corpus(self, texts, owner=None):
        corpus_id = self.do(corpora.create, Caller(owner) if owner else OPERATOR, "posts").id
        self.append(corpus_id, texts)
        return corpus_id

    def submit(self, corpus_id, shard_size=None, language=None):
        order = jobs.Order(corpus_id, self.pipeline_id, "tiny", language, shard_size)
        return self.do(jobs.submit, order)

    def tick(self):
        self.queue += self.do(tick.tick, Counter(message.stage for message in self.queue))

    def deliver(self, index=0, worker="worker"):
        message = self.queue.pop(index)
        try:
            outcome = work(message.stage, message.job_id, message.shard_id, worker)
        except SystemExit:
            loading._loaded.clear()
            return "replaced"
        if outcome and message.stage != STAGES[-1]:
            self.queue.append(message._replace(stage=STAGES[STAGES.index(message.stage) + 1]))
        return outcome

    def pass_time(self):
        self.sql(
            """UPDATE shards SET queued_at = queued_at - interval '1 minute',
            leased_until = leased_until - interval '1 minute'"""
        )

    def job(self, job_id):
        return self.do(progress.show, OPERATOR, job_id)

    def finish(self, job_id):
        for _ in range(2000):
            if not self.job(job_id).active:
                return self.rows(job_id)
            if not self.queue:
                self.pass_time()
            self.tick()
            if self.queue:
                self.deliver()
        raise AssertionError("The job never ended.")

    def rows(self, job_id):
        return list(results.stream(self.engine, self.do(results.snapshot, OPERATOR, job_id)))
