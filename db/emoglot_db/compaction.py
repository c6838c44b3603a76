"""Giving a table's unused space back to the disk.

VACUUM returns only the empty pages at a table's end, and VACUUM FULL needs room for a second copy.
So the last rows are first moved into the gaps, which works on a disk that is nearly full.
"""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection, Engine

from emoglot_db.engine import Lock, disk_of, lock, outlast, run, transact

BATCH_BYTES = 4 << 20


def transact_tightly[T](engine: Engine, action: Callable[[Connection], T]) -> T:
    """Run one batch of a clean-up. On a full disk, have Postgres reuse its log before the next."""
    outcome = transact(engine, action)
    if disk_of(engine).problem():
        transact(engine, lambda db: run(db, "CHECKPOINT"))
    return outcome


def compact(engine: Engine, table: str) -> None:
    outlast(engine, partial(_vacuum, engine, table))
    sql = "SELECT pg_relation_size(:t) / 8192, pg_table_size(:t)"
    pages, size_bytes = transact(engine, lambda db: run(db, sql, t=table).one())
    step = max(1, pages * BATCH_BYTES // max(size_bytes, 1))  # long values lie in other pages
    for stop in range(pages, step, -step):
        move = partial(_move_pages, table=table, start=stop - step, stop=stop)
        if not transact_tightly(engine, move):
            break
    outlast(engine, partial(_vacuum, engine, table))


def _move_pages(db: Connection, table: str, start: int, stop: int) -> bool:
    """Write these pages' rows again, and return whether all found room in earlier pages."""
    # A deletion that ran meanwhile would miss the moved rows.
    lock(db, Lock.FILES if table == "pipeline_files" else Lock.CONTENTS)
    with db.begin_nested() as savepoint:
        fitted: bool = run(
            db,
            f"""WITH old AS (
                DELETE FROM {table} WHERE ctid >= CAST(:start AS tid) AND ctid < CAST(:stop AS tid)
                RETURNING *
            ), new AS (INSERT INTO {table} SELECT * FROM old RETURNING ctid AS place)
            SELECT coalesce(bool_and(place < CAST(:start AS tid)), true) FROM new""",
            start=f"({start},0)",
            stop=f"({stop},0)",
        ).scalar_one()
        if not fitted:
            savepoint.rollback()
    return fitted


def _vacuum(engine: Engine, table: str) -> None:
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        run(db, f"VACUUM (ANALYZE, INDEX_CLEANUP ON) {table}")
