"""The schema. A change here needs a migration; a test compares the two.

Tables with one row for each post or text have no foreign keys, since checking them would halve
the rate of writing. `reclaim` removes their rows.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSON, JSONB

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
    }
)
Time = sa.DateTime(timezone=True)


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True)


def _key(name: str, *kind: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind, primary_key=True, autoincrement=False)


def _required(name: str, *kind: Any, default: str | None = None) -> sa.Column[Any]:
    server_default = None if default is None else sa.text(default)
    return sa.Column(name, *kind, nullable=False, server_default=server_default)


def _count(name: str) -> sa.Column[int]:
    return _required(name, sa.BigInteger, default="0")


def _now(name: str) -> sa.Column[Any]:
    return _required(name, Time, default="now()")


def _part_of(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


def _outputs(name: str, *columns: sa.Column[Any]) -> sa.Table:
    """One stage's output, by content: a row a text and a fingerprint."""
    keys = _key("text_id", sa.BigInteger), _key("stage_id", sa.BigInteger)
    return sa.Table(name, metadata, *keys, *columns)


tokens = sa.Table(
    "tokens",
    metadata,
    _id(),
    _required("sha256", sa.Text),
    _required("owner", sa.Text),
    _required("admin", sa.Boolean),
    _now("created_at"),
    sa.UniqueConstraint("sha256"),
)

pseudonym_keys = sa.Table(
    "pseudonym_keys", metadata, _key("owner", sa.Text), _required("key", sa.LargeBinary)
)

corpora = sa.Table(
    "corpora",
    metadata,
    _id(),
    _required("owner", sa.Text),
    _required("name", sa.Text),
    sa.Column("key", sa.Text),
    # Posts at this position or later belong to an upload that has not finished.
    _count("size"),
    _required("summary", JSON),
    _required("deleted", sa.Boolean, default="false"),
    _now("created_at"),
    sa.UniqueConstraint("owner", "key"),
)

holds = sa.Table(
    "holds",
    metadata,
    _key("token", sa.Uuid),
    _required("corpus_id", sa.BigInteger),
    _required("until", Time),
)

uploads = sa.Table(
    "uploads",
    metadata,
    _key("corpus_id", _part_of("corpora")),
    _key("key", sa.Text),
    _required("digest", sa.Text),
    _required("receipt", JSON),
)

texts = sa.Table(
    "texts",
    metadata,
    _id(),
    # Owners share no text, and so no result. A quick job would tell one what another has labelled.
    _required("owner", sa.Text),
    _required("digest", sa.LargeBinary),
    _required("text", sa.Text),
    sa.Column("language", sa.Text),  # the platform's hint, which can change the result
    sa.UniqueConstraint("digest", "owner"),
)

posts = sa.Table(
    "posts",
    metadata,
    _key("corpus_id", sa.BigInteger),
    _key("position", sa.BigInteger),
    _required("text_id", sa.BigInteger),
    sa.Column("created_at", Time),
    _required("chars", sa.Integer),  # of the text, which the work on a post goes by
    _required("all_chars", sa.BigInteger),  # of every column, which its memory goes by
    _required("id", sa.Text),
    sa.Column("author", sa.Text),
    sa.Column("source", sa.Text),
    sa.Column("extra", JSON),
    sa.Column("error", sa.Text),
    sa.Index(None, "text_id"),
)

pipelines = sa.Table(
    "pipelines",
    metadata,
    _id(),
    _required("digest", sa.Text),
    _required("definition", JSON),
    _required("facts", JSON),
    _now("used_at"),
    sa.UniqueConstraint("digest"),
)

pipeline_names = sa.Table(
    "pipeline_names",
    metadata,
    _key("name", sa.Text),
    _required("pipeline_id", sa.ForeignKey("pipelines.id")),
    # Whether an upgrade moves the name to the newly shipped pipeline of that name.
    _required("shipped", sa.Boolean, default="false"),
    _now("updated_at"),
)

adaptations = sa.Table(
    "adaptations",
    metadata,
    _id(),
    _required("owner", sa.Text),
    _required("name", sa.Text),
    sa.Column("key", sa.Text),
    _required("base", sa.Text),
    _required("posts", sa.Integer),
    _required("model_labelled", sa.Boolean),
    # While it runs: its posts, the job that embeds them, and their labels. The owner may delete
    # that corpus or job, which fails it.
    _required("corpus_id", sa.BigInteger),
    sa.Column("job_id", sa.BigInteger),
    sa.Column("marks", sa.LargeBinary),
    _count("attempts"),
    _now("due_at"),  # when the dispatcher may send it to a worker
    _required("state", sa.Text, default="'running'"),
    sa.Column("error", sa.Text),
    _required("labels", JSONB, default="'[]'"),
    _required("left_out", JSON),
    _now("created_at"),
    sa.UniqueConstraint("owner", "name"),
    sa.Index(None, "state"),
)

pipeline_files = sa.Table(
    "pipeline_files",
    metadata,
    _key("sha256", sa.Text),
    _key("part", sa.Integer),
    _required("data", sa.LargeBinary),
)

stages = sa.Table(
    "stages",
    metadata,
    _id(),
    _required("fingerprint", sa.Text),
    sa.UniqueConstraint("fingerprint"),
)

translations = _outputs(
    "translations",
    _required("status", sa.Text),
    sa.Column("note", sa.Text),
    sa.Column("language", sa.Text),
    sa.Column("translation", sa.Text),
    sa.Column("cosine", sa.REAL),
    sa.Column("precision", sa.Text),
)
embeddings = _outputs(
    "embeddings",
    _required("vectors", sa.LargeBinary),
    _required("tokens", sa.Text),
    sa.Column("language", sa.Text),
    sa.Column("precision", sa.Text),
)
scores = _outputs(
    "scores",
    _required("scores", sa.LargeBinary),
    _required("levels", sa.LargeBinary),
    sa.Column("precision", sa.Text),
)

jobs = sa.Table(
    "jobs",
    metadata,
    _id(),
    _required("corpus_id", _part_of("corpora")),
    sa.Column("key", sa.Text),
    # What shapes the result, fixed when the job is submitted.
    _required("pipeline_id", sa.ForeignKey("pipelines.id")),
    _required("pipeline_name", sa.Text),
    sa.Column("language", sa.Text),
    sa.Column("translate_to", sa.Text),
    _required("translate_id", sa.ForeignKey("stages.id")),
    _required("embed_id", sa.ForeignKey("stages.id")),
    _required("classify_id", sa.ForeignKey("stages.id")),
    _required("size", sa.BigInteger),
    _required("summary", JSON),
    _required("version", sa.Text),
    # How it is cut into shards.
    _count("cursor"),
    sa.Column("shard_size", sa.Integer),
    _required("seconds_per_post", JSONB, default="'{}'"),
    sa.Column("attended_until", Time),
    _now("admitted_at"),  # when its last shard was cut
    # How far it is.
    _required("state", sa.Text, default="'queued'"),
    sa.Column("error", sa.Text),
    _required("passed", JSONB, default="'{}'"),
    _required("statuses", JSONB, default="'{}'"),
    sa.Column("posts_per_second", sa.Double),
    sa.Column("marked_at", Time),
    _count("marked_posts"),
    _now("created_at"),
    sa.Column("started_at", Time),
    sa.Column("finished_at", Time),
    sa.UniqueConstraint("corpus_id", "key"),
    sa.Index(None, "state"),
)

# A shard's row is deleted when it is finished, so this table holds only the shards under way.
shards = sa.Table(
    "shards",
    metadata,
    _id(),
    _required("job_id", _part_of("jobs")),
    _required("start", sa.BigInteger),
    _required("stop", sa.BigInteger),
    _required("stage", sa.Text, default="'translate'"),
    _count("deaths"),
    sa.Column("queued_at", Time),  # null until a message is sent for this stage
    sa.Column("token", sa.Uuid),
    sa.Column("worker", sa.Text),
    sa.Column("leased_at", Time),
    sa.Column("leased_until", Time),
    sa.Index(None, "job_id"),
)

# Failures belong to a job, not to a text: a later job can retry without changing this export.
failures = sa.Table(
    "failures",
    metadata,
    _key("job_id", _part_of("jobs")),
    _key("position", sa.BigInteger),
    _required("text_id", sa.BigInteger),
    _required("note", sa.Text),
    sa.Index(None, "job_id", "text_id"),
)

# A worker's faults in a row on a job, which are no post's.
faults = sa.Table(
    "faults",
    metadata,
    _key("job_id", _part_of("jobs")),
    _key("worker", sa.Text),
    _required("stage", sa.Text),
    _required("cause", sa.Text),
    _required("count", sa.Integer, default="1"),
    _required("unwell", sa.Boolean, default="false"),
    _now("seen_at"),
)

heartbeats = sa.Table(
    "heartbeats",
    metadata,
    _key("name", sa.Text),
    _required("role", sa.Text),
    _required("slots", sa.Integer),
    sa.Column("problem", sa.Text),
    _now("seen_at"),
)

schedules = sa.Table(
    "schedules",
    metadata,
    _id(),
    _required("corpus_id", _part_of("corpora")),
    _required("pipeline_name", sa.ForeignKey("pipeline_names.name")),
    _required("cron", sa.Text),
    _required("timezone", sa.Text),
    _required("next_run_at", Time),
    sa.Column("last_job_id", sa.ForeignKey("jobs.id", ondelete="SET NULL")),
    sa.Column("watch", JSONB),
    sa.Column("delivery", JSONB),
    sa.UniqueConstraint("corpus_id", "pipeline_name", "cron", "timezone"),
)

runs = sa.Table(
    "runs",
    metadata,
    _id(),
    _required("schedule_id", _part_of("schedules")),
    _required("state", sa.Text),
    _required("note", sa.Text),
    sa.Column("job_id", sa.ForeignKey("jobs.id", ondelete="SET NULL")),
    _count("posts_added"),
    *(
        _required(name, ARRAY(sa.Text), default="'{}'")
        for name in ("notes", "problems", "delivered")
    ),
    _count("attempts"),  # by couriers, at its present state
    _now("due_at"),  # no courier takes it sooner
    _now("started_at"),
    sa.Column("finished_at", Time),
    sa.Index(None, "schedule_id", "id"),
    sa.Index(None, "state"),
)

# This only spares reading a file again. Whether a post is new is decided from the corpus itself.
watched_files = sa.Table(
    "watched_files",
    metadata,
    _key("corpus_id", _part_of("corpora")),
    _key("signature", sa.Text),
)

# A sample has `drawn` and `columns` if it is coded on the page, and `sheet` if it was uploaded.
samples = sa.Table(
    "samples",
    metadata,
    _id(),
    _required("corpus_id", _part_of("corpora")),
    sa.Column("job_id", sa.ForeignKey("jobs.id", ondelete="SET NULL")),
    _required("name", sa.Text),
    _required("size", sa.Integer),
    sa.Column("drawn", JSON),
    sa.Column("columns", JSON),  # what coders fill, each with its choices
    sa.Column("sheet", sa.LargeBinary),
    _now("created_at"),
    sa.UniqueConstraint("corpus_id", "name"),
)

coders = sa.Table(
    "coders",
    metadata,
    _id(),
    _required("sample_id", _part_of("samples")),
    _required("name", sa.Text),
    sa.Column("key_sha256", sa.Text),
    sa.UniqueConstraint("sample_id", "name"),
)

codings = sa.Table(
    "codings",
    metadata,
    _key("coder_id", _part_of("coders")),
    _key("number", sa.Integer),  # the post's place in the sample, from 1
    _required("marks", JSON),
)
