"""Jobs take turns, a post's size counts every column, and a corpus can be held while read."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("ALTER TABLE jobs ADD admitted_at timestamptz NOT NULL DEFAULT now()")
