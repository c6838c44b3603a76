"""Which workers and dispatchers are alive, and which workers are unwell."""

from dataclasses import dataclass

from sqlalchemy import Connection

from emoglot.pipeline.definition import STAGES
from emoglot_db.engine import SqlRow, run

ROLES = (*STAGES, "dispatcher", "beat", "courier")
INTERVAL_SECONDS = 4
RECENT = "heartbeats.seen_at > now() - interval '15 seconds'"
_ALIVE = f"""{RECENT} AND heartbeats.seen_at > pg_postmaster_start_time()
    AND coalesce(split_part(name, '@', 2) = :host, true)"""


@dataclass(frozen=True)
class Role:
    slots: int
    problem: str | None


def beat(db: Connection, name: str, role: str, slots: int, problem: str | None = None) -> None:
    run(
        db,
        """INSERT INTO heartbeats VALUES (:name, :role, :slots, :problem) ON CONFLICT (name)
        DO UPDATE SET slots = excluded.slots, problem = excluded.problem, seen_at = now()""",
        name=name,
        role=role,
        slots=slots,
        problem=problem,
    )


def leave(db: Connection, name: str) -> None:
    sql = "DELETE FROM heartbeats WHERE name = :name OR seen_at < now() - interval '1 day'"
    run(db, sql, name=name)


def alive(db: Connection, host: str | None = None) -> dict[str, Role]:
    """Return those of the `ROLES` that have a live process."""
    sql = f"SELECT role, sum(slots), max(problem) FROM heartbeats WHERE {_ALIVE} GROUP BY role"
    return {role: Role(slots, problem) for role, slots, problem in run(db, sql, host=host)}


def unwell(db: Connection, host: str | None = None) -> list[SqlRow]:
    """Return the `name`, `role` and latest `cause` of each live worker that was lately unwell."""
    sql = f"""SELECT DISTINCT ON (name) name, role, cause
        FROM heartbeats JOIN faults f ON worker = name
        WHERE {_ALIVE} AND unwell AND f.seen_at > now() - interval '5 minutes'
        ORDER BY name, f.seen_at DESC"""
    return list(run(db, sql, host=host))
