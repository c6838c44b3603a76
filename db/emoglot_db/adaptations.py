"""Adapting a pipeline for one owner.

The labelled posts become a corpus, and an ordinary job embeds them. When that job is done, the
dispatcher sends one task that fits the labels and stores the pipeline as OWNER/NAME. The corpus is
deleted at the end, whatever the outcome.
"""

import io
from contextlib import suppress
from dataclasses import dataclass

import msgspec
import numpy as np
from sqlalchemy import Connection, Engine

from emoglot import stages
from emoglot.adapting.labels import Labels, usable
from emoglot.corpus import Reader, ReadOptions
from emoglot.corpus.inputs import Input
from emoglot.datasets.labelled import Dataset
from emoglot.errors import ConflictError, NotFoundError
from emoglot.pipeline.definition import Pipeline
from emoglot.pipeline.items import Embedding
from emoglot.posts import Post, Status
from emoglot.records import Adaptation, AdaptedLabel
from emoglot_db import corpora, ingest, jobs, outputs, pipelines
from emoglot_db.engine import SqlRow, fetch, run
from emoglot_db.tokens import OPERATOR, Caller

LEASE_SECONDS = 30
MAX_ATTEMPTS = 3
_VISIBLE = "owner = coalesce(:scope, owner)"
_LEASE = f"due_at = now() + interval '{LEASE_SECONDS} seconds'"
_SHOWN = """id, name, owner || '/' || name AS pipeline, base, posts, model_labelled, state, job_id,
    error, labels, left_out, created_at"""


class _Marks(msgspec.Struct):
    labels: tuple[str, ...]
    levels: bytes  # int8, (posts, labels)


@dataclass(frozen=True)
class Work:
    """All that a worker needs for the fit."""

    name: str
    pipeline_id: int
    labels: Labels
    embedded: list[Embedding | Status]


def start(
    engine: Engine,
    caller: Caller,
    name: str,
    dataset: Dataset,
    *,
    base: str = "default",
    model_labelled: bool = False,
    language: str | None = None,
    key: str | None = None,
) -> Adaptation:
    """Begin to adapt `base` to what `read_labels` read, or return the adaptation with this key."""
    pipelines.check_name(name)
    with engine.begin() as db:
        if earlier := _earlier(db, caller, name, key):
            return earlier
        base_id = pipelines.find(db, base, caller)
        facts = run(db, "SELECT facts FROM pipelines WHERE id = :id", id=base_id).scalar_one()
        dataset = usable(dataset, pipelines.definition(db, base_id), facts["thresholds"])
        corpus_id = corpora.create(db, caller, f"Labelled posts for {name}").id
    try:
        _store_posts(engine, corpus_id, dataset.posts)
        with engine.begin() as db:
            # Submitting takes a lock, so two requests for one name come here in turn.
            job_id = jobs.submit(db, jobs.Order(corpus_id, base_id, base, language))
            if earlier := _earlier(db, caller, name, key):
                corpora.delete(db, caller, corpus_id)
                return earlier
            row = run(
                db,
                f"""INSERT INTO adaptations (owner, name, key, base, corpus_id, job_id, posts,
                    model_labelled, marks, left_out)
                VALUES (:owner, :name, :key, :base, :corpus_id, :job_id, :posts,
                    :model_labelled, :marks, :left_out) RETURNING {_SHOWN}""",
                owner=caller.owner,
                name=name,
                key=key,
                base=base,
                corpus_id=corpus_id,
                job_id=job_id,
                posts=len(dataset.posts),
                model_labelled=model_labelled,
                marks=msgspec.msgpack.encode(_Marks(dataset.labels, dataset.levels.tobytes())),
                left_out=msgspec.json.encode(dataset.left_out).decode(),
            ).one()
            return _record(row)
    except Exception:
        with engine.begin() as db:
            _discard_posts(db, corpus_id)
        raise


def _earlier(db: Connection, caller: Caller, name: str, key: str | None) -> Adaptation | None:
    """Return what this key began. Otherwise make sure that the name is free."""
    own = "FROM adaptations WHERE owner = :owner AND name = :name"
    values = {"owner": caller.owner, "name": name, "key": key}
    if row := run(db, f"SELECT {_SHOWN} {own} AND key = :key", **values).first():
        return _record(row)
    run(db, f"DELETE {own} AND state = 'failed'", **values)
    if run(db, f"SELECT 1 {own}", **values).first():
        raise ConflictError(f"You have a pipeline named {name}. Delete it, or choose another name.")
    return None


def _store_posts(engine: Engine, corpus_id: int, posts: list[Post]) -> None:
    lines = msgspec.json.Encoder().encode_lines({"text": p.text, "lang": p.language} for p in posts)
    file = Input("labelled.jsonl", lambda: io.BytesIO(lines))
    options = ReadOptions(text_column="text", language_column="lang")
    with ingest.appending(engine, corpus_id) as corpus, Reader([file], options) as reader:
        corpus.append(reader)


def _discard_posts(db: Connection, corpus_id: int) -> None:
    with suppress(NotFoundError):
        corpora.delete(db, OPERATOR, corpus_id)


def _record(row: SqlRow) -> Adaptation:
    return msgspec.convert(row._asdict(), Adaptation)


def show(db: Connection, caller: Caller, adaptation_id: int) -> Adaptation:
    sql = f"SELECT {_SHOWN} FROM adaptations WHERE id = :id AND {_VISIBLE}"
    if (row := run(db, sql, id=adaptation_id, scope=caller.scope).first()) is None:
        raise NotFoundError(f"There is no adaptation {adaptation_id}.")
    return _record(row)


def list_newest(db: Connection, caller: Caller, before: int | None, limit: int) -> list[Adaptation]:
    sql = f"""SELECT {_SHOWN} FROM adaptations WHERE {_VISIBLE} AND id < coalesce(:before, id + 1)
        ORDER BY id DESC LIMIT :limit"""
    return list(map(_record, run(db, sql, scope=caller.scope, before=before, limit=limit)))


def delete(db: Connection, caller: Caller, adaptation_id: int) -> None:
    """Stop it, or forget its pipeline. Jobs that used the pipeline stay."""
    show(db, caller, adaptation_id)
    fail(db, adaptation_id, "It was deleted.")
    if (ended := show(db, caller, adaptation_id)).state == "done":
        pipelines.remove_name(db, ended.pipeline)
    run(db, "DELETE FROM adaptations WHERE id = :id", id=adaptation_id)


def take_due(db: Connection) -> list[int]:
    """Return those that a worker should now be sent, and fail those that cannot go on."""
    rows = run(
        db,
        f"""SELECT a.id, attempts, j.state, j.error FROM adaptations a
        LEFT JOIN jobs j ON j.id = a.job_id
        WHERE a.state = 'running' AND due_at <= now() AND NOT coalesce(j.{jobs.ACTIVE}, false)
        FOR UPDATE OF a SKIP LOCKED""",
    )
    due = []
    for adaptation_id, attempts, job_state, job_error in rows.all():
        if job_state != "done":
            fail(db, adaptation_id, job_error or "The job on its posts was cancelled or deleted.")
        elif attempts >= MAX_ATTEMPTS:
            fail(db, adaptation_id, f"A worker died on it {attempts} times. Try fewer posts.")
        else:
            renew(db, adaptation_id)
            due.append(adaptation_id)
    return due


def renew(db: Connection, adaptation_id: int) -> None:
    """Keep the dispatcher from sending it again. Two workers on it would only waste time."""
    run(db, f"UPDATE adaptations SET {_LEASE} WHERE id = :id", id=adaptation_id)


def claim(db: Connection, adaptation_id: int) -> bool:
    sql = f"""UPDATE adaptations SET attempts = attempts + 1, {_LEASE}
        WHERE id = :id AND state = 'running'"""
    return bool(run(db, sql, id=adaptation_id).rowcount)


def read_work(db: Connection, adaptation_id: int) -> Work:
    row = run(
        db,
        """SELECT a.*, pipeline_id, translate_id, embed_id
        FROM adaptations a JOIN jobs j ON j.id = a.job_id WHERE a.id = :id""",
        id=adaptation_id,
    ).first()
    posts = row and fetch(
        db,
        f"""SELECT x.text, {outputs.STATUS}, {outputs.EMBEDDING_COLUMNS}
        FROM posts p JOIN {outputs.TEXT} x ON true LEFT JOIN {outputs.FAILURE} f ON true
        LEFT JOIN {outputs.TRANSLATION} t ON true
        LEFT JOIN {outputs.output_of("embeddings", "embed")} e ON true
        WHERE p.corpus_id = %(corpus_id)s ORDER BY p.position""",
        **row._asdict(),
    )
    if not row or not posts or len(posts) != row.posts:
        raise ConflictError("Its posts were deleted before it was done.")
    marks = msgspec.msgpack.decode(row.marks, type=_Marks)
    levels = np.frombuffer(marks.levels, np.int8).reshape(len(posts), -1)
    dataset = Dataset.of(marks.labels, [Post("", text) for text, *_ in posts], levels)
    dataset.left_out.update(row.left_out)
    embedded = [
        stages.EMBED.decode(*stored) if status == "ok" else status for _, status, *stored in posts
    ]
    return Work(row.name, row.pipeline_id, Labels(dataset, row.model_labelled), embedded)


def finish(
    db: Connection,
    adaptation_id: int,
    pipeline: Pipeline,
    labels: list[AdaptedLabel],
    left_out: dict[str, int],
) -> None:
    pipeline_id = pipelines.store(db, pipeline)
    outcome = "state = 'done', labels = :labels, left_out = :left_out"
    encoded = {"labels": labels, "left_out": left_out}
    values = {column: msgspec.json.encode(value).decode() for column, value in encoded.items()}
    if name := _end(db, adaptation_id, outcome, **values):
        sql = "INSERT INTO pipeline_names (name, pipeline_id) VALUES (:name, :id)"
        run(db, sql, name=name, id=pipeline_id)


def fail(db: Connection, adaptation_id: int, cause: str) -> None:
    _end(db, adaptation_id, "state = 'failed', error = :cause", cause=cause)


def _end(db: Connection, adaptation_id: int, outcome: str, **values: str) -> str | None:
    """End it and drop its posts and marks. Return its pipeline's name, unless it had ended."""
    row = run(
        db,
        f"""UPDATE adaptations SET {outcome}, marks = NULL, job_id = NULL
        WHERE id = :id AND state = 'running' RETURNING corpus_id, owner || '/' || name AS name""",
        id=adaptation_id,
        **values,
    ).first()
    if row:
        _discard_posts(db, row.corpus_id)
    return row.name if row else None
