"""The people who label a sample on the page, their keys and their labels."""

import json
import secrets

from sqlalchemy import Connection

from emoglot.errors import ConflictError, InputError, NotFoundError
from emoglot.records import Coder, Marks
from emoglot.statistics.options import MAX_SHEETS
from emoglot_db import samples
from emoglot_db.engine import run
from emoglot_db.tokens import VISIBLE, Caller, hash_secret

_JOINED = "FROM coders k JOIN samples s ON s.id = k.sample_id JOIN corpora c ON c.id = s.corpus_id"


def add(db: Connection, caller: Caller, sample_id: int, name: str) -> Coder:
    """Add a coder, or return the sample's coder of that name."""
    sample = samples.show(db, caller, sample_id)
    if sample.uploaded:
        raise ConflictError(f"{sample.name} was filled in elsewhere, and takes no coders.")
    if len({name, *(coder.name for coder in sample.coders)}) > MAX_SHEETS:
        raise ConflictError(f"A sample has at most {MAX_SHEETS} coders.")
    sql = "INSERT INTO coders (sample_id, name) VALUES (:id, :name) ON CONFLICT DO NOTHING"
    run(db, sql, id=sample_id, name=name)
    return next(own for own in samples.show(db, caller, sample_id).coders if own.name == name)


def get(db: Connection, caller: Caller, coder_id: int) -> Coder:
    sql = f"SELECT sample_id {_JOINED} WHERE k.id = :id AND {VISIBLE}"
    sample_id = run(db, sql, id=coder_id, scope=caller.scope).scalar()
    for coder in samples.show(db, caller, sample_id).coders if sample_id else ():
        if coder.id == coder_id:
            return coder
    raise NotFoundError(f"There is no coder {coder_id}.")


def delete(db: Connection, caller: Caller, coder_id: int) -> None:
    get(db, caller, coder_id)
    run(db, "DELETE FROM coders WHERE id = :id", id=coder_id)


def invite(db: Connection, caller: Caller, coder_id: int) -> str:
    """Return a new key to this coder's work alone. It is stored as a hash, and ends any earlier."""
    get(db, caller, coder_id)
    key = f"coder_{secrets.token_urlsafe(32)}"
    run(db, "UPDATE coders SET key_sha256 = :h WHERE id = :id", id=coder_id, h=hash_secret(key))
    return key


def inviter(db: Connection, coder_id: int, key: str) -> Caller | None:
    """If this is the coder's key, return the owner whom they work for."""
    sql = f"SELECT c.owner {_JOINED} WHERE k.id = :id AND key_sha256 = :h"
    owner = run(db, sql, id=coder_id, h=hash_secret(key)).scalar()
    return Caller(owner) if owner else None


def all_marks(db: Connection, coder_id: int) -> list[Marks]:
    """Return the coder's labels of the sample's first posts, in order."""
    sql = "SELECT marks FROM codings WHERE coder_id = :id ORDER BY number"
    return list(run(db, sql, id=coder_id).scalars())


def mark(db: Connection, caller: Caller, coder_id: int, number: int, marks: Marks) -> None:
    """Store or change a post's labels. Posts go in order, since a skipped one biases the sample."""
    coder = get(db, caller, coder_id)
    sql = "SELECT size, columns FROM samples WHERE id = :id"
    size, columns = run(db, sql, id=coder.sample_id).one()
    if number > size:
        raise NotFoundError(f"The sample has {size:,} posts.")
    if number > coder.labelled + 1:
        raise ConflictError(f"Post {coder.labelled + 1:,} has no labels yet, and comes first.")
    if unknown := marks.keys() - columns.keys():
        raise InputError(f"The sample has no label {min(unknown)!r}, only {', '.join(columns)}.")
    whole = {column: marks.get(column, False) for column in columns}
    for column, choices in columns.items():
        if whole[column] not in (choices or (True, False)):
            raise InputError(f"Under {column}, choose {' or '.join(choices or ('true', 'false'))}.")
    run(
        db,
        """INSERT INTO codings VALUES (:id, :number, :marks)
        ON CONFLICT (coder_id, number) DO UPDATE SET marks = excluded.marks""",
        id=coder_id,
        number=number,
        marks=json.dumps(whole),
    )
