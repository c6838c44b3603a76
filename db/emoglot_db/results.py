"""Reading a job's finished rows, in the order of its posts."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Connection, Engine

from emoglot.corpus import Summary
from emoglot.errors import ConflictError
from emoglot.exports import Layout
from emoglot.pipeline.definition import Definition
from emoglot.posts import BATCH_CHARS, Labelled, Post
from emoglot.records import State
from emoglot.stages import CLASSIFY
from emoglot_db import corpora, jobs
from emoglot_db.engine import fetch, run, transact
from emoglot_db.holds import holding
from emoglot_db.outputs import FAILURE, SLICE, STATUS, TEXT, TRANSLATION, output_of
from emoglot_db.tokens import Caller

PAGE_POSTS = 2_000
PAGE_CELLS = 500_000


@dataclass(frozen=True)
class Results:
    """A job's finished rows at one moment. Those rows never change afterwards."""

    state: State
    posts: int
    spans: list[tuple[int, int]]
    definition: Definition
    layout: Layout
    provenance: dict[str, Any]
    keys: dict[str, int]

    @property
    def finished(self) -> int:
        return sum(stop - start for start, stop in self.spans)


def snapshot(db: Connection, caller: Caller, job_id: int) -> Results:
    job = jobs.get(db, caller, job_id)
    # Read after the cursor, so that every shard below the cursor is either here or finished.
    sql = "SELECT start, stop FROM shards WHERE job_id = :id AND start < :cursor ORDER BY start"
    unfinished = run(db, sql, id=job_id, cursor=job.cursor).all()
    edges = [0, *(edge for shard in unfinished for edge in shard), job.cursor]
    spans = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
    sql = "SELECT definition, facts FROM pipelines WHERE id = :id"
    stored = run(db, sql, id=job.pipeline_id).one()
    definition = msgspec.convert(stored.definition, Definition)
    layout = Layout.of(definition, msgspec.convert(job.summary, Summary))
    provenance = {
        "job": {
            "id": job.id,
            "state": job.state,
            "posts": job.size,
            "language": job.language,
            "emoglot": job.version,
            "finished_at": job.finished_at and job.finished_at.isoformat(),
        },
        "pipeline": stored.definition,
        **stored.facts,
    }
    names = "corpus_id", "translate_id", "embed_id", "classify_id"
    keys = {"job_id": job_id} | {name: getattr(job, name) for name in names}
    return Results(job.state, job.size, spans, definition, layout, provenance, keys)


def page(db: Connection, results: Results, start: int, stop: int) -> list[Labelled]:
    """Return finished rows from `start` on: at least one, and fewer than asked if they are long."""
    # A row gets a cell for each of the corpus's columns, also those that its post lacks.
    stop = min(stop, start + 1 + PAGE_CELLS // (1 + len(results.layout.summary.extras)))
    stop = corpora.span(db, results.keys["corpus_id"], start, stop, BATCH_CHARS, "all_chars")
    return _read(db, results, SLICE, "p.extra", stop - start, start=start, stop=stop)


def pick(
    db: Connection, results: Results, positions: Sequence[int], extras: Sequence[str]
) -> list[Labelled]:
    """Return the finished rows at these positions, in the order given, with only these extras."""
    extra = """(SELECT json_object_agg(key, value) FROM json_each(p.extra)
        WHERE key = ANY(%(extras)s::text[]))"""
    wanted = sorted(set(positions))
    condition = "p.corpus_id = %(corpus_id)s AND p.position = ANY(%(wanted)s::int8[])"
    found = _read(db, results, condition, extra, len(wanted), wanted=wanted, extras=list(extras))
    rows = dict(zip(wanted, found, strict=True))
    return [rows[position] for position in positions]


def _read(
    db: Connection,
    results: Results,
    condition: str,
    extra_sql: str,
    expected: int,
    **parameters: Any,
) -> list[Labelled]:
    rows = fetch(
        db,
        f"""SELECT p.id, x.text, p.created_at, p.author, x.language, p.source, {extra_sql}::text,
            p.error, {STATUS}, coalesce(p.error, f.note, t.note), t.language, t.translation,
            s.scores, s.levels, s.precision, t.precision
        FROM posts p JOIN {TEXT} x ON true LEFT JOIN {FAILURE} f ON true
        LEFT JOIN {TRANSLATION} t ON p.error IS NULL AND f.note IS NULL
        LEFT JOIN {output_of("scores", "classify")} s ON t.status = 'ok'
        WHERE {condition} AND EXISTS (SELECT FROM jobs WHERE id = %(job_id)s)
        ORDER BY p.position""",
        **results.keys,
        **parameters,
    )
    labelled = list(map(_labelled, rows))
    if len(labelled) != expected or any(
        row.scores is None and row.status in ("ok", None) for row in labelled
    ):
        raise ConflictError(
            f"Results of job {results.keys['job_id']} are missing. "
            "Was the job or its corpus deleted?"
        )
    return labelled


def _labelled(row: tuple[Any, ...]) -> Labelled:
    id_, text, at, author, hint, source, extra, error = row[:8]
    status, note, language, translation, scores, levels, *precisions = row[8:]
    post = Post(id_, text, at, author, hint, source, msgspec.json.decode(extra or "{}"), error)
    if scores is not None:
        scores, levels = CLASSIFY.decode(scores, levels)
    return Labelled(post, status, note, language, translation, scores, levels, *precisions)


def stream(engine: Engine, results: Results) -> Generator[Labelled]:
    """Yield every finished row. The corpus is held meanwhile, but no transaction stays open."""

    def read(start: int, stop: int) -> list[Labelled]:
        if start == stop:
            return []
        return transact(engine, lambda db: page(db, results, start, min(stop, start + PAGE_POSTS)))

    # Postgres reads a page while the caller writes one.
    with holding(engine, results.keys["corpus_id"]), ThreadPoolExecutor(1) as reader:
        for start, stop in results.spans:
            rows = read(start, stop)
            while rows:
                start += len(rows)
                following = reader.submit(read, start, stop)
                yield from rows
                rows = following.result()
