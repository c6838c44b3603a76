"""Stored samples: those drawn to be coded on the page, and sheets that were filled elsewhere.

A sample belongs to its corpus, so people's work outlasts the job that it was drawn from.
"""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection

from emoglot.errors import ConflictError, NotFoundError
from emoglot.records import StoredSample
from emoglot.statistics.findings import Sample
from emoglot_db import jobs
from emoglot_db.engine import SqlRow, run
from emoglot_db.tokens import VISIBLE, Caller

_SHOWN = """s.id, s.corpus_id, s.job_id, s.name, s.size AS posts, s.sheet IS NOT NULL AS uploaded,
    s.created_at, ARRAY(
        SELECT json_build_object(
            'id', id, 'sample_id', sample_id, 'name', name, 'invited', key_sha256 IS NOT NULL,
            'labelled', (SELECT count(*) FROM codings WHERE coder_id = coders.id)
        ) FROM coders WHERE sample_id = s.id ORDER BY id
    ) AS coders"""
_VISIBLE = f"FROM samples s JOIN corpora c ON c.id = s.corpus_id WHERE {VISIBLE}"


def add_drawn(
    db: Connection, caller: Caller, job_id: int, name: str, drawn: Sample
) -> StoredSample:
    columns: dict[str, list[str]] = {emotion: [] for emotion in drawn.emotions} | drawn.further
    content = {"drawn": drawn, "columns": columns}
    encoded = {column: msgspec.json.encode(own).decode() for column, own in content.items()}
    return _add(db, caller, job_id, name, len(drawn.posts), **encoded)


def add_sheet(
    db: Connection, caller: Caller, job_id: int, name: str, labelled: int, sheet: bytes
) -> StoredSample:
    # Stored twice, one person's work would count as two coders who always agree.
    sql = "SELECT name FROM samples WHERE corpus_id = :corpus AND sheet = :sheet"
    corpus_id = jobs.get(db, caller, job_id).corpus_id
    if twin := run(db, sql, corpus=corpus_id, sheet=sheet).scalar():
        raise ConflictError(f"{name} is stored already, as {twin}.")
    return _add(db, caller, job_id, name, labelled, sheet=sheet)


def _add(
    db: Connection, caller: Caller, job_id: int, name: str, size: int, **content: str | bytes
) -> StoredSample:
    sample_id = run(
        db,
        """INSERT INTO samples (corpus_id, job_id, name, size, drawn, columns, sheet)
        VALUES (:corpus, :job, :name, :size, :drawn, :columns, :sheet)
        ON CONFLICT DO NOTHING RETURNING id""",
        corpus=jobs.get(db, caller, job_id).corpus_id,
        job=job_id,
        name=name,
        size=size,
        **dict.fromkeys(("drawn", "columns", "sheet")) | content,
    ).scalar()
    if sample_id is None:
        raise ConflictError(
            f"The corpus has a sample named {name}. Delete that if this one replaces it, or else "
            "give this one another name."
        )
    return show(db, caller, sample_id)


def _find(db: Connection, caller: Caller, sample_id: int, columns: str) -> SqlRow:
    sql = f"SELECT {columns} {_VISIBLE} AND s.id = :id"
    if (row := run(db, sql, id=sample_id, scope=caller.scope).first()) is None:
        raise NotFoundError(f"There is no sample {sample_id}.")
    return row


def show(db: Connection, caller: Caller, sample_id: int) -> StoredSample:
    return msgspec.convert(_find(db, caller, sample_id, _SHOWN)._asdict(), StoredSample)


def list_all(db: Connection, caller: Caller, corpus_id: int) -> Sequence[StoredSample]:
    sql = f"SELECT {_SHOWN} {_VISIBLE} AND c.id = :id ORDER BY s.id DESC"
    rows = run(db, sql, id=corpus_id, scope=caller.scope)
    return msgspec.convert([row._asdict() for row in rows], list[StoredSample])


def content(db: Connection, caller: Caller, sample_id: int) -> Sample | bytes:
    """Return the posts as they were drawn, or the file that was uploaded."""
    drawn, sheet = _find(db, caller, sample_id, "CAST(drawn AS text), sheet")
    return bytes(sheet) if drawn is None else msgspec.json.decode(drawn, type=Sample)


def delete(db: Connection, caller: Caller, sample_id: int) -> None:
    show(db, caller, sample_id)
    run(db, "DELETE FROM samples WHERE id = :id", id=sample_id)
