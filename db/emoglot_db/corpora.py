"""Creating, finding, renaming and deleting corpora."""

from typing import Literal

import msgspec
from sqlalchemy import Connection

from emoglot.errors import ConflictError, NotFoundError
from emoglot.records import PREVIEW_CHARS, Corpus, StoredPost
from emoglot_db.engine import run
from emoglot_db.tokens import VISIBLE, Caller
lazy from emoglot.corpus import Summary

_LAST_JOB = "FROM jobs j WHERE j.corpus_id = c.id ORDER BY j.id DESC LIMIT 1"
_COLUMNS = f"id, name, owner, size, created_at, (SELECT id {_LAST_JOB}), (SELECT state {_LAST_JOB})"


def create(db: Connection, caller: Caller, name: str, key: str | None = None) -> Corpus:
    """Make an empty corpus, or return the one that this caller made with the same key."""
    row = run(
        db,
        f"""INSERT INTO corpora AS c (owner, name, key, summary)
        VALUES (:owner, :name, :key, :summary)
        ON CONFLICT (owner, key) DO UPDATE SET key = excluded.key RETURNING {_COLUMNS}""",
        owner=caller.owner,
        name=name,
        key=key,
        summary=msgspec.json.encode(Summary()).decode(),
    ).one()
    if row.name != name:
        raise ConflictError("This idempotency key was used for a corpus with another name.")
    return Corpus(*row)


def get(db: Connection, caller: Caller, corpus_id: int) -> Corpus:
    row = run(
        db,
        f"SELECT {_COLUMNS} FROM corpora c WHERE id = :id AND {VISIBLE}",
        id=corpus_id,
        scope=caller.scope,
    ).first()
    if row is None:
        raise NotFoundError(f"There is no corpus {corpus_id}.")
    return Corpus(*row)


def rename(db: Connection, caller: Caller, corpus_id: int, name: str) -> Corpus:
    get(db, caller, corpus_id)
    run(db, "UPDATE corpora SET name = :name WHERE id = :id", id=corpus_id, name=name)
    return get(db, caller, corpus_id)


def summary(db: Connection, corpus_id: int) -> Summary:
    stored = run(db, "SELECT summary FROM corpora WHERE id = :id", id=corpus_id).scalar_one()
    return msgspec.convert(stored, Summary)


def list_newest(db: Connection, caller: Caller, before: int | None, limit: int) -> list[Corpus]:
    rows = run(
        db,
        f"""SELECT {_COLUMNS} FROM corpora c WHERE {VISIBLE} AND id < coalesce(:before, id + 1)
        ORDER BY c.id DESC LIMIT :limit""",
        scope=caller.scope,
        before=before,
        limit=limit,
    )
    return [Corpus(*row) for row in rows]


def first_posts(db: Connection, caller: Caller, corpus_id: int, limit: int) -> list[StoredPost]:
    rows = run(
        db,
        """SELECT left(p.id, :chars), left(text, :chars), created_at, left(author, :chars)
        FROM posts p JOIN texts x ON x.id = text_id
        WHERE corpus_id = :id AND position < :stop ORDER BY position""",
        id=corpus_id,
        stop=min(limit, get(db, caller, corpus_id).posts),
        chars=PREVIEW_CHARS,
    )
    return [StoredPost(*row) for row in rows]


def delete(db: Connection, caller: Caller, corpus_id: int) -> None:
    """Hide a corpus and delete its jobs and schedules. `reclaim.purge` removes its posts."""
    get(db, caller, corpus_id)
    run(db, "DELETE FROM schedules WHERE corpus_id = :id", id=corpus_id)
    run(db, "UPDATE corpora SET deleted = true, key = NULL WHERE id = :id", id=corpus_id)
    run(db, "DELETE FROM jobs WHERE corpus_id = :id", id=corpus_id)


def span(
    db: Connection,
    corpus_id: int,
    start: int,
    stop: int,
    max_chars: int,
    column: Literal["chars", "all_chars"] = "chars",
) -> int:
    """Return where the posts from `start` reach `max_chars`. At least one post is taken."""
    fitting: int = run(
        db,
        f"""SELECT count(*) FROM (
            SELECT sum({column}) OVER (ORDER BY position) AS total FROM posts
            WHERE corpus_id = :corpus AND position >= :start AND position < :stop
        ) running WHERE total <= :max_chars""",
        corpus=corpus_id,
        start=start,
        stop=stop,
        max_chars=max_chars,
    ).scalar_one()
    return start + max(1, fitting)
