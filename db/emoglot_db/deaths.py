"""What follows when a worker dies holding a shard: split it until the post to blame is found."""

from sqlalchemy import Connection

from emoglot.pipeline.definition import StageName
from emoglot_db import faults, jobs, shards
from emoglot_db.engine import SqlRow, run

SPLIT_WAYS = 16
MAX_DEATHS = 3


def expire_leases(db: Connection, job_ids: list[int]) -> None:
    """Take back the locked jobs' shards whose leases have run out."""
    # A lease from before Postgres restarted ended because of the outage, so no post is blamed.
    run(
        db,
        """UPDATE shards SET token = NULL, queued_at = NULL
        WHERE job_id = ANY(:ids) AND token IS NOT NULL
        AND leased_at < pg_postmaster_start_time()""",
        ids=job_ids,
    )
    sql = """SELECT * FROM shards WHERE job_id = ANY(:ids) AND token IS NOT NULL
        AND leased_until < now() FOR UPDATE SKIP LOCKED"""
    for shard in run(db, sql, ids=job_ids).all():
        _narrow_down(db, shard)


def report(
    db: Connection,
    job_id: int,
    shard_id: int,
    stage: StageName,
    worker: str,
    cause: str | None = None,
) -> None:
    """Act on the end of a worker's process, without waiting for its lease to run out.

    `cause` is given by a process that ends itself after a fault of its machine.
    """
    if shards.lock_job(db, job_id) is None:
        return
    sql = "SELECT * FROM shards WHERE id = :id AND stage = :stage FOR UPDATE"
    shard = run(db, sql, id=shard_id, stage=stage).first()
    if shard is None:
        return
    if shard.token is None:
        shards.resend(db, shard_id)
        cause = cause or "The worker died while loading its model. It may be short of memory."
    elif shard.worker == worker:
        _narrow_down(db, shard)
    if cause:
        faults.record(db, job_id, stage, worker, cause)
    jobs.wake_dispatcher(db)


def _narrow_down(db: Connection, shard: SqlRow) -> None:
    """Split the shard or, if it is a single post, count the death against that post."""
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
        # The shard still passes the remaining stages, with nothing to compute, to be counted.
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
