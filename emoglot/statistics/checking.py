"""A random sample for the user to label, and what their labels say about the model."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import xlsxwriter
from numpy.typing import NDArray

from emoglot.corpus import Reader, ReadOptions
from emoglot.datasets.labelled import LabelOptions, fold, read_labelled
from emoglot.errors import InputError
from emoglot.posts import NEUTRAL, Post
from emoglot.statistics.intervals import Share, corrected, wilson
from emoglot.statistics.labelled_corpus import LabelledCorpus

MIN_CHECKED = 20
_CELL_CHARS = 16_000  # Excel's cell holds 32,767 units, and an emoji takes two
_DECORATION = re.compile(r"[.,]00?$|[.,\s'](?=\d{3})")  # as in 1,714 and 1714.0
_PROMPT = (
    "Put 1 under each emotion that the writer expresses, or under neutral if there is none. "
    "Work from the top and skip no post, however hard. You may stop early."
)
_SIDE_PROMPT = "Optional. Fill this column for every post that you label, or for none."


def sample_sheet(table: LabelledCorpus, count: int, seed: int) -> bytes:
    """Return a workbook of scored posts in random order, without the model's labels."""
    if not (positions := table.draw(count, seed)):
        raise InputError("No post was scored, so there is none to check.")
    file, emotions = BytesIO(), list(table.emotions)
    sides = _side_choices(table)
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("posts")
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        mark = book.add_format({"align": "center", "valign": "top"})
        for column, title in enumerate(["position", "id", "text", *emotions, *sides]):
            sheet.write_string(0, column, title, book.add_format({"bold": True}))
        for row, labelled in enumerate(table.rows(positions), 1):
            sheet.write_number(row, 0, positions[row - 1] + 1, mark)
            sheet.write_string(row, 1, labelled.post.id, text)
            # XlsxWriter would write a text that starts with "<r>" as raw XML.
            shown = labelled.post.text[:_CELL_CHARS]
            sheet.write_string(row, 2, f" {shown}" if shown.startswith("<r>") else shown, text)
        last = 2 + len(emotions)
        sheet.set_column(1, 1, 20)
        sheet.set_column(2, 2, 80)
        sheet.set_column(3, last + len(sides), 10, mark)
        sheet.freeze_panes(1, 0)
        rule = {"validate": "integer", "criteria": "between", "minimum": 0, "maximum": 1}
        sheet.data_validation(1, 3, len(positions), last, rule | {"input_message": _PROMPT})
        for column, choices in enumerate(sides.values(), last + 1):
            rule = {"validate": "list", "source": list(choices), "input_message": _SIDE_PROMPT}
            sheet.data_validation(1, column, len(positions), column, rule)
    return file.getvalue()


class Verdict(NamedTuple):
    """How the model did on one emotion in the sample. A rate is None if it would be 0 / 0."""

    marked: int
    precision: Share | None
    recall: Share | None
    corrected: Share
    sample_alone: Share


@dataclass(frozen=True)
class Checked:
    """A sample with the user's labels. `truth` has 1 or 0 a post, for each label in the sheet."""

    table: LabelledCorpus
    indices: NDArray[np.int64]  # into `table.scored`
    truth: dict[str, NDArray[np.float64]]
    unlabelled: int

    def verdict(self, emotion: str) -> Verdict:
        truth = self.truth[emotion]
        said = self.table.values("has", emotion)[self.indices]
        right, marked, claimed = int(truth @ said), int(truth.sum()), int(said.sum())
        share = self.share(emotion, np.ones(len(self.table.scored), bool))
        return Verdict(
            marked,
            wilson(right, claimed) if claimed else None,
            wilson(right, marked) if marked else None,
            share,
            wilson(marked, len(truth)),
        )

    def share(self, emotion: str, among: NDArray[np.bool_]) -> Share:
        """Return the corrected share of the scored posts that the mask `among` selects."""
        scores = self.table.values("score", emotion)
        inside = among[self.indices]
        sample = self.truth[emotion][inside], scores[self.indices[inside]]
        return corrected(*sample, float(scores[among].mean()), int(among.sum()))


def read_checked(path: Path, table: LabelledCorpus) -> Checked:
    emotions = tuple(table.emotions)[:-1]
    options = ReadOptions(text_column="text", id_column="position")
    marks = read_labelled([path], options, LabelOptions(emotions), may_lack_labels=True)
    advice = "Give the file that `emoglot sample` drew from these results, with your marks."
    if marks.left_out.keys() - {"unlabelled"}:
        raise InputError(f"{path.name} has rows that cannot be read, or have no text. {advice}")
    if (marks.levels < 0).any():
        raise InputError(f"{path.name} has lost one of the columns {', '.join(table.emotions)}.")
    if len(marks.posts) < min(MIN_CHECKED, len(table.scored)):
        raise InputError(
            f"{path.name} has {len(marks.posts)} labelled posts, and {MIN_CHECKED} are needed. "
            f"Put 1 under each emotion of a post, or under {NEUTRAL}."
        )
    numbers = [_DECORATION.sub("", post.id) for post in marks.posts]
    positions = [int(number) - 1 if number.isdecimal() else -1 for number in numbers]
    scored = table.scored["position"].cast(pl.Int64).to_numpy()
    if (
        not all(0 <= p < len(table.frame) for p in positions)
        or not np.isin(positions, scored).all()
    ):
        raise InputError(f"{path.name} has positions that are no scored post's. {advice}")
    if len(set(positions)) < len(positions):
        raise InputError(f"{path.name} holds a post twice. {advice}")
    for number, post, row in zip(numbers, marks.posts, table.rows(positions), strict=True):
        if _gist(post.text) != _gist(row.post.text):
            raise InputError(f"{path.name} has another text at position {number}. {advice}")
    present = marks.levels > 0
    truth = dict(zip(table.emotions, _with_neutral(present), strict=True))
    truth |= _side_truth(path, options, table, marks.posts)
    return Checked(table, np.searchsorted(scored, positions), truth, marks.left_out["unlabelled"])


def _side_choices(table: LabelledCorpus) -> dict[str, dict[str, str | None]]:
    """Return the sheet's further columns: what a cell may hold, and the label that it marks."""
    columns: dict[str, dict[str, str | None]] = {}
    for head in table.side_heads:
        if head.activation == "softmax":
            columns[head.name] = dict(zip(head.labels, head.score_names, strict=True))
        else:
            columns |= {label: {"1": label, "0": None} for label in head.labels}
    return columns


def _side_truth(
    path: Path, options: ReadOptions, table: LabelledCorpus, labelled: Sequence[Post]
) -> dict[str, NDArray[np.float64]]:
    """Read the further columns that the user filled. Half a column would bias its shares."""
    with Reader([path], options) as reader:
        rows = {post.id: {fold(k): fold(v) for k, v in post.extra.items()} for post in reader}
    truth, ids = {}, dict.fromkeys(post.id for post in labelled)
    for column, choices in _side_choices(table).items():
        cells = {position: row.get(fold(column), "") for position, row in rows.items()}
        if not any(cells.values()):
            continue
        meanings = {fold(choice): label for choice, label in choices.items()}
        for position, cell in cells.items():
            if cell and position not in ids:
                raise InputError(
                    f"{path.name} has {column} at position {position}, but no emotion and no "
                    f"mark under {NEUTRAL}. Add one of those."
                )
            if position in ids and cell not in meanings:
                raise InputError(
                    f"{path.name} has {cell or 'nothing'} under {column} at position {position}. "
                    f"Give every labelled post one of {', '.join(choices)}, or empty the column."
                )
        for label in filter(None, choices.values()):
            truth[label] = np.array([meanings[cells[n]] == label for n in ids], np.float64)
    return truth


def _with_neutral(present: NDArray[np.bool_]) -> Sequence[NDArray[np.float64]]:
    return list(np.column_stack([present, ~present.any(axis=1)]).T.astype(np.float64))


def _gist(text: str) -> str:
    """Return a text's first letters, which survive a spreadsheet's changes to spaces and signs."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text[:2000])))[:100].casefold()
