"""Schema migrations, configured in code. `python -m emoglot_migrations MESSAGE` drafts one."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from emoglot.errors import ServiceError
from emoglot_db.engine import Lock, lock


def config(db: Connection) -> Config:
    options = Config(attributes={"connection": db})
    options.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return options


def is_current(db: Connection) -> bool:
    """Whether the schema is this release's. A later release's schema is an error."""
    scripts = ScriptDirectory.from_config(config(db))
    current = MigrationContext.configure(db).get_current_revision()
    if current not in {None, *(script.revision for script in scripts.walk_revisions())}:
        raise ServiceError("This database was written by a later emoglot. Upgrade emoglot.")
    return current == scripts.get_current_head()


def upgrade(db: Connection) -> None:
    """Bring the schema up to date. Several processes may try at once."""
    lock(db, Lock.SCHEMA)
    if not is_current(db):
        command.upgrade(config(db), "head")
