"""Submitting, cancelling, retrying and deleting jobs. None of it needs Redis."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from emoglot import __version__
from emoglot.errors import ConflictError, NotFoundError
from emoglot.pipeline.definition import STAGES, Definition, StageName
from emoglot.records import ACTIVE_STATES
from emoglot_db import pipelines
from emoglot_db.engine import Lock, SqlRow, lock, run
from emoglot_db.tokens import VISIBLE, Caller
lazy from emoglot import stages

ACTIVE = "state IN ('queued', 'running')"
# False for a job whose `emoglot label` has died. See `attend`.
WANTED = "coalesce(attended_until > now(), true)"
CHANNEL = "emoglot_work"
ATTENTION_SECONDS = 10
# A new job gives each post that failed in the last one a shard of its own. With more failures
# than this, going through the whole corpus again is quicker.
MAX_INHERITED_FAILURES = 200


@dataclass(frozen=True)
class Order:
    """What to label, and how."""

    corpus_id: int
    pipeline_id: int
    pipeline_name: str
    language: str | None = None
    shard_size: int | None = None


def fingerprint(definition: Definition, stage: StageName, language: str | None) -> str:
    """Everything but the text that shapes a stage's output."""
    return f"{stages.fingerprint(definition, stage)}:{language or ''}"


def wake_dispatcher(db: Connection) -> None:
    run(db, f"NOTIFY {CHANNEL}")


def get(db: Connection, caller: Caller, job_id: int, *, locked: bool = False) -> SqlRow:
    row = run(
        db,
        f"""SELECT j.* FROM jobs j JOIN corpora c ON c.id = j.corpus_id
        WHERE j.id = :id AND {VISIBLE} {"FOR NO KEY UPDATE OF j" if locked else ""}""",
        id=job_id,
        scope=caller.scope,
    ).first()
    if row is None:
        raise NotFoundError(f"There is no job {job_id}.")
    return row


def submit(db: Connection, order: Order, key: str | None = None) -> int:
    """Queue a job over the posts that the corpus now has, or return the one with this key."""
    values = _prepare(db, order)
    sql = "SELECT id, pipeline_name, language FROM jobs WHERE corpus_id = :corpus AND key = :key"
    if earlier := run(db, sql, corpus=order.corpus_id, key=key).first():
        if (earlier.pipeline_name, earlier.language) != (order.pipeline_name, order.language):
            raise ConflictError("This idempotency key was used for a job with other settings.")
        return int(earlier.id)
    return _insert(db, values, key)


def bring_up_to_date(db: Connection, order: Order) -> tuple[int, bool]:
    """Return a job that has or will have the order's results, and whether it is new.

    An unfinished job is resumed. A done job in which posts failed is followed by a new one.
    """
    values = _prepare(db, order)
    latest = run(
        db,
        f"""SELECT id, state, EXISTS (SELECT FROM failures WHERE job_id = j.id) AS has_failures
        FROM jobs j WHERE {_SAME_WORK} AND pipeline_id = :pipeline_id AND size = :size
        ORDER BY id DESC LIMIT 1 FOR NO KEY UPDATE""",
        **values,
    ).first()
    if latest is None or (latest.state == "done" and latest.has_failures):
        return _insert(db, values, None), True
    if latest.state != "done":
        sql = "UPDATE jobs SET shard_size = :size WHERE id = :id"
        run(db, sql, id=latest.id, size=order.shard_size)
        _resume(db, latest.id)
    return latest.id, False


_SAME_WORK = """corpus_id = :corpus_id AND translate_id = :translate_id AND embed_id = :embed_id
    AND classify_id = :classify_id"""


def _prepare(db: Connection, order: Order) -> dict[str, Any]:
    lock(db, Lock.CONTENTS)
    sql = "SELECT size FROM corpora WHERE id = :id AND NOT deleted FOR SHARE"
    if (size := run(db, sql, id=order.corpus_id).scalar()) is None:
        raise NotFoundError(f"There is no corpus {order.corpus_id}.")
    if size == 0:
        raise ConflictError(f"Corpus {order.corpus_id} has no posts. Upload some first.")
    definition = pipelines.definition(db, order.pipeline_id)
    target = definition.translator and definition.translator.target
    stage_ids = _stage_ids(db, definition, order.language)
    return vars(order) | stage_ids | {"size": size, "translate_to": target}


def _stage_ids(db: Connection, definition: Definition, language: str | None) -> dict[str, int]:
    """Return `translate_id` and so on, storing each fingerprint that is new."""
    sql = """WITH new AS (
            INSERT INTO stages (fingerprint) VALUES (:f) ON CONFLICT DO NOTHING RETURNING id
        ) SELECT id FROM new UNION ALL SELECT id FROM stages WHERE fingerprint = :f"""
    return {
        f"{stage}_id": run(db, sql, f=fingerprint(definition, stage, language)).scalar_one()
        for stage in STAGES
    }


def _insert(db: Connection, values: dict[str, Any], key: str | None) -> int:
    job_id: int = run(
        db,
        """INSERT INTO jobs (corpus_id, key, pipeline_id, pipeline_name, language, translate_id,
            embed_id, classify_id, size, summary, version, shard_size, translate_to)
        SELECT id, :key, :pipeline_id, :pipeline_name, :language, :translate_id, :embed_id,
            :classify_id, size, summary, :version, :shard_size, :translate_to
        FROM corpora WHERE id = :corpus_id RETURNING id""",
        **values,
        key=key,
        version=__version__,
    ).scalar_one()
    _inherit(db, job_id, values)
    wake_dispatcher(db)
    return job_id


def _inherit(db: Connection, job_id: int, values: dict[str, Any]) -> None:
    """Skip the posts that a done job with the same stages labelled, but retry its failures."""
    done = run(
        db,
        f"""SELECT size, statuses, ARRAY(
            SELECT position FROM failures WHERE job_id = j.id LIMIT :most + 1
        ) AS failed FROM jobs j WHERE {_SAME_WORK} AND state = 'done' ORDER BY id DESC LIMIT 1""",
        **values,
        most=MAX_INHERITED_FAILURES,
    ).first()
    if done is None or len(done.failed) > MAX_INHERITED_FAILURES:
        return
    run(
        db,
        """INSERT INTO shards (job_id, start, stop)
        SELECT :id, position, position + 1 FROM unnest(CAST(:failed AS int8[])) position""",
        id=job_id,
        failed=done.failed,
    )
    run(
        db,
        "UPDATE jobs SET cursor = :cursor, passed = :passed, statuses = :statuses WHERE id = :id",
        id=job_id,
        cursor=done.size,
        passed=json.dumps(dict.fromkeys(STAGES, done.size - len(done.failed))),
        statuses=json.dumps(Counter(done.statuses) - Counter(failed=len(done.failed))),
    )
    finish_if_complete(db, job_id)


def finish_if_complete(db: Connection, job_id: int) -> None:
    run(
        db,
        f"""UPDATE jobs SET state = 'done', finished_at = now(),
            started_at = coalesce(started_at, now())
        WHERE id = :id AND {ACTIVE} AND cursor = size
        AND NOT EXISTS (SELECT FROM shards WHERE job_id = :id)""",
        id=job_id,
    )


def stop(db: Connection, job_id: int, error: str | None = None) -> None:
    """Fail an active job with its cause or, given none, cancel it. Finished rows stay."""
    stopped = run(
        db,
        f"""UPDATE jobs SET state = :state, error = :error, finished_at = now()
        WHERE id = :id AND {ACTIVE}""",
        id=job_id,
        state="cancelled" if error is None else "failed",
        error=error,
    )
    if stopped.rowcount:
        run(db, "UPDATE shards SET token = NULL, queued_at = NULL WHERE job_id = :id", id=job_id)


def _resume(db: Connection, job_id: int) -> None:
    run(
        db,
        f"""UPDATE jobs SET state = 'queued', error = NULL, finished_at = NULL,
            attended_until = NULL WHERE id = :id AND NOT ({ACTIVE} AND {WANTED})""",
        id=job_id,
    )
    run(db, "DELETE FROM faults WHERE job_id = :id", id=job_id)
    restart_outdated(db, job_id)
    wake_dispatcher(db)


def restart_outdated(db: Connection, job_id: int | None = None) -> None:
    """Start again each active job, or this one, if an upgrade has changed one of its stages.

    The job keeps its pipeline. Going on where it stopped would mix two versions' results.
    """
    active = run(
        db,
        f"""SELECT j.id, pipeline_id, language, fingerprint
        FROM jobs j JOIN stages ON stages.id = classify_id
        WHERE {ACTIVE} AND j.id = coalesce(:id, j.id) ORDER BY j.id""",
        id=job_id,
    )
    for job in active.all():
        definition = pipelines.definition(db, job.pipeline_id)
        # The last stage's fingerprint covers the earlier stages.
        if fingerprint(definition, "classify", job.language) == job.fingerprint:
            continue
        lock(db, Lock.CONTENTS)
        restarted = run(
            db,
            f"""UPDATE jobs SET translate_id = :translate_id, embed_id = :embed_id,
                classify_id = :classify_id, version = :version, state = DEFAULT, cursor = DEFAULT,
                passed = DEFAULT, statuses = DEFAULT, seconds_per_post = DEFAULT,
                posts_per_second = NULL
            WHERE id = :id AND {ACTIVE} AND classify_id <> :classify_id""",
            **_stage_ids(db, definition, job.language),
            id=job.id,
            version=__version__,
        )
        if restarted.rowcount:
            for table in "shards", "failures", "faults":
                run(db, f"DELETE FROM {table} WHERE job_id = :id", id=job.id)


def cancel(db: Connection, caller: Caller, job_id: int) -> None:
    state = get(db, caller, job_id, locked=True).state
    if state not in (*ACTIVE_STATES, "cancelled"):
        raise ConflictError(f"Job {job_id} has already ended: its state is {state}.")
    stop(db, job_id)


def retry(db: Connection, caller: Caller, job_id: int) -> int:
    """Go on with an unfinished job. A done job's failed posts get a new job; return its id."""
    lock(db, Lock.CONTENTS)  # always before a job's row, and resuming may need it
    job = get(db, caller, job_id)
    if job.state == "done":
        if not job.statuses.get("failed"):
            raise ConflictError(f"Job {job_id} is done and no post failed.")
        order = Order(job.corpus_id, job.pipeline_id, job.pipeline_name, job.language)
        return bring_up_to_date(db, order)[0]
    if get(db, caller, job_id, locked=True).state != "done":
        _resume(db, job_id)
    return job_id


def delete(db: Connection, caller: Caller, job_id: int) -> None:
    get(db, caller, job_id)
    run(db, "DELETE FROM jobs WHERE id = :id", id=job_id)


def active_ids(db: Connection) -> set[int]:
    return set(run(db, f"SELECT id FROM jobs WHERE {ACTIVE} AND {WANTED}").scalars())


def attend(db: Connection, job_id: int) -> None:
    """Keep a job going for `ATTENTION_SECONDS`, so that it pauses if its command dies."""
    run(
        db,
        f"""UPDATE jobs SET attended_until = now() + make_interval(secs => :seconds)
        WHERE id = :id AND {ACTIVE}""",
        id=job_id,
        seconds=ATTENTION_SECONDS,
    )
