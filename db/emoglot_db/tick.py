"""The dispatcher's side of the queue protocol. A tick is safe to run twice, or twice at once."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from emoglot.pipeline.definition import STAGES, StageName
from emoglot_db import corpora, deaths, heartbeats, jobs, runs
from emoglot_db.engine import APPLICATION, SqlRow, disk_of, fetch, run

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
    """Free the locks of frozen processes. No timeout of Postgres ends a client stalled in COPY.

    A session that has only read blocks nobody, and is left alone.
    """
    run(
        db,
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND usename = current_user AND application_name = :name
        AND wait_event = 'ClientRead' AND xact_start IS NOT NULL
        AND state_change < now() - make_interval(secs => :seconds)
        AND (backend_xid IS NOT NULL OR pid IN (
            SELECT pid FROM pg_locks WHERE locktype = 'advisory'
        ))""",
        name=APPLICATION,
        seconds=STALLED_SECONDS,
    )


def tick(db: Connection, queue_lengths: Mapping[StageName, int]) -> list[Message]:
    """Expire leases and cut new shards. Return the messages to send after the commit."""
    if disk_of(db).problem():
        return []
    # Only a frozen process locks a job for long. Give this tick up then; the next may end it.
    run(db, "SET LOCAL lock_timeout = '2s'")
    active = run(
        db,
        f"""SELECT j.id, corpus_id, j.size, cursor, shard_size, seconds_per_post, owner,
            translate_to IS NOT NULL AS translates, {jobs.WANTED} AS wanted, admitted_at
        FROM jobs j JOIN corpora c ON c.id = corpus_id
        WHERE {jobs.ACTIVE} ORDER BY j.id FOR NO KEY UPDATE OF j""",
    ).all()
    runs.follow_jobs(db)
    if not active:
        return []
    job_ids = [job.id for job in active]
    deaths.expire_leases(db, job_ids)
    alive = heartbeats.alive(db)
    slots = max((alive[stage].slots for stage in STAGES if stage in alive), default=1)
    by_owner = defaultdict(list)
    for job in active:
        if job.wanted and job.cursor < job.size:
            by_owner[job.owner].append(job)
    # Owners get equal shares of the window, however many jobs each has.
    share = math.ceil((2 * slots + 2) / max(1, len(by_owner)))
    under_way = Counter(dict(fetch(db, "SELECT job_id, count(*) FROM shards GROUP BY 1")))
    for waiting in by_owner.values():
        busy = sum(under_way[job.id] for job in active if job.owner == waiting[0].owner)
        _admit(db, waiting, under_way, slots, room=share - busy)
    for stage in STAGES:
        _mark_lost(db, job_ids, stage, queue_lengths[stage])
    return _send(db, job_ids, share)


def _admit(
    db: Connection, waiting: list[SqlRow], under_way: Counter[int], slots: int, room: int
) -> None:
    """Cut up to `room` shards for one owner's jobs.

    Each goes to the job with the fewest under way, so a small job need not wait for a huge one.
    Among equals it goes to the one that has waited longest.
    """
    cursors = {job.id: job.cursor for job in waiting}

    def has_more(job: SqlRow) -> bool:
        awaits_timing = job.translates and not _is_timed(job) and under_way[job.id] >= slots
        return cursors[job.id] < job.size and not awaits_timing

    for _ in range(room):
        if not (candidates := list(filter(has_more, waiting))):
            return
        job = min(candidates, key=lambda job: (under_way[job.id], job.admitted_at))
        start = cursors[job.id]
        size = job.shard_size or _timed_size(job, job.size - start, slots)
        max_chars = _SHARD_RULES[job.translates].max_chars
        stop = corpora.span(db, job.corpus_id, start, min(job.size, start + size), max_chars)
        run(
            db,
            """WITH cut AS (INSERT INTO shards (job_id, start, stop) VALUES (:id, :start, :stop))
            UPDATE jobs SET cursor = :stop, admitted_at = now() WHERE id = :id""",
            id=job.id,
            start=start,
            stop=stop,
        )
        cursors[job.id] = stop
        under_way[job.id] += 1


def _send(db: Connection, job_ids: list[int], share: int) -> list[Message]:
    """Mark shards as sent, so that no owner has more than `share` queued or leased.

    A split shard or a retry of many failed posts can leave an owner with far more than that.
    """
    rows = run(
        db,
        """UPDATE shards SET queued_at = now()
        WHERE token IS NULL AND queued_at IS NULL AND id = ANY(ARRAY(
            SELECT id FROM (
                SELECT s.id, row_number() OVER (
                    PARTITION BY owner ORDER BY token IS NULL AND queued_at IS NULL, deaths, s.id
                ) AS place
                FROM shards s JOIN jobs j ON j.id = job_id JOIN corpora c ON c.id = corpus_id
                WHERE job_id = ANY(:ids)
            ) ranked WHERE place <= :share
        )) RETURNING job_id, id, stage""",
        ids=job_ids,
        share=share,
    )
    return sorted((Message(*row) for row in rows), key=lambda message: message.shard_id)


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
