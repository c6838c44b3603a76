"""An embedding's vectors get a column of their own, and each output says its precision."""

from alembic import op

revision = "0002"
down_revision = "0001"

# Revision 0001 packed a header (windows in 4 bytes, width in 2, both little-endian), the token ids
# and the float16 vectors into one value.
_WINDOWS = "(get_byte(vectors, 0) + 256 * get_byte(vectors, 1) + 65536 * get_byte(vectors, 2))"
_WIDTH = "(get_byte(vectors, 4) + 256 * get_byte(vectors, 5))"


def upgrade() -> None:
    for table in "translations", "scores":
        op.execute(f"ALTER TABLE {table} ADD precision text")
    op.execute("ALTER TABLE embeddings RENAME embedding TO vectors")
    op.execute("ALTER TABLE embeddings ADD tokens text[], ADD language text, ADD precision text")
    # Changing both types in one statement rewrites the table once, and leaves no dead rows. Only
    # reports read the old rows, as the embed stage's version has risen, so their tokens can go.
    op.execute(
        f"""ALTER TABLE embeddings
        ALTER tokens TYPE text[] USING array_fill(CAST('' AS text), ARRAY[{_WINDOWS}]),
        ALTER vectors TYPE bytea
            USING substr(vectors, length(vectors) + 1 - 2 * {_WINDOWS} * {_WIDTH}),
        ALTER tokens SET NOT NULL"""
    )
