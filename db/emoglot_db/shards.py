"""A worker's side of the queue protocol: find, claim, renew and commit a shard.

Every change to a shard, except a renewal, first locks its job's row. Locking in that order
prevents deadlocks, and keeps the job's counts exact.
"""

import json
from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection

from emoglot.pipeline.definition import STAGES, StageName
from emoglot_db import jobs
from emoglot_db.engine import SqlRow, run

LEASE_SECONDS = 30
RENEWAL_SECONDS = 10
RATE_SECONDS = 15
_UNTIL = f"now() + interval '{LEASE_SECONDS} seconds'"


@dataclass(frozen=True)
class Shard:
    """The positions `start` up to `stop` of a job, at one stage."""

    id: int
    job_id: int
    stage: StageName
    start: int
    stop: int
    deaths: int
    corpus_id: int
    pipeline_id: int
    language: str | None
    translate_to: str | None
    translate_id: int
    embed_id: int
    classify_id: int
    fingerprint: str


def find(db: Connection, shard_id: int, stage: StageName) -> Shard | None:
    """Return the shard if it waits for this stage; a stale or repeated message finds none."""
    row = run(
        db,
        f"""SELECT s.id, job_id, stage, start, stop, deaths, corpus_id, pipeline_id, language,
            translate_to, translate_id, embed_id, classify_id, fingerprint
        FROM shards s JOIN jobs j ON j.id = job_id JOIN stages ON stages.id = j.{stage}_id
        WHERE s.id = :id AND stage = :stage AND token IS NULL AND {jobs.ACTIVE}""",
        id=shard_id,
        stage=stage,
    ).first()
    return None if row is None else Shard(*row)


def lock_job(db: Connection, job_id: int) -> SqlRow | None:
    """Lock the job if it is active."""
    return run(
        db,
        f"""SELECT passed, statuses, seconds_per_post, marked_posts, posts_per_second,
            CAST(extract(epoch FROM clock_timestamp() - marked_at) AS float8) AS marked_seconds
        FROM jobs WHERE id = :id AND {jobs.ACTIVE} FOR NO KEY UPDATE""",
        id=job_id,
    ).first()


def claim(db: Connection, shard: Shard, worker: str) -> UUID | None:
    """Take a lease and return its token, unless the shard has been taken or has moved on."""
    if (job := lock_job(db, shard.job_id)) is None:
        return None
    token: UUID | None = run(
        db,
        f"""UPDATE shards SET token = gen_random_uuid(), worker = :worker, leased_at = now(),
            leased_until = {_UNTIL}
        WHERE id = :id AND stage = :stage AND token IS NULL RETURNING token""",
        id=shard.id,
        stage=shard.stage,
        worker=worker,
    ).scalar()
    if token is not None:
        run(
            db,
            """UPDATE jobs SET state = 'running', started_at = coalesce(started_at, now()),
                marked_at = now(), marked_posts = :finished WHERE id = :id AND state = 'queued'""",
            id=shard.job_id,
            finished=job.passed.get("classify", 0),
        )
    return token


def resend(db: Connection, shard_id: int) -> None:
    """Have the dispatcher send an unclaimed shard of a locked job again."""
    run(db, "UPDATE shards SET queued_at = NULL WHERE id = :id AND token IS NULL", id=shard_id)
    jobs.wake_dispatcher(db)


def release(db: Connection, job_id: int, shard_id: int, worker: str) -> None:
    """Give a lease up, with no blame on the shard's posts."""
    if lock_job(db, job_id):
        sql = "UPDATE shards SET token = NULL, queued_at = NULL WHERE id = :id AND worker = :worker"
        run(db, sql, id=shard_id, worker=worker)


def renew(db: Connection, shard: Shard, token: UUID) -> None:
    sql = f"UPDATE shards SET leased_until = {_UNTIL} WHERE id = :id AND token = :token"
    run(db, sql, id=shard.id, token=token)


class LeaseLostError(Exception):
    """The shard is no longer this worker's. Raising it rolls the worker's results back."""


def advance(
    db: Connection, shard: Shard, token: UUID, seconds: float, statuses: Counter[str]
) -> None:
    """Move the shard past its stage, in the transaction that stored the stage's results."""
    job = lock_job(db, shard.job_id)
    if following := STAGES[STAGES.index(shard.stage) + 1 :]:
        change = f"""UPDATE shards SET stage = '{following[0]}', token = NULL, deaths = 0,
            queued_at = now()"""
    else:
        change = "DELETE FROM shards"
    moved = run(db, f"{change} WHERE id = :id AND token = :token", id=shard.id, token=token)
    if job is None or not moved.rowcount:
        raise LeaseLostError
    size = shard.stop - shard.start
    passed = Counter(job.passed) + Counter({shard.stage: size})
    # A shard may be fast only because its results were stored, so the estimate at most halves.
    pace = max(seconds / size, job.seconds_per_post.get(shard.stage, 0) / 2)
    run(
        db,
        """UPDATE jobs SET passed = :passed, statuses = :statuses, seconds_per_post = :paces
        WHERE id = :id""",
        id=shard.job_id,
        passed=json.dumps(passed),
        statuses=json.dumps(Counter(job.statuses) + statuses),
        paces=json.dumps(job.seconds_per_post | {shard.stage: pace}),
    )
    if not following:
        _update_rate(db, shard.job_id, job, passed["classify"])
        jobs.finish_if_complete(db, shard.job_id)
        jobs.wake_dispatcher(db)


def _update_rate(db: Connection, job_id: int, job: SqlRow, finished: int) -> None:
    """Average over about the last `RATE_SECONDS`, so that an old outage stops lowering the rate."""
    rate = (finished - job.marked_posts) / job.marked_seconds
    kept_seconds = min(job.marked_seconds, RATE_SECONDS)
    run(
        db,
        """UPDATE jobs SET posts_per_second = :rate, marked_posts = :marked,
            marked_at = clock_timestamp() - make_interval(secs => :seconds) WHERE id = :id""",
        id=job_id,
        rate=rate,
        marked=finished - round(rate * kept_seconds),
        seconds=kept_seconds,
    )
