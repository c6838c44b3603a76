"""What each stage has yet to compute for a shard, and where its output goes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any

from sqlalchemy import Connection

from emoglot import stages
from emoglot.pipeline.definition import StageName
from emoglot.pipeline.items import Passage, Source
from emoglot_db.engine import copy, fetch, run
from emoglot_db.shards import Shard


def probe(table: str, condition: str) -> str:
    """A subquery for one row. The LIMIT holds the planner to one index lookup a post."""
    return f"LATERAL (SELECT * FROM {table} WHERE {condition} LIMIT 1)"


def output_of(table: str, stage: StageName) -> str:
    """The stage's row for the post `p`."""
    return probe(table, f"text_id = p.text_id AND stage_id = %({stage}_id)s")


SLICE = "p.corpus_id = %(corpus_id)s AND p.position >= %(start)s AND p.position < %(stop)s"
TEXT = probe("texts", "id = p.text_id")
FAILURE = probe("failures", "job_id = %(job_id)s AND position = p.position")
TRANSLATION = output_of("translations", "translate")
EMBEDDING_COLUMNS = "e.vectors, e.tokens, e.language, e.precision"  # for `EMBED.decode`
STATUS = "CASE WHEN coalesce(p.error, f.note) IS NULL THEN t.status ELSE 'failed' END"
# The language that the encoder and the head read a post in.
READ_IN = "CASE WHEN t.translation IS NULL THEN t.language ELSE %(translate_to)s END"


@dataclass(frozen=True)
class _Plan:
    """Where a stage's outputs go, and how its inputs are selected and read."""

    table: str
    inputs: str
    joins: str
    read: Callable[[list[list[Any]]], Iterable[object]]


_PLANS: dict[StageName, _Plan] = {
    "translate": _Plan(
        "translations",
        "x.text, coalesce(%(language)s::text, x.language), %(language)s::text IS NOT NULL",
        f"JOIN {TEXT} x ON true",
        partial(starmap, Source),
    ),
    "embed": _Plan(
        "embeddings",
        f"coalesce(t.translation, x.text), {READ_IN}",
        f"JOIN {TRANSLATION} t ON t.status = 'ok' JOIN {TEXT} x ON true",
        partial(starmap, Passage),
    ),
    "classify": _Plan(
        "scores",
        EMBEDDING_COLUMNS,
        f"JOIN {output_of('embeddings', 'embed')} e ON true",
        stages.EMBED.decode_all,
    ),
}


def pending(db: Connection, shard: Shard) -> tuple[dict[int, Any], dict[int, str]]:
    """Return the inputs of the texts that have no output yet, by text id.

    Texts that have already failed in this job come second instead, with their notes.
    """
    plan = _PLANS[shard.stage]
    rows = fetch(
        db,
        f"""SELECT p.text_id, f.note, {plan.inputs} FROM (
            SELECT DISTINCT p.text_id FROM posts p
            LEFT JOIN {output_of(plan.table, shard.stage)} o ON true
            WHERE {SLICE} AND p.error IS NULL AND o.text_id IS NULL
        ) p {plan.joins}
        LEFT JOIN {probe("failures", "job_id = %(job_id)s AND text_id = p.text_id")} f ON true""",
        **vars(shard),
    )
    stored = {text_id: values for text_id, note, *values in rows if note is None}
    inputs = dict(zip(stored, plan.read([*stored.values()]), strict=True))
    return inputs, {text_id: note for text_id, note, *_ in rows if note is not None}


def store(db: Connection, shard: Shard, outputs: Mapping[int, Any]) -> None:
    """Store each text's output. If another shard stored the same text first, that one stands."""
    if not outputs:
        return
    plan, stage = _PLANS[shard.stage], stages.BY_NAME[shard.stage]
    stage_id = getattr(shard, f"{shard.stage}_id")
    incoming = f"incoming_{plan.table}"
    run(db, f"CREATE TEMP TABLE IF NOT EXISTS {incoming} (LIKE {plan.table}) ON COMMIT DELETE ROWS")
    # In id order, so that two shards with texts in common cannot deadlock.
    rows = ((text_id, stage_id, *stage.encode(outputs[text_id])) for text_id in sorted(outputs))
    copy(db, incoming, f"text_id int8, stage_id int8, {stage.columns}", rows)
    run(db, f"INSERT INTO {plan.table} SELECT * FROM {incoming} ON CONFLICT DO NOTHING")


def store_failures(db: Connection, shard: Shard, notes: Mapping[int, str]) -> None:
    """Fail the shard's posts that have these texts."""
    if notes:
        fetch(
            db,
            f"""INSERT INTO failures SELECT %(job_id)s, position, text_id, note FROM posts p
            JOIN unnest(%(ids)s::int8[], %(notes)s::text[]) n (text_id, note) USING (text_id)
            WHERE {SLICE} AND p.error IS NULL AND EXISTS (SELECT FROM jobs WHERE id = %(job_id)s)
            ON CONFLICT DO NOTHING RETURNING 1""",
            **vars(shard),
            ids=list(notes),
            notes=list(notes.values()),
        )


def count_statuses(db: Connection, shard: Shard) -> Counter[str]:
    rows = fetch(
        db,
        f"""SELECT {STATUS}, count(*) FROM posts p
        LEFT JOIN {FAILURE} f ON true LEFT JOIN {TRANSLATION} t ON true
        WHERE {SLICE} GROUP BY 1""",
        **vars(shard),
    )
    return Counter(dict(rows))
