"""Which of a file's posts a corpus already has.

This is worked out from the corpus itself, with no other record to keep in step. So it holds
however a post came in, and wherever a courier was stopped.
"""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Engine

from emoglot.corpus import Summary
from emoglot.posts import Post
from emoglot_db import errands
from emoglot_db.engine import transact

# Fewer posts than this may be in another file by chance, as "good morning" is.
TELLING_POSTS = 5
_ROW_NUMBER_DIGITS = 9


def _own_id(post_id: str) -> str | None:
    """A small number may only count the rows, and then changes when rows are added above it."""
    return None if post_id.isdecimal() and len(post_id) <= _ROW_NUMBER_DIGITS else post_id


def _key(post_id: str, text: str, created_at: datetime | None, author: str | None) -> int:
    return hash((_own_id(post_id), text, created_at, author or None))


@dataclass(frozen=True)
class FilePosts:
    """`is_identified` marks posts that are the same post in whichever file they are found."""

    keys: NDArray[np.int64]
    is_identified: NDArray[np.bool_]
    ends_broken: bool

    @classmethod
    def of(cls, posts: Iterable[Post]) -> FilePosts:
        keys, identified, broken = array("q"), bytearray(), False
        for post in posts:
            keys.append(_key(post.id, post.text, post.created_at, post.author))
            identified.append(bool(post.created_at and (post.author or _own_id(post.id))))
            broken = post.error is not None
        return cls(np.array(keys, np.int64), np.array(identified, np.bool_), broken)


class KnownPosts:
    """A corpus's posts as hashes, in 24 bytes a post. A part is the posts that one file added."""

    def __init__(self, engine: Engine, corpus_id: int) -> None:
        self._engine, self._corpus_id = engine, corpus_id
        self._keys = np.empty(0, np.int64)  # by position
        self._sorted_keys, self._positions = self._keys, self._keys

    def catch_up(self, size: int, summary: Summary) -> None:
        """Take in the posts that have been appended since the last call."""
        new = np.fromiter(self._stored_keys(size), np.int64)
        order = np.argsort(new)
        places = np.searchsorted(self._sorted_keys, new[order])
        self._sorted_keys = np.insert(self._sorted_keys, places, new[order])
        self._positions = np.insert(self._positions, places, order + len(self._keys))
        self._keys = np.concatenate([self._keys, new])
        self._sources = np.array([part.source for part in summary.parts], object)
        self._sizes = np.array([part.posts for part in summary.parts], np.int64)

    def _stored_keys(self, size: int) -> Iterator[int]:
        start = len(self._keys)
        while start < size:
            read = partial(errands.stored_posts, corpus_id=self._corpus_id, start=start, stop=size)
            rows = transact(self._engine, read)
            start += len(rows)
            yield from (_key(*row) for row in rows)

    def find(self, posts: FilePosts, sources: Iterable[str]) -> NDArray[np.bool_]:
        """Flag the posts that the corpus has. A post that the file repeats is counted each time."""
        keys, first, inverse, counts = np.unique_all(posts.keys)
        # Each stored post that is also in the file: which of `keys` it is, and its part.
        starts = np.searchsorted(self._sorted_keys, keys, "left")
        matches = np.searchsorted(self._sorted_keys, keys, "right") - starts
        key = np.repeat(np.arange(len(keys)), matches)
        position = self._positions[starts[key] + _ranks(matches)]
        part = np.searchsorted(np.cumsum(self._sizes), position, "right")

        is_earlier_version = self._earlier_versions(posts.keys[0], sources, key, part, counts)
        is_same_post = posts.is_identified[first][key] | is_earlier_version[part]
        stored = np.bincount(key[is_same_post], minlength=len(keys))
        nth_copy = np.empty(len(inverse), np.int64)
        nth_copy[np.argsort(inverse, kind="stable")] = _ranks(counts)
        return nth_copy < stored[inverse]

    def _earlier_versions(
        self,
        first_key: int,
        sources: Iterable[str],
        key: NDArray[np.int64],
        part: NDArray[np.int64],
        counts: NDArray[np.int64],
    ) -> NDArray[np.bool_]:
        """Flag the parts that are a version of the file: over half of either is in the other.

        A part too small to tell by that must also start the file, or come from a file of the
        same name as this one or as another such part.
        """
        pairs, copies = np.unique_counts(part * len(counts) + key)
        pair_part, pair_key = np.divmod(pairs, len(counts))
        shared = np.bincount(pair_part, np.minimum(copies, counts[pair_key]), len(self._sizes))
        is_telling = np.bincount(pair_part, minlength=len(self._sizes)) >= TELLING_POSTS
        mostly = (2 * shared > self._sizes) | (is_telling & (2 * shared > counts.sum()))
        starts_file = self._keys[np.cumsum(self._sizes) - self._sizes] == first_key
        names = {*sources, *self._sources[mostly & (is_telling | starts_file)]}
        return mostly & np.array([source in names for source in self._sources], np.bool_)


def _ranks(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return 0, 1, 2, 0, 1 for the counts 3 and 2."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
