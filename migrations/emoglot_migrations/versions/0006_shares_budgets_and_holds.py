"""Jobs take turns, a post's size counts every column, and a corpus can be held while read."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("ALTER TABLE jobs ADD admitted_at timestamptz NOT NULL DEFAULT now()")
    op.execute("ALTER TABLE posts ADD all_chars bigint")
    # Setting the type rewrites the table once. An UPDATE would leave a dead copy of every row.
    op.execute(
        """ALTER TABLE posts ALTER all_chars TYPE bigint
            USING chars + length(concat(id, author, source, extra)),
        ALTER all_chars SET NOT NULL"""
    )
    op.execute(
        """CREATE TABLE holds (
            token uuid PRIMARY KEY, corpus_id bigint NOT NULL, until timestamptz NOT NULL
        )"""
    )
