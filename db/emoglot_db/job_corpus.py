"""A done job, as the table that statistics are made from. The texts stay in the database."""

import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from psycopg import sql
from sqlalchemy import Engine

from emoglot.errors import ConflictError
from emoglot.exports import Layout, Rows
from emoglot.exports.provenance import full_provenance
from emoglot.pipeline.items import SCORE_STEPS
from emoglot.posts import Labelled, Post
from emoglot.stages import EMBED
from emoglot.statistics.labelled_corpus import NO_AUTHOR, RETWEET, Diagnostics, LabelledCorpus
from emoglot_db import results
from emoglot_db.engine import driver, fetch, outlast, run, transact
from emoglot_db.outputs import READ_IN, STATUS, TRANSLATION, output_of
from emoglot_db.results import Results

KEPT_BYTES = 512 << 20
_OWN_COLUMNS = {"author": "p.author", "source": "p.source", "id": "p.id", "text": "x.text"}
_TEXTS = "JOIN texts x ON x.id = p.text_id"
_kept: OrderedDict[Hashable, pl.DataFrame] = OrderedDict()
_keeping = threading.Lock()


def stored_columns(layout: Layout) -> dict[str, str]:
    """Return the SQL of each column that came with the posts, by its name in an export."""
    inputs = Rows(layout).inputs.items()
    extras = {name: f"p.extra ->> {sql.Literal(key).as_string()}" for name, key in inputs}
    return extras | _OWN_COLUMNS


def job_table(engine: Engine, found: Results) -> LabelledCorpus:
    if found.state != "done":
        raise ConflictError(
            f"Job {found.keys['job_id']} is not done, and its finished posts are no random part "
            "of the corpus."
        )
    stored = stored_columns(found.layout)

    def once(part: str | None, load: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        key = engine.url, found.keys["job_id"], found.provenance["job"]["finished_at"], part
        return _remembered(key, lambda: outlast(engine, load))

    def read(name: str) -> pl.Series:
        column, joins = {"cell": (stored[name], pl.String)}, _TEXTS if name == "text" else ""
        return once(name, lambda: _copy(engine, found, column, joins).sort("position"))["cell"]

    def rows(positions: Sequence[int]) -> list[Labelled]:
        return transact(engine, lambda db: results.pick(db, found, positions, ()))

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

    frame = once(None, lambda: _frame(engine, found))
    provenance = full_provenance(found.provenance, found.layout)
    labels, sides = found.layout.labels, found.layout.side_heads
    return LabelledCorpus(
        frame, labels, provenance, (*stored,), read, rows, posts, diagnostics, sides
    )


def _remembered(key: Hashable, load: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """Keep the latest frames, since a study asks many questions and a done job never changes."""
    with _keeping:
        frame = _kept.pop(key, None)
    frame = load() if frame is None else frame
    with _keeping:
        _kept[key] = frame
        while sum(own.estimated_size() for own in _kept.values()) > KEPT_BYTES:
            _kept.popitem(last=False)
    return frame.clone()


def _copy(
    engine: Engine, found: Results, columns: Mapping[str, tuple[str, Any]], joins: str
) -> pl.DataFrame:
    """Return a row for each of the job's posts, in any order. A column has its SQL and its type."""
    job_id, columns = found.keys["job_id"], {"position": ("p.position", pl.Int64), **columns}
    query = f"""COPY (
        SELECT {", ".join(value for value, _ in columns.values())} FROM posts p {joins}
        WHERE p.corpus_id = {found.keys["corpus_id"]} AND p.position < {found.posts}
        AND EXISTS (SELECT FROM jobs WHERE id = {job_id})
    ) TO STDOUT (FORMAT CSV)"""
    with tempfile.TemporaryFile() as file:
        with engine.begin() as db:
            # Unlike a page, this reads most of each table, where hashing beats the indexes.
            run(db, "SET LOCAL enable_seqscan = on")
            run(db, "SET LOCAL work_mem = '256MB'")
            with driver(db).cursor().copy(query.encode()) as stream:
                file.writelines(stream)
        file.seek(0)
        schema = {name: kind for name, (_, kind) in columns.items()}
        frame = pl.read_csv(file, has_header=False, schema=schema, raise_if_empty=False)
    if len(frame) != found.posts:
        raise ConflictError(f"Posts of job {job_id} are missing. Was it or its corpus deleted?")
    return frame


def _frame(engine: Engine, found: Results) -> pl.DataFrame:
    side_count = sum(len(head.labels) for head in found.layout.side_heads)
    endings = [*range(len(found.layout.labels)), *(f"side_{n}" for n in range(side_count))]
    nobody = ", ".join(sql.Literal(name).as_string() for name in NO_AUTHOR)
    author = f"CASE WHEN p.author NOT IN ({nobody}) THEN hashtextextended(p.author, 1) END"
    columns = {
        "id_key": ("hashtextextended(p.id, 0)", pl.Int64),
        # Not the text's id, which differs where platforms name different languages for it.
        "text_key": ("hashtextextended(x.text, 0)", pl.Int64),
        "author_key": (author, pl.Int64),
        "retweet": (f"(x.text LIKE '%RT @%' AND x.text ~ '{RETWEET}')::int", pl.Int8),
        "translated": ("(t.translation IS NOT NULL)::int", pl.Int8),
        "status": (STATUS, pl.String),
        "language": ("t.language", pl.String),
        "created_at": ("date_part('epoch', p.created_at)", pl.Float64),
        "scores": ("encode(s.scores, 'hex')", pl.String),
        "levels": ("encode(s.levels, 'hex')", pl.String),
    }
    joins = f"""{_TEXTS}
        LEFT JOIN failures f ON f.job_id = {found.keys["job_id"]} AND f.position = p.position
        LEFT JOIN translations t
            ON t.text_id = p.text_id AND t.stage_id = {found.keys["translate_id"]}
        LEFT JOIN scores s ON s.text_id = p.text_id AND s.stage_id = {found.keys["classify_id"]}"""

    def item(column: str, n: int, size: int) -> pl.Expr:
        """Read the `n`th number of `size` bytes, as `Classify.encode` wrote it."""
        return pl.col(column).str.slice(2 * size * n, 2 * size).str.to_integer(base=16)

    return (
        _copy(engine, found, columns, joins)
        .lazy()
        .with_columns(
            pl.col("retweet", "translated").cast(pl.Boolean),
            (pl.col("created_at") * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC")),
            *((item("levels", n, 1) > 0).alias(f"has_{end}") for n, end in enumerate(endings)),
            *(
                (item("scores", n, 2) / SCORE_STEPS).cast(pl.Float32).alias(f"score_{end}")
                for n, end in enumerate(endings)
            ),
        )
        .drop("scores", "levels")
        .sort("position")
        .collect(engine="streaming")
    )
