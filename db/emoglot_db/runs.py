"""A schedule's runs. Each goes from `reading` through `labelling` and `writing` to its end.

A courier does the first and the last, which only a schedule with folders has.
"""

from datetime import datetime

from sqlalchemy import Connection

from emoglot.errors import EmoglotError
from emoglot.records import Run
from emoglot_db import heartbeats, jobs, pipelines
from emoglot_db.engine import SqlRow, run
from emoglot_db.tokens import OPERATOR
lazy from emoglot.corpus.summary import counted

KEPT_RUNS = 100
COURIER_STATES = ("reading", "writing")


def start(db: Connection, schedule: SqlRow) -> None:
    """The caller holds `Lock.CONTENTS` and the schedule's row."""
    run(
        db,
        """DELETE FROM runs WHERE id = ANY(ARRAY(
            SELECT id FROM runs WHERE schedule_id = :id ORDER BY id DESC OFFSET :kept - 1
        ))""",
        id=schedule.id,
        kept=KEPT_RUNS,
    )
    run_id = run(
        db,
        """INSERT INTO runs (schedule_id, state, note)
        VALUES (:id, 'reading', 'Looking for new files.') RETURNING id""",
        id=schedule.id,
    ).scalar_one()
    if not schedule.watch:
        label(db, run_id, schedule)


def label(db: Connection, run_id: int, schedule: SqlRow) -> None:
    """Give the run its job. The caller holds `Lock.CONTENTS` and the schedule's row."""
    sql = "SELECT size FROM corpora WHERE id = :id"
    if schedule.watch and not run(db, sql, id=schedule.corpus_id).scalar():
        return finish(db, run_id, "The corpus has no posts yet.")
    name = schedule.pipeline_name
    try:
        order = jobs.Order(schedule.corpus_id, pipelines.find(db, name, OPERATOR), name)
        job_id, is_new = jobs.bring_up_to_date(db, order)
    except EmoglotError as error:
        return finish(db, run_id, str(error), failed=True)
    run(db, "UPDATE schedules SET last_job_id = :job WHERE id = :id", id=schedule.id, job=job_id)
    run(
        db,
        "UPDATE runs SET state = 'labelling', job_id = :job, note = :note WHERE id = :id",
        id=run_id,
        job=job_id,
        note=f"Started job {job_id}." if is_new else f"Going on with job {job_id}.",
    )
    return follow_jobs(db)


def follow_jobs(db: Connection) -> None:
    """Move on each run whose job has ended."""
    ended = run(
        db,
        """SELECT r.id, job_id, j.state, error, size, statuses, j.finished_at, delivery,
            j.finished_at < r.started_at AS was_done
        FROM runs r JOIN schedules s ON s.id = schedule_id LEFT JOIN jobs j ON j.id = job_id
        WHERE r.state = 'labelling' AND (job_id IS NULL OR j.finished_at IS NOT NULL)
        FOR NO KEY UPDATE OF r SKIP LOCKED""",
    )
    for row in ended.all():
        if row.state == "done" and row.delivery:
            sql = "UPDATE runs SET state = 'writing', attempts = 0, note = :note WHERE id = :id"
            run(db, sql, id=row.id, note=_outcome(row))
        else:
            finish(db, row.id, _outcome(row), failed=row.state != "done", at=row.finished_at)


def _outcome(job: SqlRow) -> str:
    match job.state:
        case None:
            return "Its job was deleted."
        case "cancelled":
            return f"Job {job.job_id} was cancelled."
        case "failed":
            return f"Job {job.job_id} failed. {job.error}"
    if job.was_done:
        return f"Nothing to {'label' if job.delivery else 'do'}: job {job.job_id} is up to date."
    failed = f", of which {n:,} failed" if (n := job.statuses.get("failed")) else ""
    return f"Job {job.job_id} has the results of {counted(job.size, 'post')}{failed}."


def finish(
    db: Connection, run_id: int, note: str, *, failed: bool = False, at: datetime | None = None
) -> None:
    """End a run. One that had a problem with a file has failed, however the rest went."""
    run(
        db,
        """UPDATE runs SET finished_at = greatest(started_at, coalesce(:at, now())),
            state = CASE WHEN :failed OR problems <> '{}' THEN 'failed' ELSE 'done' END,
            note = CASE WHEN problems <> '{}' THEN :lacking ELSE '' END || :note
        WHERE id = :id AND finished_at IS NULL""",
        id=run_id,
        at=at,
        failed=failed,
        note=note,
        lacking="Not every file could be taken in. ",
    )


def list_newest(db: Connection, schedule_id: int, limit: int) -> list[Run]:
    sql = "SELECT * FROM runs WHERE schedule_id = :id ORDER BY id DESC LIMIT :limit"
    return _describe(db, list(run(db, sql, id=schedule_id, limit=limit)))


def latest(db: Connection, schedule_ids: list[int]) -> dict[int, Run]:
    """Return the last run of each schedule that has had one."""
    sql = """SELECT r.* FROM unnest(CAST(:ids AS int8[])) wanted,
        LATERAL (SELECT * FROM runs WHERE schedule_id = wanted ORDER BY id DESC LIMIT 1) r"""
    rows = list(run(db, sql, ids=schedule_ids))
    return dict(zip((row.schedule_id for row in rows), _describe(db, rows), strict=True))


def _describe(db: Connection, rows: list[SqlRow]) -> list[Run]:
    no_courier = None if "courier" in heartbeats.alive(db) else "no courier is running"
    return [
        Run(
            job_id=row.job_id,
            started=row.finished_at is None,
            note=row.note,
            id=row.id,
            state=row.state,
            posts_added=row.posts_added,
            notes=row.notes,
            problems=row.problems,
            delivered=row.delivered,
            waiting=no_courier if row.state in COURIER_STATES else None,
            started_at=row.started_at,
            finished_at=row.finished_at,
        )
        for row in rows
    ]
