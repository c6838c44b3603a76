"""Labelled posts, from any file that emoglot reads."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import inf
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from emoglot.corpus import Reader, ReadOptions
from emoglot.corpus.inputs import Input
from emoglot.errors import InputError
from emoglot.posts import EMOTIONS, NEUTRAL, NEUTRAL_LABELS, Post

UNKNOWN = -1

_LABEL_COLUMNS = ("label", "labels", "emotion", "emotions")
_LEVELS = {"": UNKNOWN, "false": 0, "true": 1, "no": 0, "yes": 1}
_LEVELS |= dict.fromkeys(["x", "✓", "✔", "✔\ufe0f", "☑", "☑\ufe0f", "✅", "√"], 1)
_LEVELS |= {str(level): level for level in range(4)}


class LabelOptions(msgspec.Struct, frozen=True):
    """Where a file keeps its labels: in a column each, or as names in one column."""

    labels: tuple[str, ...] = ()  # if empty, those that the files use
    column: str | None = None
    renames: dict[str, str] = {}

    def folded_renames(self) -> dict[str, str]:
        return {fold(old): fold(new) for old, new in self.renames.items()}


@dataclass(frozen=True)
class Dataset:
    labels: tuple[str, ...]
    posts: list[Post]
    levels: NDArray[np.int8]  # (posts, labels): UNKNOWN, 0 if absent, else 1 or the intensity
    mixed: NDArray[np.bool_]  # (posts,): whether a post also has a label outside `labels`
    left_out: Counter[str]  # why -> how many posts

    @classmethod
    def of(cls, labels: Sequence[str], posts: Sequence[Post], levels: ArrayLike) -> Dataset:
        """Return a dataset from labels that are in no file."""
        table = np.asarray(levels, np.int8).reshape(len(posts), len(labels))
        return cls(tuple(labels), list(posts), table, np.zeros(len(posts), bool), Counter())

    @property
    def texts(self) -> list[str]:
        return [post.text for post in self.posts]

    def identity(self) -> object:
        """Return a JSON value that changes when anything that is trained on does."""
        return [self.labels, self.texts, self.levels.tobytes()]

    def take(self, chosen: NDArray[np.bool_]) -> Dataset:
        posts = [self.posts[index] for index in np.flatnonzero(chosen)]
        return replace(self, posts=posts, levels=self.levels[chosen], mixed=self.mixed[chosen])


def read_labelled(
    paths: Sequence[str | Path],
    options: ReadOptions,
    label_options: LabelOptions,
) -> Dataset:
    """Read the files as one dataset. Posts that cannot be used are counted in `left_out`."""
    return label_posts(read_posts(paths, options), label_options)


def read_posts(
    paths: Sequence[str | Path] | Sequence[Input],
    options: ReadOptions,
    max_posts: float = inf,
    max_chars: float = inf,
) -> list[Post]:
    """Return all the files' posts, or refuse them if any is lost or there are too many."""
    posts, chars = [], 0
    with Reader(paths, options) as reader:
        for post in reader:
            posts.append(post)
            if len(posts) > max_posts or (chars := chars + post.chars()) > max_chars:
                raise InputError(
                    f"These files have more than {max_posts:,} posts or {max_chars:,} characters. "
                    "Give a sample of them."
                )
    if reader.summary.problems:
        raise InputError(" ".join(reader.summary.problems))
    return posts


def find_labels(
    posts: Sequence[Post], known: Sequence[str], label_options: LabelOptions
) -> tuple[str, ...]:
    """Return the labels that the posts have: first those among `known`, then any other.

    Where each label has a column, any further column of nothing but marks is a label too.
    """
    renames, wanted = label_options.folded_renames(), [fold(label) for label in known]
    found: dict[str, None] = {}
    for _, own in groupby(filter(_usable, posts), lambda post: post.source):
        rows = list(own)
        cells = [
            {renames.get(fold(k), fold(k)): _LEVELS.get(fold(v)) for k, v in post.extra.items()}
            for post in rows
        ]
        names = dict.fromkeys(name for row in cells for name in row)
        columns = [label for label in wanted if label in names]
        if label_options.column or (not columns and names.keys() & _LABEL_COLUMNS):
            given = (_marks(post, label_options.column, (), renames)[0] for post in rows)
            found |= dict.fromkeys(sorted({name for marks in given for name in marks}))
            continue
        found |= dict.fromkeys(columns)
        unread = [
            row
            for row in cells
            if columns and all(row.get(name, UNKNOWN) == UNKNOWN for name in [*columns, NEUTRAL])
        ]
        for name in names:
            # A 0 in a row that nobody has labelled came with the post, as under `is_retweet`.
            only_marks = {1} < {row.get(name, UNKNOWN) for row in cells} <= {UNKNOWN, 0, 1}
            if only_marks and not any(row.get(name) == 0 for row in unread):
                found[name] = None
    others = (name for name in found if name not in wanted and name not in NEUTRAL_LABELS)
    return (*(label for label in known if fold(label) in found), *others)


def label_posts(
    posts: Sequence[Post],
    label_options: LabelOptions,
    keep_others: bool = False,
) -> Dataset:
    """With `keep_others`, a post that has only other labels stays, as having none of these."""
    left_out = Counter("unreadable" if p.error else "empty" for p in posts if not _usable(p))
    posts = [post for post in posts if _usable(post)]

    renames = label_options.folded_renames()
    wanted = [fold(label) for label in label_options.labels]
    marks = [_marks(post, label_options.column, wanted or EMOTIONS, renames) for post in posts]
    found = {name for given, _ in marks for name, level in given.items() if level > 0}
    wanted = wanted or sorted(found - NEUTRAL_LABELS)

    kept, levels, mixed = [], [], []
    for post, (given, unnamed) in zip(posts, marks, strict=True):
        row = [given.get(label, unnamed) for label in wanted]
        others = given.keys() - wanted - NEUTRAL_LABELS
        if others and not keep_others and max(row, default=0) <= 0:
            left_out[f"labelled {min(others)}"] += 1
        elif max(row, default=0) == UNKNOWN:
            left_out["unlabelled"] += 1
        else:
            kept.append(post)
            levels.append(row)
            mixed.append(bool(others))
    if not found & set(wanted):
        raise InputError(
            f"No post has any of the labels {', '.join(wanted or EMOTIONS)}. The files' labels "
            f"are: {', '.join(sorted(found)[:30]) or 'none'}. Rename them with a label map, as in "
            "happiness=joy."
        )
    labels = label_options.labels or tuple(wanted)
    return Dataset(labels, kept, np.array(levels, np.int8), np.array(mixed), left_out)


def read_label_map(entries: Sequence[str]) -> dict[str, str]:
    """Merge `OLD=NEW` pairs and JSON files, each either {old: new} or {new: [old, ...]}."""
    renames = {}
    for entry in entries:
        old, equals, new = entry.partition("=")
        if equals and not Path(entry).is_file():
            renames[old] = new
            continue
        try:
            text = Path(entry).read_text(encoding="utf-8-sig")
            table = msgspec.json.decode(text, type=dict[str, str | list[str]])
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise InputError(f"{entry} is neither OLD=NEW nor a label map: {error}") from None
        for key, value in table.items():
            renames |= {key: value} if isinstance(value, str) else dict.fromkeys(value, key)
    return renames


def _usable(post: Post) -> bool:
    return not post.error and bool(post.text.strip())


def _marks(
    post: Post, column: str | None, labels: Sequence[str], renames: Mapping[str, str]
) -> tuple[dict[str, int], int]:
    """Return the levels that a post states, and the level of a label that it does not name."""
    cells = {fold(name): value for name, value in post.extra.items()}
    if column is None:
        levels: dict[str, int] = {}
        for name, value in cells.items():
            if (label := renames.get(name, name)) in labels:
                levels[label] = max(levels.get(label, UNKNOWN), _level(value, name, post))
        if levels:
            return _ticked(levels, cells, post), UNKNOWN
    for name in [fold(column)] if column else _LABEL_COLUMNS:
        if name in cells:
            value = cells[name]
            parts = value if isinstance(value, list) else re.split(r"[|,;]", fold(value))
            names = [fold(part).strip("[]'\" ") for part in parts]
            return {renames.get(name, name): 1 for name in names if name}, 0
    raise InputError(
        f"{post.source} has no labels for the post {post.id}. Its other columns are: "
        f"{', '.join(post.extra) or 'none'}. Name the label column, which holds the labels' "
        "names, or name the labels, if each has a column."
    )


def _ticked(levels: dict[str, int], cells: Mapping[str, Any], post: Post) -> dict[str, int]:
    """With a column for neutral, a labeller ticks only what is there: the row's blanks are 0."""
    if NEUTRAL not in cells or fold(cells[NEUTRAL]) not in _LEVELS:
        return levels
    felt = any(level > 0 for label, level in levels.items() if label != NEUTRAL)
    neutral = _LEVELS[fold(cells[NEUTRAL])] > 0
    # An emotion that is not asked for still shows that the row was read.
    emotion = any(_LEVELS.get(fold(cells.get(name)), 0) > 0 for name in EMOTIONS)
    if neutral and emotion:
        raise InputError(f"{post.source} marks the post {post.id} as {NEUTRAL} and as not.")
    return (
        {label: max(0, level) for label, level in levels.items()}
        if felt or neutral or emotion
        else levels
    )


def _level(value: Any, column: str, post: Post) -> int:
    if (level := _LEVELS.get(fold(value))) is None:
        raise InputError(
            f"{post.source} has {str(value)[:20]!r} under {column} for the post {post.id}, where "
            "0, 1, 2, 3 or nothing belongs. If the labels are names, name the label column."
        )
    return level


def fold(value: Any) -> str:
    """Return a cell or a name in one spelling: spreadsheets turn 1 into 1.0, and true into TRUE."""
    return "" if value is None else str(value).strip().casefold().removesuffix(".0")
