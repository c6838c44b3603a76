"""Which workers and dispatchers are alive."""

from dataclasses import dataclass

from sqlalchemy import Connection

from emoglot_db.engine import run

INTERVAL_SECONDS = 4
_ALIVE = "seen_at > greatest(now() - interval '15 seconds', pg_postmaster_start_time())"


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
    """Return the roles that have a live process: the stages, "dispatcher" and "beat"."""
    rows = run(
        db,
        f"""SELECT role, sum(slots), max(problem) FROM heartbeats
        WHERE {_ALIVE} AND coalesce(split_part(name, '@', 2) = :host, true) GROUP BY role""",
        host=host,
    )
    return {role: Role(slots, problem) for role, slots, problem in rows}
