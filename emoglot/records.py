"""What the service says about its corpora, pipelines, jobs and schedules."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

State = Literal["queued", "running", "done", "failed", "cancelled"]
STATES: tuple[State, ...] = get_args(State)
ACTIVE_STATES: tuple[State, ...] = ("queued", "running")
NIGHTLY = "0 3 * * *"
MAX_UPLOAD_FILES = 10_000
MAX_SAMPLE = 10_000


@dataclass(frozen=True)
class Corpus:
    id: int
    name: str
    owner: str
    posts: int
    created_at: datetime


@dataclass(frozen=True)
class Upload:
    """What one upload added. `problems` names input that was lost, such as a cut archive."""

    corpus_id: int
    posts: int
    notes: list[str]
    problems: list[str]


@dataclass(frozen=True)
class StoredPost:
    id: str
    text: str
    created_at: datetime | None
    author: str | None


@dataclass(frozen=True)
class NamedPipeline:
    name: str
    digest: str
    labels: list[str]
    translates: bool
    updated_at: datetime


@dataclass(frozen=True)
class Job:
    """`stages` counts the posts past each stage, and `statuses` the finished posts."""

    id: int
    corpus_id: int
    pipeline: str
    language: str | None
    state: State
    posts: int
    finished: int
    stages: dict[str, int]
    statuses: dict[str, int]
    posts_per_second: float | None
    seconds_left: float | None
    waiting: str | None
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE_STATES


@dataclass(frozen=True)
class Schedule:
    id: int
    corpus_id: int
    pipeline: str
    cron: str
    timezone: str
    next_run_at: datetime
    last_run_at: datetime | None
    last_job_id: int | None
    last_note: str | None


@dataclass(frozen=True)
class Run:
    """One run of a schedule. `job_id` holds the current results, and may be an earlier run's."""

    job_id: int | None
    started: bool
    note: str


@dataclass(frozen=True)
class Movement:
    """How many posts had one emotion in each of two jobs, among those that both scored."""

    before: int
    after: int
    gained: int
    lost: int


@dataclass(frozen=True)
class Diff:
    """Two jobs on one corpus, compared post by post. `statuses` has keys like `failed>ok`."""

    compared: int
    only_before: int
    only_after: int
    changed: int
    statuses: dict[str, int]
    emotions: dict[str, Movement]
