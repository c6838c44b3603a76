"""What a coder's marks mean: ones, ticks, crosses, zeros and blanks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from emoglot.datasets.labelled import fold
from emoglot.posts import NEUTRAL
from emoglot.statistics.labelled_corpus import Floats, Mask

_YES = (
    "1 2 3 1,0 1.00 1,00 + * • ● ○ 〇 ◯ ✓ ✔ ☑ ✅ √ 🗸 v t y j s true yes ja oui si sí sì sim да так "
    "tak evet ya 是 はい 네 نعم wahr vrai verdadero verdadeiro vero waar истина"
)
_NO = (
    "0 0,0 0.00 0,00 - – — ☐ f n false no nein non não nee nie нет ні hayır tidak 否 いいえ لا "
    "falsch faux falso onwaar ложь"
)
_LETTERS_X, _CROSSES = "x х ｘ ☒", "✗ ✘ × ✕ ✖ ❌"
_BLANK, _OFF, _ON, _LETTER_X, _CROSS, _UNKNOWN = range(6)
_KINDS = {"": _BLANK, "na": _BLANK} | {
    mark: kind
    for kind, marks in {_ON: _YES, _OFF: _NO, _LETTER_X: _LETTERS_X, _CROSS: _CROSSES}.items()
    for mark in marks.split()
}
_RUN = 10  # so many like rows in a run are a habit, and no accident

type Kinds = NDArray[np.int64]


@dataclass
class MarkError(Exception):
    fault: str
    rows: Mask
    advice: str


def read_marks(
    cells: Mapping[str, list[str]],
    emotions: Sequence[str],
    further: Mapping[str, Sequence[str]],
    count: int,
) -> tuple[dict[str, Floats], Mask, tuple[str, ...]]:
    """Return a sheet's `marks`, `labelled` and `unused`, from its folded cells by column.

    In a row with any entry, a blank means no. A column with no entry at all was not coded.
    """
    used = {c: own for c, own in cells.items() if any(_KINDS.get(x) != _BLANK for x in own)}
    choices = {column: further[column] for column in used if further.get(column)}
    kinds = _kinds({column: own for column, own in used.items() if column not in choices})
    filled = {column: own != _BLANK for column, own in kinds.items()}
    filled |= {c: np.array([_KINDS.get(x) != _BLANK for x in used[c]]) for c in choices}
    main = [column for column in used if column not in further]
    labelled = _any([filled[column] for column in main or used], count)
    if (stray := _any([*filled.values()], count) & ~labelled).any():
        fault = f"has an entry, but no emotion and no mark under {NEUTRAL}"
        raise MarkError(fault, stray, "Add one of those.")

    for column, own in kinds.items():
        _refuse_half_a_column(column, own, labelled)
    marks = {column: (own == _ON).astype(np.float64) for column, own in kinds.items()}
    for column, options in choices.items():
        marks |= _choices(column, options, used[column], labelled)

    coded = [emotion for emotion in emotions if emotion in marks]
    felt = _any([marks[emotion] > 0 for emotion in coded], count)
    if NEUTRAL in marks:
        _check_neutral(marks.pop(NEUTRAL) > 0, felt, labelled)
    unused = tuple(emotion for emotion in emotions if emotion in cells and emotion not in coded)
    if NEUTRAL not in used or len(unused) > len(coded):
        unused = ()
    if len(coded) + len(unused) == len(emotions):
        marks[NEUTRAL] = (labelled & ~felt).astype(np.float64)
    return marks, labelled, unused


def _any(masks: Sequence[Mask], count: int) -> Mask:
    found: Mask = np.any([np.zeros(count, bool), *masks], axis=0)
    return found


def _kinds(columns: Mapping[str, list[str]]) -> dict[str, Kinds]:
    """Return `_BLANK`, `_OFF` or `_ON` for each cell. A cross means yes, unless ticks do."""
    if not columns:
        return {}
    grid = np.array(
        [[_KINDS.get(x.replace("\ufe0f", ""), _UNKNOWN) for x in own] for own in columns.values()]
    )
    for (column, own), unknown in zip(columns.items(), grid == _UNKNOWN, strict=True):
        if unknown.any():
            fault = f"has {own[unknown.argmax()][:20]!r} or the like under {column}"
            raise MarkError(fault, unknown, "Put 1 for yes, and 0 or nothing for no.")
    crosses, entered = grid >= _LETTER_X, grid[:, (grid != _BLANK).any(axis=0)]
    meaning = _ON
    if crosses.any() and (grid == _ON).any():
        if not np.isin(entered, (_BLANK, _OFF)).any() or crosses.sum() > entered.size / 2:
            meaning = _OFF
        elif (grid == _CROSS).any() and NEUTRAL not in columns:  # else `_check_neutral` tells
            advice = "Put 1 for yes, and 0 or nothing for no."
            raise MarkError("has crosses that could mean yes or no", crosses.any(axis=0), advice)
    return dict(zip(columns, np.where(crosses, meaning, grid), strict=True))


def _refuse_half_a_column(column: str, kinds: Kinds, labelled: Mask) -> None:
    """A column that has zeros up to some row, and nothing after it, was given up there."""
    blank = labelled & (kinds == _BLANK)
    if blank.any() and (kinds == _OFF).sum() >= _RUN and not kinds[blank.argmax() :].any():
        advice = "Fill it for every labelled post, or empty it."
        raise MarkError(f"has the column {column} filled only in part, and not in", blank, advice)


def _choices(
    column: str, options: Sequence[str], cells: list[str], labelled: Mask
) -> dict[str, Floats]:
    written = np.array(cells)
    marks = {f"{column}_{option}": written == fold(option) for option in options}
    if (unfit := labelled & ~_any([*marks.values()], len(cells))).any():
        raise MarkError(
            f"has {cells[unfit.argmax()][:20] or 'nothing'} under {column}",
            unfit,
            f"Give every labelled post one of {', '.join(options)}, or empty the column.",
        )
    return {label: own.astype(np.float64) for label, own in marks.items()}


def _check_neutral(neutral: Mask, felt: Mask, labelled: Mask) -> None:
    if (both := neutral & felt).any():
        advice = "Keep one or the other."
        raise MarkError(f"marks both an emotion and {NEUTRAL}", both, advice)
    # Unticked checkboxes and prefilled zeros look like neutral posts.
    last = np.flatnonzero(neutral | felt).max(initial=-1)
    after = labelled & (np.arange(len(labelled)) > last)
    if neutral.any() and after.sum() >= _RUN and not (labelled & ~(neutral | felt))[:last].any():
        advice = f"Empty them if you stopped before them, or else mark them as {NEUTRAL}."
        raise MarkError("ends with rows of only zeros", after, advice)
