"""Keeping `reclaim` away from a corpus while a command labels it or a download reads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from sqlalchemy import Connection, Engine

from emoglot_db.engine import attempt, run
from emoglot_db.repetition import repeating

HOLD_SECONDS = 30


def held(corpus_id: str) -> str:
    """SQL that is true while the corpus with this id is held."""
    return f"EXISTS (SELECT FROM holds h WHERE h.corpus_id = {corpus_id} AND until > now())"


@contextmanager
def holding(engine: Engine, corpus_id: int) -> Iterator[None]:
    """Hold the corpus and its jobs. The hold of a process that is killed soon runs out."""
    token = uuid4()

    def hold(db: Connection) -> None:
        run(
            db,
            """INSERT INTO holds VALUES (:token, :id, now() + make_interval(secs => :seconds))
            ON CONFLICT (token) DO UPDATE SET until = excluded.until""",
            token=token,
            id=corpus_id,
            seconds=HOLD_SECONDS,
        )

    # Reading must still work if the hold cannot be written, as on a full disk.
    attempt(engine, hold)
    try:
        with repeating(HOLD_SECONDS / 6, lambda: attempt(engine, hold)):
            yield
    finally:
        sql = "DELETE FROM holds WHERE token = :token OR until < now()"
        attempt(engine, lambda db: run(db, sql, token=token))
