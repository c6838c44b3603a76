"""Bearer tokens, and what their holders may see."""

import hashlib
import re
import secrets
from dataclasses import dataclass

from sqlalchemy import Connection

from emoglot.errors import InputError, NotFoundError
from emoglot_db.engine import SqlRow, run


@dataclass(frozen=True)
class Caller:
    owner: str
    admin: bool = False

    @property
    def scope(self) -> str | None:
        """The `:scope` parameter of `VISIBLE`."""
        return None if self.admin else self.owner


# SQL that is true if the caller may see the corpus `c`, and so its jobs and schedules.
VISIBLE = "NOT c.deleted AND c.owner = coalesce(:scope, c.owner)"

# The caller for commands that use the database directly. No token can have this owner's name.
OPERATOR = Caller("(label)", admin=True)


def hash_secret(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def create(db: Connection, caller: Caller) -> str:
    """Return the new token's secret, which is stored only as a hash."""
    if not re.fullmatch(r"[\w.@+-]{1,100}", caller.owner):
        raise InputError("An owner's name is up to 100 letters, digits and the signs . @ + - _")
    secret = f"emoglot_{secrets.token_urlsafe(32)}"
    run(
        db,
        "INSERT INTO tokens (sha256, owner, admin) VALUES (:sha256, :owner, :admin)",
        sha256=hash_secret(secret),
        owner=caller.owner,
        admin=caller.admin,
    )
    return secret


def authenticate(db: Connection, secret: str) -> Caller | None:
    row = run(
        db, "SELECT owner, admin FROM tokens WHERE sha256 = :h", h=hash_secret(secret)
    ).first()
    return None if row is None else Caller(*row)


def list_all(db: Connection) -> list[SqlRow]:
    return list(run(db, "SELECT id, owner, admin, created_at FROM tokens ORDER BY id"))


def revoke(db: Connection, token_id: int) -> None:
    if not run(db, "DELETE FROM tokens WHERE id = :id", id=token_id).rowcount:
        raise NotFoundError(f"There is no token {token_id}. `emoglot token list` shows the ids.")
