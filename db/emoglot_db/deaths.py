"""What follows when a worker dies holding a shard: split it until the post to blame is found."""

from sqlalchemy import Connection

from emoglot.pipeline.definition import StageName
from emoglot_db import jobs, shards
from emoglot_db.engine import Row, run

SPLIT_WAYS = 16
MAX_DEATHS = 3
MAX_CRASHES = 5


def expire_leases(db: Connection, job_id: int) -> None:
    """Take back the locked job's shards whose leases have run out."""
    # A lease older than the server was cut short by an outage, which is no post's fault.
    run(
        db,
        """UPDATE shards SET token = NULL, queued_at = NULL
        WHERE job_id = :id AND token IS NOT NULL AND leased_at < pg_postmaster_start_time()""",
        id=job_id,
    )
    sql = """SELECT * FROM shards WHERE job_id = :id AND token IS NOT NULL AND leased_until < now()
        FOR UPDATE SKIP LOCKED"""
    for shard in run(db, sql, id=job_id).all():
        _blame(db, shard)


def report(db: Connection, job_id: int, shard_id: int, stage: StageName, worker: str) -> None:
    """Act on a death that the worker's pool saw, without waiting for the lease to run out."""
    if shards.lock_job(db, job_id) is None:
        return
    sql = "SELECT * FROM shards WHERE id = :id AND stage = :stage FOR UPDATE"
    shard = run(db, sql, id=shard_id, stage=stage).first()
    if shard is None:
        return
    if shard.token is None:
        _count_crash(db, job_id, stage)
    elif shard.worker == worker:
        _blame(db, shard)
    jobs.wake_dispatcher(db)


def _count_crash(db: Connection, job_id: int, stage: StageName) -> None:
    sql = "UPDATE jobs SET crashes = crashes + 1 WHERE id = :id RETURNING crashes"
    if run(db, sql, id=job_id).scalar_one() >= MAX_CRASHES:
        jobs.stop(
            db,
            job_id,
            f"The {stage} worker died {MAX_CRASHES} times while loading its model. "
            "It may be short of memory.",
        )


def _blame(db: Connection, shard: Row) -> None:
    size = shard.stop - shard.start
    if size > 1:
        run(
            db,
            """WITH gone AS (DELETE FROM shards WHERE id = :id RETURNING *)
            INSERT INTO shards (job_id, start, stop, stage)
            SELECT job_id, cut, least(cut + :step, stop), stage
            FROM gone, generate_series(start, stop - 1, :step) cut""",
            id=shard.id,
            step=-(-size // SPLIT_WAYS),
        )
        return
    sql = "UPDATE shards SET token = NULL, queued_at = NULL, deaths = deaths + 1 WHERE id = :id"
    run(db, sql, id=shard.id)
    if shard.deaths + 1 >= MAX_DEATHS:
        # The shard goes on down the chain with nothing to compute, and is counted at its end.
        run(
            db,
            """INSERT INTO failures SELECT j.id, position, text_id, :note
            FROM jobs j JOIN posts p USING (corpus_id)
            WHERE j.id = :job AND position = :position AND p.error IS NULL
            ON CONFLICT DO NOTHING""",
            job=shard.job_id,
            position=shard.start,
            note=f"The {shard.stage} worker died {MAX_DEATHS} times on this post.",
        )
