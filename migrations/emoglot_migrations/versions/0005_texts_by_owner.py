"""Each owner gets its own copy of a text, and of the results that its jobs use."""

from alembic import op

revision = "0005"
down_revision = "0004"

_OUTPUTS = {
    "translations": ("translate_id", "status, note, language, translation, cosine, precision"),
    "embeddings": ("embed_id", "vectors, tokens, language, precision"),
    "scores": ("classify_id", "scores, levels, precision"),
}


def upgrade() -> None:
    op.execute("SET LOCAL enable_seqscan = on")
    # A text with one owner keeps its id. One with several is replaced by a new text for each.
    op.execute(
        """CREATE TEMP TABLE moves ON COMMIT DROP AS
        SELECT old, owner, CASE count(*) OVER (PARTITION BY old)
            WHEN 1 THEN old ELSE nextval('texts_id_seq') END AS new
        FROM (
            SELECT DISTINCT text_id AS old, owner FROM posts JOIN corpora c ON c.id = corpus_id
        ) held"""
    )
    op.execute("ANALYZE moves")
    op.execute("ALTER TABLE texts DROP CONSTRAINT texts_digest_key, ADD owner text")
    op.execute("UPDATE texts SET owner = m.owner FROM moves m WHERE id = old AND new = old")
    op.execute(
        """INSERT INTO texts (id, owner, digest, text, language)
        SELECT new, m.owner, digest, text, language FROM moves m JOIN texts ON id = old
        WHERE new <> old"""
    )
    op.execute(
        """UPDATE posts SET text_id = new FROM moves m JOIN corpora c USING (owner)
        WHERE text_id = old AND corpus_id = c.id AND new <> old"""
    )
    op.execute(
        """UPDATE failures f SET text_id = p.text_id FROM jobs j JOIN posts p USING (corpus_id)
        WHERE j.id = f.job_id AND p.position = f.position"""
    )
    for table, (stage, columns) in _OUTPUTS.items():
        op.execute(
            f"""INSERT INTO {table} (text_id, stage_id, {columns})
            SELECT new, stage_id, {columns} FROM moves JOIN {table} ON text_id = old
            WHERE new <> old AND EXISTS (
                SELECT FROM posts p JOIN jobs j USING (corpus_id)
                WHERE p.text_id = new AND j.{stage} = stage_id
            )"""
        )
        op.execute(f"DELETE FROM {table} USING texts t WHERE text_id = t.id AND t.owner IS NULL")
    op.execute("DELETE FROM texts WHERE owner IS NULL")
    op.execute("ALTER TABLE texts ALTER owner SET NOT NULL, ADD UNIQUE (digest, owner)")
