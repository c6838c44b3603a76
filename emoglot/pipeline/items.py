"""What the stages take and give, one item a post.

    Source ─translate→ Prepared;  Passage ─embed→ Embedding ─classify→ Scored

A `precision` says where and how a model computed, such as "cpu int8" or "cuda float16".
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

lazy from emoglot.posts import Status

SCORE_STEPS = 10_000  # scores are rounded to 4 places


class Source(NamedTuple):
    """A post's text. `language` is the platform's hint or, if `certain`, the user's word."""

    text: str
    language: str | None = None
    certain: bool = False


class Prepared(NamedTuple):
    """A post's status and language. Only an `ok` post goes on to the later stages."""

    status: Status
    note: str | None = None
    language: str | None = None
    translation: str | None = None
    cosine: float | None = None  # between a post and its translation, for reports
    precision: str | None = None  # the translator's


class Passage(NamedTuple):
    """What the encoder reads: a post's translation if it has one, else its text."""

    text: str
    language: str | None = None


class Embedding(NamedTuple):
    vectors: NDArray[np.float16 | np.float32]  # (windows, width); a short post has one window
    tokens: Sequence[str] = ("",)  # each window's, in lower case and joined, for n-gram models
    language: str | None = None  # the passage's, which chose the encoder and chooses the head
    precision: str | None = None
    packed: bytes | None = None  # the same vectors in 6 bits a number, if they were rounded to that


class Scored(NamedTuple):
    """A post's results, for the pipeline's labels and then for those of each side head."""

    scores: list[float]  # rounded to 4 places
    levels: list[int]  # 0 where the label is absent
    precision: str | None = None  # the encoder's
