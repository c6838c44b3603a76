"""Schedules: keeping a corpus labelled with whatever a pipeline's name points at."""

from datetime import datetime

from sqlalchemy import Connection

from emoglot.errors import EmoglotError, NotFoundError
from emoglot.records import Run, Schedule
from emoglot_db import corpora, jobs, pipelines
from emoglot_db.cron import next_run
from emoglot_db.engine import Lock, SqlRow, lock, run
from emoglot_db.tokens import VISIBLE, Caller

_COLUMNS = """s.id, corpus_id, pipeline_name, cron, timezone, next_run_at, last_run_at,
    last_job_id, last_note"""
_VISIBLE = f"FROM schedules s JOIN corpora c ON c.id = corpus_id WHERE {VISIBLE}"


def _now(db: Connection) -> datetime:
    now: datetime = run(db, "SELECT now()").scalar_one()
    return now


def add(
    db: Connection, caller: Caller, corpus_id: int, pipeline: str, cron: str, timezone: str
) -> Schedule:
    """Add a schedule, or return the one that already says the same."""
    corpora.get(db, caller, corpus_id)
    pipelines.find(db, pipeline)
    now = _now(db)
    row = run(
        db,
        f"""INSERT INTO schedules AS s (corpus_id, pipeline_name, cron, timezone, next_run_at)
        VALUES (:corpus, :pipeline, :cron, :timezone, :next)
        ON CONFLICT (corpus_id, pipeline_name, cron, timezone) DO UPDATE SET cron = excluded.cron
        RETURNING {_COLUMNS}""",
        corpus=corpus_id,
        pipeline=pipeline,
        cron=cron,
        timezone=timezone,
        next=next_run(cron, timezone, now, now),
    ).one()
    return Schedule(*row)


def list_all(db: Connection, caller: Caller) -> list[Schedule]:
    rows = run(db, f"SELECT {_COLUMNS} {_VISIBLE} ORDER BY s.id", scope=caller.scope)
    return [Schedule(*row) for row in rows]


def _take(db: Connection, caller: Caller, schedule_id: int) -> SqlRow:
    sql = f"SELECT {_COLUMNS} {_VISIBLE} AND s.id = :id FOR UPDATE OF s"
    if (row := run(db, sql, id=schedule_id, scope=caller.scope).first()) is None:
        raise NotFoundError(f"There is no schedule {schedule_id}.")
    return row


def remove(db: Connection, caller: Caller, schedule_id: int) -> None:
    _take(db, caller, schedule_id)
    run(db, "DELETE FROM schedules WHERE id = :id", id=schedule_id)


def run_now(db: Connection, caller: Caller, schedule_id: int) -> Run:
    lock(db, Lock.CONTENTS)
    return _run(db, _take(db, caller, schedule_id))


_BUSY = f"SELECT FROM jobs WHERE id = last_job_id AND {jobs.ACTIVE}"


def run_one_due(db: Connection) -> bool:
    """Run one schedule whose time has come, and return whether there was one.

    The same transaction sets the next due time, so several callers cause only one run, and so do
    several missed times. A schedule whose last job is still active is left for later.
    """
    lock(db, Lock.CONTENTS)
    schedule = run(
        db,
        f"""SELECT {_COLUMNS} FROM schedules s WHERE next_run_at <= now() AND NOT EXISTS ({_BUSY})
        ORDER BY next_run_at LIMIT 1 FOR UPDATE SKIP LOCKED""",
    ).first()
    if schedule is None:
        return False
    _run(db, schedule)
    following = next_run(schedule.cron, schedule.timezone, schedule.next_run_at, _now(db))
    run(db, "UPDATE schedules SET next_run_at = :t WHERE id = :id", id=schedule.id, t=following)
    return True


def _run(db: Connection, schedule: SqlRow) -> Run:
    name, last = schedule.pipeline_name, schedule.last_job_id
    sql = f"SELECT EXISTS ({_BUSY}) FROM schedules WHERE id = :id"
    if run(db, sql, id=schedule.id).scalar_one():
        return Run(last, False, f"The earlier run, job {last}, has not finished.")
    try:
        order = jobs.Order(schedule.corpus_id, pipelines.find(db, name), name)
        job_id, started = jobs.bring_up_to_date(db, order)
    except EmoglotError as error:
        outcome = Run(last, False, str(error))
    else:
        done = run(db, "SELECT state = 'done' FROM jobs WHERE id = :id", id=job_id).scalar_one()
        if done:
            note = f"Nothing to do: job {job_id} is up to date."
        else:
            note = f"Started job {job_id}." if started else f"Going on with job {job_id}."
        outcome = Run(job_id, not done, note)
    run(
        db,
        """UPDATE schedules SET last_run_at = now(), last_job_id = :job, last_note = :note
        WHERE id = :id""",
        id=schedule.id,
        job=outcome.job_id,
        note=outcome.note,
    )
    return outcome
