"""What the service says about its corpora, pipelines, jobs and schedules."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, get_args

lazy from emoglot.posts import Post

State = Literal["queued", "running", "done", "failed", "cancelled"]
STATES: tuple[State, ...] = get_args(State)
ACTIVE_STATES: tuple[State, ...] = ("queued", "running")
RunState = Literal["reading", "labelling", "writing", "done", "failed"]
Health = Literal["ok", "late", "failed"]
HEALTHS: tuple[Health, ...] = get_args(Health)
NIGHTLY = "0 3 * * *"
MAX_UPLOAD_FILES = 10_000
MAX_SAMPLE = 10_000
PREVIEW_CHARS = 2_000


@dataclass(frozen=True)
class Corpus:
    id: int
    name: str
    owner: str
    posts: int
    created_at: datetime
    last_job_id: int | None = None
    last_job_state: State | None = None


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

    @classmethod
    def of(cls, post: Post, max_chars: int = PREVIEW_CHARS) -> StoredPost:
        author = post.author and post.author[:max_chars]
        return cls(post.id[:max_chars], post.text[:max_chars], post.created_at, author)


@dataclass(frozen=True)
class Preview:
    """How files would be read. `refusal` says why they cannot be, and `columns` is still filled."""

    posts: list[StoredPost]
    format: str | None
    columns: list[tuple[str, str]]  # each one's name and first value
    roles: dict[str, str]  # the column taken for the text, id, date, author and language
    notes: list[str]
    refusal: str | None


@dataclass(frozen=True)
class FoundPost:
    """`labels` has the score of each label that the post was given."""

    position: int
    post: StoredPost
    status: str
    note: str | None
    language: str | None
    translation: str | None
    labels: dict[str, float]
    group: str | None  # its value in the column that was asked for


@dataclass(frozen=True)
class FoundPosts:
    """Ask again with `start=next` until `next` is null. Even an empty page may have a next."""

    posts: list[FoundPost]
    next: int | None


@dataclass(frozen=True)
class Choices:
    """What a job's posts can be searched by. Unless `complete`, rare values may be missing."""

    labels: list[str]
    languages: dict[str, str]  # code -> name, the commonest first
    columns: dict[str, list[str]]  # each with its commonest values
    numbers: list[str]  # the columns that hold numbers
    middle_day: date | None  # in UTC; None if the posts have no dates
    complete: bool


# A post's labels: true or false under each, or one of the choices under one such as `sentiment`.
type Marks = dict[str, bool | str]


@dataclass(frozen=True)
class Coder:
    """Someone who labels a sample on the page. They have done its first `labelled` posts."""

    id: int
    sample_id: int
    name: str
    invited: bool  # whether they have a key
    labelled: int


@dataclass(frozen=True)
class StoredSample:
    """Posts drawn for `coders` to label or, if `uploaded`, the labelled posts of a sheet."""

    id: int
    corpus_id: int
    job_id: int | None  # that it was drawn from or uploaded to, unless that was deleted
    name: str
    posts: int
    uploaded: bool
    coders: list[Coder]
    created_at: datetime


@dataclass(frozen=True)
class NamedPipeline:
    name: str
    digest: str
    labels: list[str]
    translates: bool
    updated_at: datetime
    side_heads: tuple[str, ...] = ()  # such as `sentiment`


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
class Watch:
    """The folder whose new posts a schedule takes in. `options` are those of `ReadOptions`."""

    folder: str
    options: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Delivery:
    """The folder where a schedule writes an export and a report, which compares the groups `by`."""

    folder: str
    format: str = "csv"
    pseudonymise: bool = False
    by: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """One run of a schedule. `job_id` holds the current results, and may be an earlier run's.

    `note` says how it is going or how it ended. `notes` say what became of each new file, and
    `problems` name the files that could not be taken in. `delivered` are the files written.
    """

    job_id: int | None
    started: bool
    note: str
    id: int
    state: RunState
    posts_added: int
    notes: list[str]
    problems: list[str]
    delivered: list[str]
    waiting: str | None
    started_at: datetime
    finished_at: datetime | None

    @property
    def active(self) -> bool:
        return self.finished_at is None


@dataclass(frozen=True)
class AdaptedLabel:
    """What adapting did for one label. `f1_after` is cross-validated, and `note` says why not."""

    label: str
    posts: int  # that have the label
    f1_before: float | None
    f1_after: float | None
    outcome: Literal["adapted", "kept", "learned", "left_out"]
    note: str | None = None


@dataclass(frozen=True)
class Adaptation:
    """A pipeline of one owner's. Once `state` is done, a job can name it as `pipeline`."""

    id: int
    name: str
    pipeline: str
    base: str
    posts: int
    model_labelled: bool
    state: Literal["running", "done", "failed"]
    job_id: int | None  # the job that is embedding its posts, which shows the progress
    error: str | None
    labels: list[AdaptedLabel]
    left_out: dict[str, int]  # why -> how many posts
    created_at: datetime

    @property
    def active(self) -> bool:
        return self.state == "running"


@dataclass(frozen=True)
class Schedule:
    """`when` is its times in words. `health` is `failed` until a later run succeeds."""

    id: int
    corpus_id: int
    pipeline: str
    cron: str
    timezone: str
    next_run_at: datetime
    last_run_at: datetime | None
    last_job_id: int | None
    last_note: str | None
    when: str
    watch: Watch | None
    delivery: Delivery | None
    health: Health
    last_run: Run | None


@dataclass(frozen=True)
class Times:
    """A cron expression in words, and the next few times that it names."""

    when: str
    next_runs: list[datetime]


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
