"""Schema migrations, configured in code. `python -m emoglot_migrations MESSAGE` drafts one."""

from pathlib import Path

from sqlalchemy import Connection
lazy from alembic import command
lazy from alembic.config import Config

from emoglot.errors import ServiceError
from emoglot_db.engine import Lock, lock, run


def config(db: Connection) -> Config:
    options = Config(attributes={"connection": db})
    options.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return options


def revisions() -> list[str]:
    """Return the revisions in order. Each is the number that its script's name starts with."""
    return sorted(path.name[:4] for path in Path(__file__).parent.glob("versions/[0-9]*.py"))


def is_current(db: Connection) -> bool:
    """Whether the schema is this release's. A later release's schema is an error."""
    # Every command asks this, and Alembic is slow to import.
    known, current = revisions(), None
    if run(db, "SELECT to_regclass('alembic_version')").scalar():
        current = run(db, "SELECT version_num FROM alembic_version").scalar()
    if current not in {None, *known}:
        raise ServiceError("This database was written by a later emoglot. Upgrade emoglot.")
    return current == known[-1]


def upgrade(db: Connection) -> None:
    """Bring the schema up to date. Several processes may try at once."""
    lock(db, Lock.SCHEMA)
    if not is_current(db):
        command.upgrade(config(db), "head")
