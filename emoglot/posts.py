"""A post, and a post with its labels: the records that every layer shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, get_args

import msgspec

Status = Literal["ok", "empty", "too_long", "unsupported_language", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)

MAX_POST_CHARS = 200_000
BATCH_CHARS = 8_000_000  # of the posts that are read or written together

EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
HOPE = "hope"
SENTIMENTS = ("negative", "neutral", "positive")
NEUTRAL = "neutral"  # what summaries call a scored post with no emotion
# A model's own labels for that. They keep their score, and are never listed as emotions.
NEUTRAL_LABELS = frozenset({NEUTRAL, "none", "no emotion", "no_emotion", "no-emotion"})


class Post(msgspec.Struct, array_like=True, gc=False):
    """One post as read. No string in it holds a NUL or a lone surrogate."""

    id: str
    text: str
    created_at: datetime | None = None  # in UTC
    author: str | None = None
    language: str | None = None  # what the platform or the file says, as a normalised code
    source: str | None = None  # the file that it came from
    extra: dict[str, Any] = {}  # the input's other columns, as JSON values
    error: str | None = None  # why the record could not be read; it becomes a `failed` row

    def chars(self) -> int:
        """The length of all its columns together, which budgets for memory go by."""
        extra = len(msgspec.json.encode(self.extra)) if self.extra else 0
        return extra + sum(map(len, filter(None, (self.id, self.text, self.author, self.source))))


class Labelled(msgspec.Struct, gc=False):
    """One row of results. When `ok`, it has `scores` and `levels` as `Scored` has them."""

    post: Post
    status: Status
    note: str | None = None
    language: str | None = None
    translation: str | None = None
    scores: Sequence[float] | None = None
    # 0 where the emotion is absent, else its intensity, or 1 if the pipeline gives none.
    levels: Sequence[int] | None = None
    encoder_precision: str | None = None
    translator_precision: str | None = None

    def chars(self) -> int:
        return self.post.chars() + len(self.translation or "")


def in_batches[Item](
    items: Iterable[Item], max_items: int, chars: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Yield batches that end at `max_items`, or sooner if they reach `BATCH_CHARS`."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += chars(item)
        if len(batch) >= max_items or total >= BATCH_CHARS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
