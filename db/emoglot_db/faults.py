"""Faults of a worker, which are no post's: a model that will not load, or a failing machine.

A worker with too many faults in a row on a job is unwell. It leaves that job's shards to the
other workers, and the job fails once every worker of the stage is unwell.
"""

from sqlalchemy import Connection

from emoglot.pipeline.definition import StageName
from emoglot_db import heartbeats, jobs, shards
from emoglot_db.engine import run
from emoglot_db.shards import Shard

MAX_FAULTS = 5
# The second try is in a new process, with all its memory and a fresh device.
MAX_LOAD_FAULTS = 2
RETRY_SECONDS = 60


def record(
    db: Connection, job_id: int, stage: StageName, worker: str, cause: str, limit: int = MAX_FAULTS
) -> None:
    """Count a fault of a worker on the locked job. `limit` in a row make the worker unwell."""
    run(
        db,
        """INSERT INTO faults AS f (job_id, worker, stage, cause)
        VALUES (:job, :worker, :stage, :cause) ON CONFLICT (job_id, worker) DO UPDATE
        SET count = f.count + 1, unwell = f.unwell OR f.count + 1 >= :limit,
            cause = excluded.cause, seen_at = now()""",
        job=job_id,
        worker=worker,
        stage=stage,
        cause=cause,
        limit=limit,
    )
    _fail_if_all_are_unwell(db, job_id, stage)


def record_failed_load(db: Connection, shard: Shard, worker: str, cause: str) -> None:
    if shards.lock_job(db, shard.job_id):
        shards.resend(db, shard.id)
        record(db, shard.job_id, shard.stage, worker, cause, MAX_LOAD_FAULTS)


def give_back(db: Connection, shard: Shard) -> None:
    """Leave a shard to the other workers, or fail its job if they have all gone."""
    if shards.lock_job(db, shard.job_id):
        shards.resend(db, shard.id)
        _fail_if_all_are_unwell(db, shard.job_id, shard.stage)


def clear(db: Connection, job_id: int, worker: str) -> None:
    """Forget a worker's faults on a job, once it has computed some of the job's posts."""
    run(db, "DELETE FROM faults WHERE job_id = :job AND worker = :name", job=job_id, name=worker)


def stands_aside(db: Connection, job_id: int, worker: str) -> bool:
    """Whether the worker is unwell on this job, and not yet due to try again."""
    sql = """SELECT FROM faults WHERE job_id = :job AND worker = :worker AND unwell
        AND seen_at > now() - make_interval(secs => :seconds)"""
    return run(db, sql, job=job_id, worker=worker, seconds=RETRY_SECONDS).first() is not None


def _fail_if_all_are_unwell(db: Connection, job_id: int, stage: StageName) -> None:
    cause = run(
        db,
        f"""SELECT cause FROM faults WHERE job_id = :job AND stage = :stage AND unwell
        AND NOT EXISTS (
            SELECT FROM heartbeats WHERE role = :stage AND {heartbeats.RECENT}
            AND name NOT IN (SELECT worker FROM faults WHERE job_id = :job AND unwell)
        ) ORDER BY seen_at DESC LIMIT 1""",
        job=job_id,
        stage=stage,
    ).scalar()
    if cause is not None:
        jobs.stop(db, job_id, f"No {stage} worker can run this job. {cause}")
