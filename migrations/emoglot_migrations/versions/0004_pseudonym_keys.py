"""Each owner has a lasting key for pseudonyms."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("CREATE TABLE pseudonym_keys (owner text PRIMARY KEY, key bytea NOT NULL)")
