"""Jobs as users see them. All figures are in the job's row, so a huge job is as quick to show."""

from sqlalchemy import Connection

from emoglot.pipeline.definition import STAGES
from emoglot.posts import STATUSES
from emoglot.records import ACTIVE_STATES, Job, State
from emoglot_db import heartbeats, jobs
from emoglot_db.engine import SqlRow, disk_of, run
from emoglot_db.tokens import VISIBLE, Caller

QUEUED = "the workers are starting, or busy"


def show(db: Connection, caller: Caller, job_id: int) -> Job:
    return _describe(db, [jobs.get(db, caller, job_id)])[0]


def list_newest(
    db: Connection,
    caller: Caller,
    before: int | None,
    limit: int,
    state: State | None = None,
    corpus_id: int | None = None,
) -> list[Job]:
    rows = run(
        db,
        f"""SELECT j.* FROM jobs j JOIN corpora c ON c.id = j.corpus_id
        WHERE {VISIBLE} AND j.id < coalesce(:before, j.id + 1) AND state = coalesce(:state, state)
        AND corpus_id = coalesce(:corpus, corpus_id) ORDER BY j.id DESC LIMIT :limit""",
        scope=caller.scope,
        before=before,
        state=state,
        corpus=corpus_id,
        limit=limit,
    )
    return _describe(db, list(rows))


def totals(db: Connection) -> dict[str, dict[str, int]]:
    """Counts over everyone's jobs: jobs by state, posts by status, and shards by stage."""
    queries = {
        "jobs": "SELECT state, count(*) FROM jobs GROUP BY 1",
        "posts": """SELECT e.key, sum(CAST(value AS int8))
            FROM jobs, jsonb_each_text(statuses) e GROUP BY 1""",
        "shards": f"""SELECT stage, count(*) FROM shards JOIN jobs j ON j.id = job_id
            WHERE {jobs.ACTIVE} GROUP BY 1""",
    }
    return {name: {key: int(n) for key, n in run(db, sql)} for name, sql in queries.items()}


def _service_problem(db: Connection) -> str | None:
    if problem := disk_of(db).problem():
        return problem
    alive = heartbeats.alive(db)
    reasons = [f"no {stage} worker is running" for stage in STAGES if stage not in alive]
    if "dispatcher" not in alive:
        reasons.insert(0, "no dispatcher is running")
    reasons += [role.problem for role in alive.values() if role.problem]
    return "; ".join(reasons) or None


def _describe(db: Connection, rows: list[SqlRow]) -> list[Job]:
    problem = _service_problem(db)
    now = run(db, "SELECT now()").scalar_one()
    described = []
    for row in rows:
        finished = row.passed.get("classify", 0)
        active = row.state in ACTIVE_STATES
        waiting = problem if active else None
        if active and row.attended_until and row.attended_until < now:
            waiting = "its `emoglot label` has stopped; run that again, or retry the job"
        rate = None if waiting else row.posts_per_second
        if waiting is None and row.state == "queued":
            waiting = QUEUED
        described.append(
            Job(
                id=row.id,
                corpus_id=row.corpus_id,
                pipeline=row.pipeline_name,
                language=row.language,
                state=row.state,
                posts=row.size,
                finished=finished,
                stages={stage: row.passed.get(stage, 0) for stage in STAGES},
                statuses={status: row.statuses.get(status, 0) for status in STATUSES},
                posts_per_second=rate and round(rate, 2),
                seconds_left=round((row.size - finished) / rate, 1) if active and rate else None,
                waiting=waiting,
                error=row.error,
                created_at=row.created_at,
                started_at=row.started_at,
                finished_at=row.finished_at,
            )
        )
    return described
