"""Each owner's key for pseudonyms, so that all their downloads and reports join up."""

import secrets

from sqlalchemy import Connection

from emoglot.errors import NotFoundError
from emoglot_db.engine import run


def for_corpus(db: Connection, corpus_id: int) -> bytes:
    """Return the key of the corpus's owner, whoever asks. It is made on first use."""
    key: bytes | None = run(
        db,
        """INSERT INTO pseudonym_keys SELECT owner, :new FROM corpora WHERE id = :id
        ON CONFLICT (owner) DO UPDATE SET key = pseudonym_keys.key RETURNING key""",
        id=corpus_id,
        new=secrets.token_bytes(32),
    ).scalar()
    if key is None:
        raise NotFoundError(f"There is no corpus {corpus_id}.")
    return key


def start_with(db: Connection, owner: str, key: bytes) -> None:
    """Give an owner this key, unless they have one."""
    sql = "INSERT INTO pseudonym_keys VALUES (:owner, :key) ON CONFLICT DO NOTHING"
    run(db, sql, owner=owner, key=key)
