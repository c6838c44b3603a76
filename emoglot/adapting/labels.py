"""The labelled posts that adapt a pipeline, checked before any model is loaded."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from pathlib import Path

from msgspec import structs

from emoglot.corpus import ReadOptions, Summary
from emoglot.corpus.inputs import Input
from emoglot.corpus.platforms.emoglot_export import unescape_formula
from emoglot.corpus.summary import printable
from emoglot.datasets.cross_fitting import MAX_POSTS
from emoglot.datasets.labelled import (
    UNKNOWN,
    Dataset,
    LabelOptions,
    find_labels,
    fold,
    label_posts,
    read_posts,
)
from emoglot.errors import InputError
from emoglot.exports import Layout, Rows
from emoglot.pipeline.definition import Definition
from emoglot.posts import NEUTRAL, NEUTRAL_LABELS, Post
lazy from emoglot.statistics.marks import MarkError, read_marks
lazy from emoglot.statistics.sheets import some

MIN_POSTS = 20
MAX_CHARS = 50_000_000  # of all the posts' columns together
MAX_LABELS = 50
_MAX_LABEL_CHARS = 100
_SHEET_COLUMNS = {"position", NEUTRAL}


@dataclass(frozen=True)
class Labels:
    dataset: Dataset
    model_labelled: bool = False


def read_labels(
    paths: Sequence[str | Path] | Sequence[Input],
    base: Definition,
    options: ReadOptions,
    label_options: LabelOptions,
) -> Dataset:
    """Read the labels that `label_options` names, or else all that the files have."""
    posts = read_posts(paths, options, MAX_POSTS, MAX_CHARS)
    _drop_empty_columns(posts)
    names = label_options.labels or find_labels(posts, base.score_names, label_options)
    if len(names) > MAX_LABELS:
        raise InputError(
            f"Adapting takes at most {MAX_LABELS} labels, and these posts have {len(names):,}. "
            "Name the labels to use."
        )
    for _, own in groupby(posts, lambda post: post.source):
        rows = [post for post in own if post.text.strip()]
        if rows and {fold(column) for column in rows[0].extra} >= _SHEET_COLUMNS:
            _read_sheet(rows, names, base, label_options.folded_renames())
    dataset = label_posts(posts, structs.replace(label_options, labels=names), keep_others=True)
    return _blanks_as_zeros(dataset, Counter(p.source for p in posts if p.text.strip()))


def _blanks_as_zeros(dataset: Dataset, rows: Counter[str | None]) -> Dataset:
    """In a column that has ticks and no 0, a blank means no. `rows` counts each file's posts."""
    levels, start = dataset.levels.copy(), 0
    for source, posts in groupby(dataset.posts, lambda post: post.source):
        own = levels[start : (start := start + len(list(posts)))]
        has_zero = (own == 0).any(axis=0)
        if not has_zero.any() and len(own) < rows[source]:
            raise InputError(
                f"{source} has only ticks, so a post without one may be neutral or may not have "
                f"been read. Tick the neutral ones in a column named {NEUTRAL}."
            )
        own[(own == UNKNOWN) & (own > 0).any(axis=0) & ~has_zero] = 0
    return replace(dataset, levels=levels)


def _read_sheet(
    posts: Sequence[Post], names: Sequence[str], base: Definition, renames: Mapping[str, str]
) -> None:
    """Put 0, 1 or nothing in place of a checking sheet's marks, read as the check reads them."""
    rows = [{renames.get(fold(k), fold(k)): fold(v) for k, v in p.extra.items()} for p in posts]
    emotions = [fold(label) for label in base.labels if fold(label) not in NEUTRAL_LABELS]
    further = {fold(name): () for name in names if fold(name) not in (*emotions, NEUTRAL)}
    cells = {own: [row.get(own, "") for row in rows] for own in (*emotions, NEUTRAL, *further)}
    try:
        marks, labelled, _ = read_marks(cells, emotions, further, len(posts))
    except MarkError as error:
        places = some([f"position {row['position']}" for row in compress(rows, error.rows)])
        raise InputError(f"{posts[0].source} {error.fault}: {places}. {error.advice}") from None
    if not labelled.any():
        raise InputError(f"{posts[0].source} has no labelled post. Mark each post's emotions.")
    for n, post in enumerate(posts):
        if str(post.source).lower().endswith(".csv"):  # where "@ann" is written "'@ann"
            post.text = unescape_formula(post.text)
        post.extra = dict.fromkeys(names)
        if labelled[n]:
            post.extra |= {label: int(own[n]) for label, own in marks.items() if label != NEUTRAL}


def _drop_empty_columns(posts: Sequence[Post]) -> None:
    """A coder who left a whole column empty may not have coded that label."""
    used = {(p.source, name) for p in posts for name, cell in p.extra.items() if fold(cell)}
    for post in posts:
        post.extra = {
            name: cell
            for name, cell in post.extra.items()
            if (post.source, name) in used or fold(name) == NEUTRAL
        }


def usable(dataset: Dataset, base: Definition, thresholds: Mapping[str, object]) -> Dataset:
    """Return the dataset with its labels spelt as the pipeline spells them, or refuse it.

    `thresholds` are those among the pipeline's facts.
    """
    if base.adaptation:
        raise InputError(
            f"The pipeline {base.name} is adapted already. Start from {base.adaptation.base} "
            "again, with the earlier labels and the new ones together."
        )
    if None in thresholds.values():
        raise InputError(
            f"The pipeline {base.name} gives each post exactly one label, and adapting decides "
            "each label by itself. Start from one such as default."
        )
    require_enough(len(dataset.posts))
    spellings = {name.casefold(): name for name in base.score_names}
    kept = [n for n, name in enumerate(dataset.labels) if name.casefold() not in NEUTRAL_LABELS]
    names = tuple(spellings.get(dataset.labels[n].casefold(), dataset.labels[n]) for n in kept)
    if not names:
        raise InputError(f"Adapting needs a label besides {NEUTRAL}.")
    _check_names(names, base)
    return replace(dataset, labels=names, levels=dataset.levels[:, kept])


def require_enough(posts: int) -> None:
    if posts < MIN_POSTS:
        raise InputError(
            f"Adapting needs at least {MIN_POSTS} different labelled posts that the pipeline can "
            f"score, and has {posts}. About 300 bring a clear gain."
        )


def _check_names(names: Sequence[str], base: Definition) -> None:
    """A new label's columns must be its own: `pride` and `has_pride`."""
    exclusive = {n for h in base.side_heads if h.activation == "softmax" for n in h.score_names}
    new = [name for name in names if name not in base.score_names]
    columns = [*Rows(Layout.of(base, Summary())).names, *new, *(f"has_{name}" for name in new)]
    uses = Counter(column.casefold() for column in columns)
    for name in names:
        if name in exclusive:
            cause = "its labels exclude each other, and stay as they are"
        elif name not in new:
            continue
        elif uses[name.casefold()] > 1 or uses[f"has_{name}".casefold()] > 1:
            cause = "the results have such a column already"
        elif name.isdigit() or "|" in name or not name.isprintable():
            cause = "a label's name is printable, holds no | and is not a number"
        elif len(name) > _MAX_LABEL_CHARS:
            cause = f"a label's name has at most {_MAX_LABEL_CHARS} characters"
        else:
            continue
        raise InputError(
            f"{printable(name)!r} cannot be a label here: {cause}. Rename it or leave it out."
        )
