"""Pipelines, their names and their files, which reach workers through the database."""

import hashlib
import re
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import msgspec
from sqlalchemy import Connection, Engine

from emoglot.errors import ConflictError, InputError, ModelError, NotFoundError
from emoglot.pipeline.definition import Definition, Pipeline
from emoglot.records import NamedPipeline
from emoglot_db.engine import Lock, copy, disk_of, fetch, lock, run, transact
from emoglot_db.tokens import OPERATOR, Caller
lazy from emoglot.facts import facts
lazy from emoglot.pipeline.presets import PRESETS, SHIPPED

PART_BYTES = 4 << 20
# An adapted pipeline is named OWNER/NAME. Nothing else puts a slash in a name.
_VISIBLE = "(name NOT LIKE '%/%' OR starts_with(name, coalesce(:scope || '/', '')))"


def store(db: Connection, pipeline: Pipeline) -> int:
    """Store a pipeline and those of its files that are new, and return its id."""
    lock(db, Lock.FILES)
    for name, sha256 in pipeline.definition.files.items():
        if not run(db, "SELECT 1 FROM pipeline_files WHERE sha256 = :h LIMIT 1", h=sha256).first():
            disk_of(db).require_room()
            # One COPY for each part. The tick would take one long COPY for a frozen client.
            for part in _parts(pipeline.paths[name], sha256):
                copy(db, "pipeline_files", "sha256 text, part int4, data bytea", [part])
    definition, known = map(msgspec.json.encode, (pipeline.definition, facts(pipeline)))
    pipeline_id: int = run(
        db,
        """INSERT INTO pipelines (digest, definition, facts) VALUES (:digest, :definition, :facts)
        ON CONFLICT (digest) DO UPDATE SET used_at = now() RETURNING id""",
        digest=hashlib.sha256(definition + known).hexdigest(),
        facts=known.decode(),
        definition=definition.decode(),
    ).scalar_one()
    return pipeline_id


def _parts(path: Path, sha256: str) -> Iterator[tuple[str, int, bytes]]:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for part in count():
            data = file.read(PART_BYTES)
            digest.update(data)
            yield sha256, part, data
            if len(data) < PART_BYTES:
                break
    if digest.hexdigest() != sha256:
        raise ModelError(f"{path} is not the file that its pipeline was made with.")


def read_file(engine: Engine, sha256: str) -> Iterator[bytes]:
    """Yield a file's parts, each from a short transaction of its own."""
    sql = "SELECT data FROM pipeline_files WHERE sha256 = %(sha256)s AND part = %(part)s"

    def read(db: Connection, part: int) -> list[tuple[bytes]]:
        return fetch(db, sql, sha256=sha256, part=part)

    for part in count():
        rows = transact(engine, partial(read, part=part))
        if not rows:
            return
        yield rows[0][0]


def definition(db: Connection, pipeline_id: int) -> Definition:
    stored = run(db, "SELECT definition FROM pipelines WHERE id = :id", id=pipeline_id).scalar_one()
    return msgspec.convert(stored, Definition)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[\w.-]{1,100}", name):
        raise InputError("A pipeline's name is up to 100 letters, digits and the signs . - _")


def point_name(db: Connection, name: str, pipeline_id: int, shipped: bool = False) -> None:
    """With `shipped`, the name follows the shipped pipeline of that name through upgrades."""
    check_name(name)
    run(
        db,
        """INSERT INTO pipeline_names AS n (name, pipeline_id, shipped)
        VALUES (:name, :id, :shipped) ON CONFLICT (name)
        DO UPDATE SET pipeline_id = :id, shipped = :shipped, updated_at = now()
        WHERE (n.pipeline_id, n.shipped) <> (:id, :shipped)""",
        name=name,
        id=pipeline_id,
        shipped=shipped,
    )


def register_shipped(db: Connection) -> None:
    """Give a new service the shipped pipelines, and an upgraded one their new versions.

    A name that the operator has removed, or pointed at another pipeline, is left as it is.
    """
    follows: dict[str, bool] = dict(fetch(db, "SELECT name, shipped FROM pipeline_names"))
    for name in SHIPPED:
        if not follows or follows.get(name):
            point_name(db, name, store(db, PRESETS[name].build()), shipped=True)


def find(db: Connection, name: str, caller: Caller | None = None) -> int:
    """Return the id of the pipeline that a name points at. An adapted one needs its `caller`."""
    sql = f"SELECT name, pipeline_id FROM pipeline_names WHERE {_VISIBLE} ORDER BY 1"
    rows = run(db, sql, scope=caller.scope if caller else "")
    ids: dict[str, int] = {row.name: row.pipeline_id for row in rows}
    if name not in ids:
        raise NotFoundError(
            f"No pipeline is registered as {name!r}. Registered: {', '.join(ids) or 'none'}. "
            "The operator adds one with `emoglot pipeline add`."
        )
    return ids[name]


def remove_name(db: Connection, name: str) -> None:
    find(db, name, OPERATOR)
    if run(db, "SELECT 1 FROM schedules WHERE pipeline_name = :name", name=name).first():
        raise ConflictError(f"A schedule uses the pipeline {name!r}. Remove that first.")
    run(db, "DELETE FROM pipeline_names WHERE name = :name", name=name)
    run(db, "DELETE FROM adaptations WHERE owner || '/' || name = :name", name=name)


def list_named(db: Connection, caller: Caller = OPERATOR) -> list[NamedPipeline]:
    rows = run(
        db,
        f"""SELECT name, digest, definition, updated_at
        FROM pipeline_names JOIN pipelines ON id = pipeline_id WHERE {_VISIBLE} ORDER BY name""",
        scope=caller.scope,
    )
    named = []
    for name, digest, stored, updated_at in rows:
        found = msgspec.convert(stored, Definition)
        translates, sides = found.translator is not None, tuple(h.name for h in found.side_heads)
        named.append(NamedPipeline(name, digest, list(found.labels), translates, updated_at, sides))
    return named
