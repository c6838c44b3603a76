"""Scores, levels and tokens are no longer arrays, which took a tenth of a post's bytes."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    # A change of type may call a function, but not hold a query.
    op.execute(
        """CREATE FUNCTION pg_temp.packed(numbers float8[], factor int, size int) RETURNS bytea
        LANGUAGE sql IMMUTABLE AS $$
            SELECT string_agg(
                substr(int2send(CAST(round(number * factor) AS int2)), 3 - size), '' ORDER BY place
            ) FROM unnest(numbers) WITH ORDINALITY AS own (number, place)
        $$"""
    )
    op.execute(
        """ALTER TABLE scores
        ALTER scores TYPE bytea USING pg_temp.packed(scores, 10000, 2),
        ALTER levels TYPE bytea USING pg_temp.packed(CAST(levels AS float8[]), 1, 1)"""
    )
    op.execute(
        """CREATE FUNCTION pg_temp.lines(windows text[]) RETURNS text LANGUAGE sql IMMUTABLE AS $$
            SELECT string_agg(replace(tokens, chr(10), ' '), chr(10) ORDER BY place)
            FROM unnest(windows) WITH ORDINALITY AS own (tokens, place)
        $$"""
    )
    op.execute("ALTER TABLE embeddings ALTER tokens TYPE text USING pg_temp.lines(tokens)")
    op.execute("DROP FUNCTION pg_temp.packed, pg_temp.lines")
