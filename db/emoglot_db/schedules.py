"""Schedules: keeping a corpus labelled with whatever a pipeline's name points at."""

from dataclasses import replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection

from emoglot import owner_folders
from emoglot.errors import ConflictError, InputError, NotFoundError
from emoglot.records import Delivery, Run, Schedule, Watch
from emoglot_db import corpora, pipelines, runs
from emoglot_db.cron import in_words, next_run
from emoglot_db.engine import Lock, SqlRow, lock, run
from emoglot_db.tokens import OPERATOR, VISIBLE, Caller

_VISIBLE = f"FROM schedules s JOIN corpora c ON c.id = corpus_id WHERE {VISIBLE}"
_HEALTH = """CASE WHEN (
        SELECT state FROM runs WHERE schedule_id = s.id AND finished_at IS NOT NULL
        ORDER BY id DESC LIMIT 1
    ) = 'failed' THEN 'failed'
    WHEN next_run_at < now() - interval '10 minutes' THEN 'late' ELSE 'ok' END"""


def _now(db: Connection) -> datetime:
    now: datetime = run(db, "SELECT now()").scalar_one()
    return now


def add(
    db: Connection,
    caller: Caller,
    corpus_id: int,
    pipeline: str,
    cron: str,
    timezone: str,
    watch: Watch | None = None,
    delivery: Delivery | None = None,
) -> Schedule:
    """Add a schedule, or return the one that already says the same."""
    owner = corpora.get(db, caller, corpus_id).owner
    pipelines.find(db, pipeline, caller)
    _check_folders(db, owner, watch, delivery)
    now = _now(db)
    schedule_id = run(
        db,
        """INSERT INTO schedules
            (corpus_id, pipeline_name, cron, timezone, next_run_at, watch, delivery)
        VALUES (:corpus, :pipeline, :cron, :timezone, :next, :watch, :delivery)
        ON CONFLICT (corpus_id, pipeline_name, cron, timezone) DO UPDATE SET cron = excluded.cron
        RETURNING id""",
        corpus=corpus_id,
        pipeline=pipeline,
        cron=cron,
        timezone=timezone,
        next=next_run(cron, timezone, now, now),
        watch=watch and msgspec.json.encode(watch).decode(),
        delivery=delivery and msgspec.json.encode(delivery).decode(),
    ).scalar_one()
    added = get(db, caller, schedule_id)
    if (added.watch, added.delivery) != (watch, delivery):
        raise ConflictError(
            f"Schedule {added.id} already runs this pipeline on this corpus at these times, with "
            "other folders or options. Remove it first, or choose another time."
        )
    return added


def _check_folders(
    db: Connection, owner: str, watch: Watch | None, delivery: Delivery | None
) -> None:
    folders = [use.folder for use in (watch, delivery) if use]
    if folders and owner == OPERATOR.owner:
        raise ConflictError("This corpus belongs to `emoglot label`, and has no folders.")
    others = list_all(db, Caller(owner))
    watched = {use.folder for use in (watch, *(s.watch for s in others)) if use}
    written = {use.folder for use in (delivery, *(s.delivery for s in others)) if use}
    for folder in folders:
        owner_folders.require(owner, folder)
        if folder in watched & written:
            raise InputError(
                f"The folder {folder!r} cannot be both watched and delivered to, or exports "
                "would be taken in as new posts. Choose another."
            )


def _describe(db: Connection, rows: list[SqlRow]) -> list[Schedule]:
    latest = runs.latest(db, [row.id for row in rows])
    described = []
    for row in rows:
        last = latest.get(row.id)
        described.append(
            Schedule(
                id=row.id,
                corpus_id=row.corpus_id,
                pipeline=row.pipeline_name,
                cron=row.cron,
                timezone=row.timezone,
                next_run_at=row.next_run_at,
                last_run_at=last.started_at if last else None,
                last_job_id=row.last_job_id,
                last_note=last.note if last else None,
                when=in_words(row.cron, row.timezone),
                watch=row.watch and Watch(**row.watch),
                delivery=row.delivery and Delivery(**row.delivery),
                health=row.health,
                last_run=last,
            )
        )
    return described


def list_all(db: Connection, caller: Caller) -> list[Schedule]:
    sql = f"SELECT s.*, {_HEALTH} AS health {_VISIBLE} ORDER BY s.id"
    return _describe(db, list(run(db, sql, scope=caller.scope)))


def _find(db: Connection, caller: Caller, schedule_id: int, *, locked: bool = False) -> SqlRow:
    sql = f"""SELECT s.*, {_HEALTH} AS health {_VISIBLE} AND s.id = :id
        {"FOR UPDATE OF s" if locked else ""}"""
    if (row := run(db, sql, id=schedule_id, scope=caller.scope).first()) is None:
        raise NotFoundError(f"There is no schedule {schedule_id}.")
    return row


def get(db: Connection, caller: Caller, schedule_id: int) -> Schedule:
    return _describe(db, [_find(db, caller, schedule_id)])[0]


def history(db: Connection, caller: Caller, schedule_id: int, limit: int) -> list[Run]:
    return runs.list_newest(db, _find(db, caller, schedule_id).id, limit)


def remove(db: Connection, caller: Caller, schedule_id: int) -> None:
    _find(db, caller, schedule_id, locked=True)
    run(db, "DELETE FROM schedules WHERE id = :id", id=schedule_id)


def run_now(db: Connection, caller: Caller, schedule_id: int) -> Run:
    """Start a run, or return the one that is under way."""
    lock(db, Lock.CONTENTS)
    schedule = _find(db, caller, schedule_id, locked=True)
    runs.follow_jobs(db)
    if (last := runs.latest(db, [schedule_id]).get(schedule_id)) and last.active:
        return replace(last, started=False, note=f"The earlier run has not finished. {last.note}")
    runs.start(db, schedule)
    return runs.latest(db, [schedule_id])[schedule_id]


def run_one_due(db: Connection) -> bool:
    """Run one schedule whose time has come, and return whether there was one.

    The same transaction sets the next due time, so several callers cause only one run, and so do
    several missed times. A schedule whose last run is still under way is left for later.
    """
    lock(db, Lock.CONTENTS)
    runs.follow_jobs(db)
    schedule = run(
        db,
        """SELECT * FROM schedules s WHERE next_run_at <= now()
        AND NOT EXISTS (SELECT FROM runs WHERE schedule_id = s.id AND finished_at IS NULL)
        ORDER BY next_run_at LIMIT 1 FOR UPDATE SKIP LOCKED""",
    ).first()
    if schedule is None:
        return False
    runs.start(db, schedule)
    following = next_run(schedule.cron, schedule.timezone, schedule.next_run_at, _now(db))
    run(db, "UPDATE schedules SET next_run_at = :t WHERE id = :id", id=schedule.id, t=following)
    return True
