"""A done job, as a report's table. The posts' texts stay in the database."""

import tempfile
from collections.abc import Iterator, Sequence

import polars as pl
from psycopg import sql
from sqlalchemy import Engine

from emoglot.corpus import Summary
from emoglot.errors import ConflictError
from emoglot.exports.provenance import full_provenance
from emoglot.posts import Labelled, Post
from emoglot.stages import EMBED
from emoglot.statistics.labelled_corpus import Diagnostics, LabelledCorpus, match_groupings
from emoglot_db import results
from emoglot_db.engine import driver, fetch, outlast, run, transact
from emoglot_db.outputs import READ_IN, STATUS, TRANSLATION, output_of
from emoglot_db.results import Results

_OWN_COLUMNS = ("author", "source")


def groupable(summary: Summary) -> list[str]:
    return [*_OWN_COLUMNS, *(column.name for column in summary.extras)]


def job_table(engine: Engine, found: Results, by: Sequence[str]) -> LabelledCorpus:
    if found.state != "done":
        raise ConflictError(
            f"Job {found.keys['job_id']} is not done, and its finished posts are no random part "
            "of the corpus."
        )
    groupings = match_groupings(by, groupable(found.layout.summary))

    def rows(positions: Sequence[int]) -> list[Labelled]:
        return transact(engine, lambda db: results.pick(db, found, positions, groupings))

    def posts() -> Iterator[Post]:
        return (row.post for row in results.stream(engine, found))

    def diagnostics(positions: Sequence[int]) -> Diagnostics:
        routes, translator = found.definition.all_routes(), found.definition.translator
        query = f"""SELECT position, vectors, tokens, {READ_IN}, cosine
            FROM posts p JOIN {TRANSLATION} t ON true
            JOIN {output_of("embeddings", "embed")} e ON true
            WHERE corpus_id = %(corpus_id)s AND position = ANY(%(positions)s::int8[])
            ORDER BY position"""
        target = translator and translator.target
        values = {**found.keys, "positions": list(positions), "translate_to": target}
        sampled = transact(engine, lambda db: fetch(db, query, **values))
        sample = Diagnostics([], [], [], [])
        for position, vectors, tokens, language, cosine in sampled:
            sample.positions.append(position)
            sample.vectors.append(EMBED.decode(vectors, tokens).vectors.mean(0, "float32"))
            sample.encoders.append(routes.get(language, routes[None]).encoder)
            sample.cosines.append(cosine)
        return sample

    frame = outlast(engine, lambda: _frame(engine, found, groupings))
    provenance = full_provenance(found.provenance, found.layout)
    labels, sides = found.layout.labels, found.layout.side_heads
    return LabelledCorpus(frame, labels, groupings, provenance, rows, posts, diagnostics, sides)


def _frame(engine: Engine, found: Results, groupings: Sequence[str]) -> pl.DataFrame:
    side_count = sum(len(head.labels) for head in found.layout.side_heads)
    endings = [*range(len(found.layout.labels)), *(f"side_{n}" for n in range(side_count))]
    columns: dict[str, tuple[str, pl.DataType]] = {
        "position": ("p.position", pl.Int64()),
        "text_key": ("p.text_id", pl.Int64()),
        "status": (STATUS, pl.String()),
        "language": ("t.language", pl.String()),
        "created_at": ("date_part('epoch', p.created_at)", pl.Float64()),
        "scores": ("s.scores", pl.String()),
        "levels": ("s.levels", pl.String()),
    }
    with tempfile.TemporaryFile() as file:
        with engine.begin() as db:
            for n, name in enumerate(groupings):
                quoted = sql.Literal(name).as_string(driver(db))
                value = f"p.{name}" if name in _OWN_COLUMNS else f"nullif(p.extra ->> {quoted}, '')"
                columns[f"by_{n}"] = value, pl.String()
            job_id, corpus_id = found.keys["job_id"], found.keys["corpus_id"]
            # Unlike a page, this reads most of each table, where hashing beats the indexes.
            run(db, "SET LOCAL enable_seqscan = on")
            run(db, "SET LOCAL work_mem = '256MB'")
            query = f"""COPY (
                SELECT {", ".join(value for value, _ in columns.values())} FROM posts p
                LEFT JOIN failures f ON f.job_id = {job_id} AND f.position = p.position
                LEFT JOIN translations t
                    ON t.text_id = p.text_id AND t.stage_id = {found.keys["translate_id"]}
                LEFT JOIN scores s
                    ON s.text_id = p.text_id AND s.stage_id = {found.keys["classify_id"]}
                WHERE p.corpus_id = {corpus_id} AND p.position < {found.posts}
                AND EXISTS (SELECT FROM jobs WHERE id = {job_id})
            ) TO STDOUT (FORMAT CSV)"""
            with driver(db).cursor().copy(query.encode()) as stream:
                file.writelines(stream)
        file.seek(0)
        schema = {name: kind for name, (_, kind) in columns.items()}
        frame = pl.read_csv(file, has_header=False, schema=schema, raise_if_empty=False)
    if len(frame) != found.posts:
        raise ConflictError(f"Posts of job {job_id} are missing. Was it or its corpus deleted?")

    def item(array: str, n: int) -> pl.Expr:
        return pl.col(array).list.get(n)

    return (
        frame.lazy()
        .with_columns(pl.col("scores", "levels").str.strip_chars("{}").str.split(","))
        .with_columns(
            (pl.col("created_at") * 1e6).cast(pl.Int64).cast(pl.Datetime("us", "UTC")),
            *((item("levels", n) != "0").alias(f"has_{end}") for n, end in enumerate(endings)),
            *(
                item("scores", n).cast(pl.Float32).alias(f"score_{end}")
                for n, end in enumerate(endings)
            ),
        )
        .drop("scores", "levels")
        .sort("position")
        .collect(engine="streaming")
    )
