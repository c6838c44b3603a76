"""What an export wrote, and how it differs from the results."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from emoglot.corpus.summary import counted, printable, shortened
from emoglot.posts import NEUTRAL, Labelled


@dataclass
class Tally:
    """Counts of the rows that an export wrote."""

    statuses: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)  # of the rows that have one
    emotions: Counter[str] = field(default_factory=Counter)  # "neutral" for ok rows with none
    # For the encoder and the translator, how many rows each precision made.
    precisions: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    escaped_cells: int = 0  # CSV cells that got a ' before them
    # The input's columns that pseudonymising left out, and those in which it emptied some cells.
    dropped_columns: list[str] = field(default_factory=list)
    emptied_columns: list[str] = field(default_factory=list)
    renamed_columns: list[tuple[str, str]] = field(default_factory=list)  # for Stata or SPSS

    @property
    def total(self) -> int:
        return self.statuses.total()

    @property
    def notes(self) -> list[str]:
        """What whoever asked for the export should be told about it."""
        notes = []
        if self.escaped_cells:
            notes.append(
                f"A ' was put before {counted(self.escaped_cells, 'cell')} that a spreadsheet "
                "would run as a formula, such as a post that starts with @. R and pandas keep "
                "that '. For the exact text, export as .parquet, .jsonl or .xlsx."
            )
        if self.dropped_columns:
            listed = ", ".join(map(printable, self.dropped_columns))
            notes.append(f"These columns could identify someone, and were left out: {listed}.")
        if self.emptied_columns:
            listed = ", ".join(map(printable, self.emptied_columns))
            notes.append(f"In these columns, values that are not counts were left out: {listed}.")
        if self.renamed_columns:
            listed = ", ".join(shortened(f"{printable(a)} as {b}" for a, b in self.renamed_columns))
            notes.append(f"Stata and SPSS limit names, so these columns were renamed: {listed}.")
        return notes

    def add(self, rows: Sequence[Labelled], columns: dict[str, Sequence[Any]]) -> None:
        for model in "encoder", "translator":
            if made := list(filter(None, map(attrgetter(f"{model}_precision"), rows))):
                self.precisions[model].update(made)
        self.statuses.update(columns["status"])
        self.languages.update(filter(None, columns["language"]))
        found = zip(columns["status"], columns["emotions"], strict=True)
        self.emotions.update(
            [label for status, labels in found if status == "ok" for label in labels or [NEUTRAL]]
        )
