"""The steps of `emoglot label`. Each resumes from what an interrupted run has stored."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from emoglot import settings
from emoglot.corpus import Reader
from emoglot.errors import ConflictError, ServiceError
from emoglot.exports import Layout, Tally
from emoglot.hub.devices import pick_device
from emoglot.pipeline.definition import Pipeline
from emoglot.records import Job, Upload
from emoglot_cli import display
from emoglot_cli.stack.connection import Stack
from emoglot_db import corpora, ingest, jobs, pipelines, progress, results
from emoglot_db.engine import disk_of, outlast
from emoglot_db.holds import holding
from emoglot_db.results import Results
from emoglot_db.tokens import OPERATOR
lazy from emoglot.reports.files import save_report
lazy from emoglot.reports.page import build
lazy from emoglot.statistics.study import Study, check_groupings
lazy from emoglot_db.job_corpus import job_table, stored_columns

# Asking takes time from the workers, so a job is asked about often only when it may end soon.
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.1, 1
START_SECONDS = 20
STUCK_SECONDS = 120


@contextmanager
def stored_posts(stack: Stack, reader: Reader) -> Iterator[Upload]:
    """Store the posts unless they are stored, and keep them from `reclaim` until the block ends.

    A corpus is keyed by its files' contents.
    """
    digest = reader.digest()
    name = f"emoglot label {digest[:12]}"
    corpus = stack.transact(lambda db: corpora.create(db, OPERATOR, name, digest))

    def append() -> Upload:
        with display.progress() as show, ingest.appending(stack.engine, corpus.id) as appender:
            return appender.append(reader, digest, lambda count: show(f"Read {count:,} posts"))

    with holding(stack.engine, corpus.id):
        upload = outlast(stack.engine, append)
        for note in upload.notes:
            display.say(note)
        yield upload


def check_report(
    stack: Stack, corpus_id: int, pipeline: Pipeline, by: Sequence[str], pseudonymised: bool
) -> None:
    """Refuse a column that a report cannot group by, before any post is labelled."""
    summary = stack.transact(lambda db: corpora.summary(db, corpus_id))
    layout = Layout.of(pipeline.definition, summary)
    check_groupings(by, list(stored_columns(layout)), layout, pseudonymised)


def run_job(
    stack: Stack, corpus_id: int, pipeline: Pipeline, language: str | None, shard_size: int | None
) -> Results:
    pipeline_id = stack.transact(lambda db: pipelines.store(db, pipeline))
    order = jobs.Order(corpus_id, pipeline_id, pipeline.definition.name, language, shard_size)
    job_id, _ = stack.transact(lambda db: jobs.bring_up_to_date(db, order))

    def poll(db: Connection) -> Job:
        jobs.attend(db, job_id)
        return progress.show(db, OPERATOR, job_id)

    job = stack.transact(poll)
    if job.finished:
        display.say(f"{job.finished:,} of {job.posts:,} posts are labelled already.")
    started_at = moving_at = time.monotonic()
    with display.progress() as show:
        while job.active:
            starting = stack.home and job.waiting and time.monotonic() - started_at < START_SECONDS
            show("Starting the workers" if starting else display.describe(job))
            time.sleep(min(max((job.seconds_left or 0) / 5, MIN_POLL_SECONDS), MAX_POLL_SECONDS))
            job = stack.transact(poll)
            if job.active:
                disk_of(stack.engine).require_room()
            if job.waiting in (None, progress.QUEUED):
                started_at = moving_at = time.monotonic()
            elif stack.home and time.monotonic() - moving_at > STUCK_SECONDS:
                logs = stack.home.log("embed").parent
                raise ServiceError(f"The job cannot go on: {job.waiting}. See the logs in {logs}.")
    if job.state != "done":
        cause = job.error or "The job was cancelled."
        raise ConflictError(f"{cause}\nThe same command goes on where this one stopped.")
    return stack.transact(lambda db: results.snapshot(db, OPERATOR, job_id))


def explain_unused_gpu(stack: Stack, tally: Tally) -> None:
    """The workers' reason for leaving a GPU is in their logs, so have the same test say it here."""
    on_gpu = any(not used.startswith("cpu") for used in tally.precisions.get("encoder", ()))
    if stack.home and settings.device() == "auto" and not on_gpu:
        pick_device("auto")


def write_report(
    stack: Stack, found: Results, target: Path, by: Sequence[str], pseudonym_key: bytes | None
) -> None:
    study = Study(job_table(stack.engine, found), by=by, pseudonym_key=pseudonym_key)
    save_report(build(study), target)
    display.say(f"\nWrote {target}")
