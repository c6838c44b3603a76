"""The dispatcher's side of the queue protocol. A tick is safe to run twice, or twice at once."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from emoglot.pipeline.definition import STAGES, StageName
from emoglot_db import corpora, deaths, heartbeats, jobs
from emoglot_db.engine import APPLICATION, SqlRow, run

MAX_SHARD_POSTS = 4_000
LOST_SECONDS = 5
STALLED_SECONDS = 20


class _ShardRule(NamedTuple):
    seconds: float  # how long the slowest stage should take over a shard
    first_posts: int  # a shard's size before any has been timed
    max_chars: int  # limits a shard when stored results have made the job look fast
    # Shards shrink near a job's end, so that the workers finish together. Each worker's part of
    # the rest is cut into `last_rounds` shards, of at least `least_share` of the usual size.
    last_rounds: int
    least_share: float


# The key says whether the job translates. Even a small batch takes a translator seconds, since
# each step of decoding reads all its weights, so those jobs get long shards.
_SHARD_RULES = {
    False: _ShardRule(3, 128, 1_000_000, 2, 1 / 6),
    True: _ShardRule(60, 24, 60_000, 1, 1 / 4),
}


class Message(NamedTuple):
    job_id: int
    shard_id: int
    stage: StageName


def end_stalled_sessions(db: Connection) -> None:
    """Free the locks of frozen processes. No timeout of Postgres ends a client stalled in COPY."""
    run(
        db,
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND usename = current_user AND application_name = :name
        AND wait_event = 'ClientRead' AND xact_start IS NOT NULL
        AND state_change < now() - make_interval(secs => :seconds)""",
        name=APPLICATION,
        seconds=STALLED_SECONDS,
    )


def tick(db: Connection, queue_lengths: Mapping[StageName, int]) -> list[Message]:
    """Expire leases and cut new shards. Return the messages to send after the commit."""
    # Only a frozen process locks a job for long. Give this tick up then; the next may end it.
    run(db, "SET LOCAL lock_timeout = '2s'")
    active = run(
        db,
        f"""SELECT id, corpus_id, size, cursor, shard_size, seconds_per_post,
            translate_to IS NOT NULL AS translates, {jobs.WANTED} AS wanted
        FROM jobs WHERE {jobs.ACTIVE} ORDER BY id FOR NO KEY UPDATE""",
    ).all()
    if not active:
        return []
    alive = heartbeats.alive(db)
    slots = max((alive[stage].slots for stage in STAGES if stage in alive), default=1)
    admitting = [job for job in active if job.wanted and job.cursor < job.size]
    for job in active:
        deaths.expire_leases(db, job.id)
    for job in admitting:
        # Jobs get equal shares of the window, so a small job need not wait for a huge one.
        _admit(db, job, slots, window=-(-(2 * slots + 2) // len(admitting)))
    job_ids = [job.id for job in active]
    for stage in STAGES:
        _mark_lost(db, job_ids, stage, queue_lengths[stage])
    rows = run(
        db,
        """UPDATE shards SET queued_at = now()
        WHERE job_id = ANY(:ids) AND token IS NULL AND queued_at IS NULL
        RETURNING job_id, id, stage""",
        ids=job_ids,
    )
    return sorted((Message(*row) for row in rows), key=lambda message: message.shard_id)


def _admit(db: Connection, job: SqlRow, slots: int, window: int) -> None:
    under_way = run(db, "SELECT count(*) FROM shards WHERE job_id = :id", id=job.id).scalar_one()
    if job.translates and not _is_timed(job):
        window = min(window, slots)
    cursor = job.cursor
    for _ in range(window - under_way):
        if cursor == job.size:
            break
        size = job.shard_size or _timed_size(job, job.size - cursor, slots)
        stop = min(job.size, cursor + size)
        stop = corpora.span(db, job.corpus_id, cursor, stop, _SHARD_RULES[job.translates].max_chars)
        sql = "INSERT INTO shards (job_id, start, stop) VALUES (:id, :start, :stop)"
        run(db, sql, id=job.id, start=cursor, stop=stop)
        cursor = stop
    if cursor != job.cursor:
        run(db, "UPDATE jobs SET cursor = :cursor WHERE id = :id", id=job.id, cursor=cursor)


def _is_timed(job: SqlRow) -> bool:
    """A translator is far slower than the later stages, so their times need not be known."""
    return len(job.seconds_per_post) >= (1 if job.translates else len(STAGES))


def _timed_size(job: SqlRow, remaining: int, slots: int) -> int:
    cut = _SHARD_RULES[job.translates]
    if not _is_timed(job):
        return cut.first_posts
    size = min(MAX_SHARD_POSTS, cut.seconds / max(*job.seconds_per_post.values(), 1e-9))
    last = max(size * cut.least_share, remaining / (cut.last_rounds * slots))
    return max(1, int(min(size, last)))


def _mark_lost(db: Connection, job_ids: list[int], stage: StageName, queue_length: int) -> None:
    """If more shards wait than Redis has messages, mark the oldest to be sent again.

    A repeated message is harmless. Comparing the counts keeps a queue with no worker from growing.
    """
    run(
        db,
        """UPDATE shards SET queued_at = NULL
        WHERE queued_at < now() - make_interval(secs => :seconds) AND id IN (
            SELECT id FROM shards WHERE job_id = ANY(:ids) AND stage = :stage AND token IS NULL
            AND queued_at IS NOT NULL ORDER BY queued_at DESC OFFSET :length
        )""",
        ids=job_ids,
        stage=stage,
        length=queue_length,
        seconds=LOST_SECONDS,
    )
