"""Draft a migration from the difference between the tables and `EMOGLOT_DATABASE_URL`."""

import sys

from alembic import command

from emoglot import settings
from emoglot_db.engine import make_engine
from emoglot_migrations import config, revisions, upgrade

if __name__ == "__main__":
    with make_engine(settings.required("EMOGLOT_DATABASE_URL")).begin() as db:
        upgrade(db)
        following = f"{int(revisions()[-1]) + 1:04}"
        command.revision(config(db), " ".join(sys.argv[1:]), autogenerate=True, rev_id=following)
