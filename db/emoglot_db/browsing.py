"""Searching a job's finished posts. No index is kept for it, so a search goes on in steps."""

import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from statistics import median_high
from typing import Any

from sqlalchemy import Connection

from emoglot.errors import InputError
from emoglot.exports import Rows
from emoglot.languages.codes import language_name
from emoglot.posts import NEUTRAL, NEUTRAL_LABELS, Labelled
from emoglot.records import Choices, FoundPost, FoundPosts, StoredPost
from emoglot_db import results
from emoglot_db.engine import fetch
from emoglot_db.job_corpus import stored_columns
from emoglot_db.outputs import FAILURE, SLICE, STATUS, TEXT, TRANSLATION, output_of
from emoglot_db.results import Results

STEP_POSTS = 10_000
SEARCH_SECONDS = 0.4
SHOWN_CHARS = 10_000
SURVEYED_POSTS = 2_000
LISTED_VALUES = 50
_NUMBER = re.compile(r"-?[\d.,]+(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Search:
    """What a post must meet. None asks nothing."""

    label: str | None = None
    status: str | None = None
    language: str | None = None
    column: str | None = None
    value: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    words: str | None = None


def search(db: Connection, found: Results, wanted: Search, start: int, limit: int) -> FoundPosts:
    conditions, values = _conditions(found, wanted)
    query = f"""SELECT p.position, left({_cell(found, wanted.column)}, 1000) FROM posts p
        WHERE {" AND ".join([SLICE, *conditions])} ORDER BY p.position LIMIT %(limit)s"""
    steps = [
        (first, min(first + STEP_POSTS, stop))
        for begin, stop in found.spans
        for first in range(max(begin, start), stop, STEP_POSTS)
    ]
    deadline = time.monotonic() + SEARCH_SECONDS
    groups: dict[int, str | None] = {}
    following = None
    for first, stop in steps:
        # One post more than asked tells whether there is a next page.
        step = {"start": first, "stop": stop, "limit": limit + 1 - len(groups)}
        groups.update(fetch(db, query, **found.keys, **values, **step))
        if len(groups) > limit:
            following = groups.popitem()[0]
            break
        if time.monotonic() > deadline and stop < steps[-1][1]:
            following = stop
            break
    rows = results.pick(db, found, list(groups), ())
    posts = [_shown(found, row, *group) for row, group in zip(rows, groups.items(), strict=True)]
    return FoundPosts(posts, following)


def _conditions(found: Results, wanted: Search) -> tuple[list[str], dict[str, Any]]:
    """Return SQL conditions on the post `p`, the cheapest first, and their parameters."""
    if wanted.value and not wanted.column:
        raise InputError("Name the column that should have this value.")
    patterns = _patterns(wanted.words or "")
    status = f"""(SELECT {STATUS} FROM (SELECT) one
        LEFT JOIN {FAILURE} f ON true LEFT JOIN {TRANSLATION} t ON true)"""
    conditions = [
        wanted.since and "p.created_at >= %(since)s",
        wanted.before and "p.created_at < %(before)s",
        wanted.value and f"{_cell(found, wanted.column)} = %(value)s",
        patterns and f"(SELECT text ~ ALL(%(patterns)s) FROM {TEXT} x)",
        wanted.language and f"(SELECT language FROM {TRANSLATION} t) = %(language)s",
        wanted.label and _has(found, wanted.label),
        wanted.status and f"{status} = %(status)s",
        # A post that failed in this job may have the results of another job.
        wanted.label and f"{status} = 'ok'",
        wanted.language and f"{status} <> 'failed'",
    ]
    return [sql for sql in conditions if sql], vars(wanted) | {"patterns": patterns}


def _patterns(words: str) -> list[str]:
    """Return a regular expression for each word or quoted phrase, in any letter case."""

    # Both cases are spelt out, since Postgres's own case folding depends on its locale.
    def letter(char: str) -> str:
        cases = {char, char.lower(), char.upper(), *("σς" if char in "σςΣ" else "")}
        singles = sorted(case for case in cases if len(case) == 1)
        return f"[{''.join(singles)}]" if singles[1:] else re.escape(char)

    terms = (phrase or word for phrase, word in re.findall(r'["“]([^"”]+)["”]|(\S+)', words))
    return [r"\s+".join("".join(map(letter, word)) for word in term.split()) for term in terms]


def _columns(found: Results) -> dict[str, str]:
    """Return the SQL of each column that groups posts, by the name that findings know it by."""
    stored = stored_columns(found.layout).items()
    return {name: sql.replace("%", "%%") for name, sql in stored if name not in ("id", "text")}


def _cell(found: Results, column: str | None) -> str:
    if column is None:
        return "NULL::text"
    if column not in (columns := _columns(found)):
        raise InputError(f"There is no column {column!r}. Try {', '.join(columns)}.")
    return f"({columns[column]})"


def _labels(found: Results) -> dict[str, int | None]:
    """Return each label's place among a row's scores. `neutral`, for no emotion, has none."""
    own = found.layout.labels
    sides = [name for head in found.layout.side_heads for name in head.score_names]
    emotions = {label: n for n, label in enumerate(own) if label.lower() not in NEUTRAL_LABELS}
    return {**emotions, NEUTRAL: None, **{name: n for n, name in enumerate(sides, len(own))}}


def _emotions(found: Results) -> list[int]:
    return [n for n in _labels(found).values() if n is not None and n < len(found.layout.labels)]


def _has(found: Results, label: str) -> str:
    if label not in (labels := _labels(found)):
        raise InputError(f"There is no label {label!r}. Try {', '.join(labels)}.")
    place = labels[label]
    given = " OR ".join(
        f"get_byte(levels, {n}) > 0" for n in (_emotions(found) if place is None else [place])
    )
    return f"(SELECT ({given}) = {place is not None} FROM {output_of('scores', 'classify')} s)"


def _shown(found: Results, row: Labelled, position: int, group: str | None) -> FoundPost:
    labels = {}
    if row.status == "ok" and row.scores and row.levels:
        scores, levels, emotions = row.scores, row.levels, _emotions(found)
        for label, place in _labels(found).items():
            if place is not None and levels[place]:
                labels[label] = scores[place]
            elif place is None and not any(levels[n] for n in emotions):
                labels[label] = 1 - max(scores[n] for n in emotions)
    post = StoredPost.of(row.post, SHOWN_CHARS)
    translation = row.translation and row.translation[:SHOWN_CHARS]
    return FoundPost(position, post, row.status, row.note, row.language, translation, labels, group)


def choices(db: Connection, found: Results) -> Choices:
    surveyed = random.Random(0).sample(range(found.posts), min(found.posts, SURVEYED_POSTS))
    rows = fetch(
        db,
        f"""SELECT t.language, p.created_at::date, left(p.author, 1000), p.source,
            (SELECT json_object_agg(key, value) FROM json_each_text(p.extra)
                WHERE length(value) <= 200)
        FROM posts p LEFT JOIN {TRANSLATION} t ON true
        WHERE p.corpus_id = %(corpus_id)s AND p.position = ANY(%(surveyed)s::int8[])""",
        **found.keys,
        surveyed=surveyed,
    )
    extras = Rows(found.layout).inputs
    names = {key: name for name, key in extras.items()}
    values = {name: Counter[str]() for name in _columns(found)}
    for *_, author, source, extra in rows:
        cells = {names[key]: value for key, value in (extra or {}).items()}
        for name, value in (cells | {"author": author, "source": source}).items():
            if value:
                values[name][value] += 1
    languages = Counter(language for language, *_ in rows if language)
    days = [day for _, day, *_ in rows if day]
    return Choices(
        list(_labels(found)),
        {code: language_name(code) for code, _ in languages.most_common()},
        {name: [v for v, _ in seen.most_common(LISTED_VALUES)] for name, seen in values.items()},
        [name for name in extras if values[name] and all(map(_NUMBER.fullmatch, values[name]))],
        median_high(days) if days else None,
        found.posts <= SURVEYED_POSTS,
    )
