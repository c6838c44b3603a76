"""Alembic runs this file, inside the transaction of the connection that `config` was given."""

from alembic import context

from emoglot_db.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    compare_server_default=True,
)
context.run_migrations()
