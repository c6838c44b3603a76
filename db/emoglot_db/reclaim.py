"""Removing what nothing uses, in batches that hold `Lock.CONTENTS` only briefly.

Uploads and new jobs take the same lock, so neither starts to use a row while it is removed.
"""

import time
from collections import Counter
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection, Engine

from emoglot_db import holds
from emoglot_db.compaction import compact, transact_tightly
from emoglot_db.engine import Lock, lock, run
from emoglot_db.tokens import OPERATOR

BATCH_ROWS = 5_000
_OUTPUTS = {"translations": "translate_id", "embeddings": "embed_id", "scores": "classify_id"}


def remove_posts(db: Connection, corpus_id: int) -> bool:
    """Remove one batch of a deleted corpus's posts, or of an unfinished upload's.

    Texts that no other post has are removed too, with their results. Return whether any post was.
    """
    lock(db, Lock.CONTENTS)
    text_ids = run(
        db,
        """DELETE FROM posts WHERE corpus_id = :id AND position = ANY(ARRAY(
            SELECT position FROM posts WHERE corpus_id = :id AND position >= (
                SELECT CASE WHEN deleted THEN 0 ELSE size END FROM corpora WHERE id = :id
            ) ORDER BY position DESC LIMIT :limit
        )) RETURNING text_id""",
        id=corpus_id,
        limit=BATCH_ROWS,
    ).scalars()
    if not (candidates := list(set(text_ids))):
        return False
    unused = run(
        db,
        """DELETE FROM texts t WHERE id = ANY(:ids)
        AND (SELECT 1 FROM posts p WHERE p.text_id = t.id LIMIT 1) IS NULL RETURNING id""",
        ids=candidates,
    )
    ids = list(unused.scalars())
    for table in _OUTPUTS:
        run(db, f"DELETE FROM {table} WHERE text_id = ANY(:ids)", ids=ids)
    return True


def purge(engine: Engine, seconds: float = float("inf")) -> None:
    """Remove the posts of deleted corpora and of broken uploads. Stop after about `seconds`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and transact_tightly(engine, _purge_batch):
        pass


def _purge_batch(db: Connection) -> bool:
    # A corpus whose lock is held has a live upload, which cleans up after itself.
    corpus_id = run(
        db,
        """WITH to_purge AS MATERIALIZED (
            SELECT id FROM corpora c WHERE deleted
            OR (SELECT max(position) FROM posts WHERE corpus_id = c.id) >= size ORDER BY id DESC
        ) SELECT id FROM to_purge
        WHERE pg_try_advisory_xact_lock(:kind, CAST(id AS int)) LIMIT 1""",
        kind=int(Lock.CORPUS),
    ).scalar()
    if corpus_id is not None and not remove_posts(db, corpus_id):
        run(db, "DELETE FROM corpora WHERE id = :id AND deleted", id=corpus_id)
    return corpus_id is not None


def forget_jobs(db: Connection, age: timedelta) -> int:
    """Delete jobs that ended or were abandoned more than `age` ago, except a schedule's latest.

    The corpora that `emoglot label` made for them go too. Whatever is held or has a sample stays.
    Return the number of jobs deleted.
    """
    lock(db, Lock.CONTENTS)
    count = run(
        db,
        f"""DELETE FROM jobs j WHERE coalesce(finished_at, attended_until) < now() - :age
        AND NOT EXISTS (SELECT FROM schedules WHERE last_job_id = j.id)
        AND NOT EXISTS (SELECT FROM samples WHERE job_id = j.id)
        AND NOT {holds.held("j.corpus_id")}""",
        age=age,
    ).rowcount
    run(
        db,
        f"""UPDATE corpora c SET deleted = true, key = NULL
        WHERE owner = :owner AND created_at < now() - :age AND NOT {holds.held("c.id")}
        AND NOT EXISTS (SELECT FROM jobs WHERE corpus_id = c.id)
        AND NOT EXISTS (SELECT FROM schedules WHERE corpus_id = c.id)
        AND NOT EXISTS (SELECT FROM samples WHERE corpus_id = c.id)
        AND pg_try_advisory_xact_lock(:kind, CAST(id AS int))""",
        owner=OPERATOR.owner,
        age=age,
        kind=int(Lock.CORPUS),
    )
    return count


def collect(engine: Engine) -> Counter[str]:
    """Remove the results and pipelines that no job uses, and count the rows by table."""
    purge(engine)
    removed: Counter[str] = Counter()
    for table in _OUTPUTS:
        start: int | None = 0
        while start is not None:
            count, start = transact_tightly(
                engine, partial(_remove_outputs, table=table, start=start)
            )
            removed[table] += count
    removed["pipelines"] = transact_tightly(engine, _remove_pipelines)
    for table in "posts", "texts", "pipeline_files", *_OUTPUTS:
        compact(engine, table)
    return removed


def _remove_outputs(db: Connection, table: str, start: int) -> tuple[int, int | None]:
    """Remove one batch of unused outputs. Return their number, and the next text id, if any."""
    lock(db, Lock.CONTENTS)
    stop = start + BATCH_ROWS
    count = run(
        db,
        f"""DELETE FROM {table} r WHERE text_id >= :start AND text_id < :stop AND (
            SELECT 1 FROM posts p JOIN jobs j USING (corpus_id)
            WHERE p.text_id = r.text_id AND j.{_OUTPUTS[table]} = r.stage_id LIMIT 1
        ) IS NULL""",
        start=start,
        stop=stop,
    ).rowcount
    sql = f"SELECT min(text_id) FROM {table} WHERE text_id >= :stop"
    return count, run(db, sql, stop=stop).scalar_one()


def _remove_pipelines(db: Connection) -> int:
    lock(db, Lock.FILES)
    # A pipeline stored in the last hour may be about to get its job.
    count = run(
        db,
        """DELETE FROM pipelines p WHERE used_at < now() - interval '1 hour'
        AND NOT EXISTS (SELECT FROM jobs WHERE pipeline_id = p.id)
        AND NOT EXISTS (SELECT FROM pipeline_names WHERE pipeline_id = p.id)""",
    ).rowcount
    run(
        db,
        """DELETE FROM pipeline_files WHERE sha256 NOT IN (
            SELECT value FROM pipelines, json_each_text(definition -> 'files')
        )""",
    )
    return count
