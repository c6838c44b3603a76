"""The courier's side of a run. An errand is a run's `reading` or its `writing`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Engine

from emoglot.corpus.summary import shortened
from emoglot.errors import NotFoundError
from emoglot.posts import BATCH_CHARS
from emoglot.records import Delivery, RunState, Watch
from emoglot_db import corpora, runs
from emoglot_db.engine import Lock, fetch, lock, run
from emoglot_db.outputs import SLICE, TEXT

MAX_ATTEMPTS = 3
MAX_LINES = 100
PAGE_POSTS = 10_000
_DUE = f"state IN {runs.COURIER_STATES} AND due_at <= now()"


@dataclass(frozen=True)
class Errand:
    run_id: int
    state: RunState
    note: str
    has_waited: bool  # for files that were still being written
    job_id: int | None
    schedule_id: int
    corpus_id: int
    owner: str
    watch: Watch | None
    delivery: Delivery | None


@contextmanager
def claimed(engine: Engine) -> Iterator[Errand | None]:
    """Yield the errand that has waited longest, if there is one, and keep other couriers from it.

    The lock ends with this session, so a dead courier's errand is free at once. Every step of
    an errand is safe to repeat.
    """
    with engine.connect() as db:
        with db.begin():
            run_id = run(
                db,
                f"""WITH due AS MATERIALIZED (SELECT id FROM runs WHERE {_DUE} ORDER BY due_at)
                SELECT id FROM due WHERE pg_try_advisory_lock(:kind, CAST(id AS int)) LIMIT 1""",
                kind=int(Lock.RUN),
            ).scalar()
        if run_id is None:
            yield None
            return
        try:
            with db.begin():
                errand = _begin(db, run_id)
            yield errand
        finally:
            db.invalidate()


def _begin(db: Connection, run_id: int) -> Errand | None:
    row = run(
        db,
        f"""UPDATE runs r SET attempts = attempts + 1
        FROM schedules s JOIN corpora c ON c.id = corpus_id
        WHERE r.id = :id AND s.id = schedule_id AND {_DUE}
        RETURNING r.*, corpus_id, owner, watch, delivery""",
        id=run_id,
    ).first()
    if row is None:
        return None
    if row.attempts > MAX_ATTEMPTS:
        note = f"The courier stopped {MAX_ATTEMPTS} times while {row.state}. {row.note}"
        runs.finish(db, run_id, note, failed=True)
        return None
    return Errand(
        *(run_id, row.state, row.note, row.due_at > row.started_at, row.job_id),
        *(row.schedule_id, row.corpus_id, row.owner),
        watch=row.watch and Watch(**row.watch),
        delivery=row.delivery and Delivery(**row.delivery),
    )


def show(db: Connection, errand: Errand, note: str) -> bool:
    """Say what the courier is doing. Return False if the run has been removed or has moved on."""
    sql = "UPDATE runs SET note = :note WHERE id = :id AND state = :state"
    return bool(run(db, sql, id=errand.run_id, state=errand.state, note=note).rowcount)


def put_off(db: Connection, errand: Errand, seconds: float) -> None:
    sql = "UPDATE runs SET due_at = now() + make_interval(secs => :s), attempts = 0 WHERE id = :id"
    run(db, sql, id=errand.run_id, s=seconds)


def count_posts(db: Connection, errand: Errand, posts: int) -> None:
    sql = "UPDATE runs SET posts_added = posts_added + :posts WHERE id = :id"
    run(db, sql, id=errand.run_id, posts=posts)


def end_reading(
    db: Connection, errand: Errand, notes: Sequence[str], problems: Sequence[str]
) -> None:
    """Record what became of the files, and start the run's job."""
    lock(db, Lock.CONTENTS)
    sql = "SELECT * FROM schedules WHERE id = :id FOR UPDATE"
    schedule = run(db, sql, id=errand.schedule_id).first()
    recorded = run(
        db,
        "UPDATE runs SET notes = :notes, problems = :problems WHERE id = :id AND state = 'reading'",
        id=errand.run_id,
        notes=shortened(notes, MAX_LINES),
        problems=shortened(problems, MAX_LINES),
    )
    if schedule and recorded.rowcount:
        runs.label(db, errand.run_id, schedule)


def end_writing(db: Connection, errand: Errand, names: list[str], notes: list[str]) -> None:
    run(
        db,
        """UPDATE runs SET delivered = :names, notes = notes || CAST(:notes AS text[])
        WHERE id = :id AND state = 'writing'""",
        id=errand.run_id,
        names=names,
        notes=notes,
    )
    runs.finish(db, errand.run_id, errand.note)


def taken_files(db: Connection, corpus_id: int) -> set[str]:
    """Return the signatures of the files whose posts are all in the corpus."""
    sql = "SELECT signature FROM watched_files WHERE corpus_id = :id"
    return set(run(db, sql, id=corpus_id).scalars())


def remember_file(db: Connection, corpus_id: int, signature: str) -> None:
    sql = "INSERT INTO watched_files VALUES (:id, :signature) ON CONFLICT DO NOTHING"
    run(db, sql, id=corpus_id, signature=signature)


def stored_posts(db: Connection, corpus_id: int, start: int, stop: int) -> list[tuple[Any, ...]]:
    """Return the id, text, time and author of the posts from `start` on: a page of them."""
    stop = corpora.span(db, corpus_id, start, min(stop, start + PAGE_POSTS), BATCH_CHARS)
    sql = f"""SELECT p.id, x.text, p.created_at, p.author FROM posts p JOIN {TEXT} x ON true
        WHERE {SLICE} ORDER BY p.position"""
    if len(rows := fetch(db, sql, corpus_id=corpus_id, start=start, stop=stop)) < stop - start:
        raise NotFoundError(f"There is no corpus {corpus_id}.")
    return rows
