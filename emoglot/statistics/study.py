"""A study: labelled posts, a choice among them, and any checked sheets."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from emoglot.corpus.summary import counted
from emoglot.errors import InputError
from emoglot.exports import Layout
from emoglot.posts import NEUTRAL
from emoglot.statistics import methods
from emoglot.statistics.agreement import agreement
from emoglot.statistics.checking import MIN_CHECKED, Checked, check
from emoglot.statistics.differences import COLUMNS as DIFFERENCE_COLUMNS
from emoglot.statistics.differences import difference_table
from emoglot.statistics.findings import Findings, Sample
from emoglot.statistics.from_export import export_table
from emoglot.statistics.groupings import parse_terms
from emoglot.statistics.labelled_corpus import LabelledCorpus, usable_columns
from emoglot.statistics.options import MAX_SHEETS, Names, Selection, listed
from emoglot.statistics.predictors import INTERCEPT, predictors
from emoglot.statistics.pseudonymiser import Pseudonymiser, refuse_naming
from emoglot.statistics.regression import COLUMNS as REGRESSION_COLUMNS
from emoglot.statistics.regression import regression_table
from emoglot.statistics.sample_sheet import draw_sample
from emoglot.statistics.selection import Selected, describe_left_out, select
from emoglot.statistics.shares import share_table
from emoglot.statistics.sheets import Sheet, further_columns, read_sheet
lazy from emoglot.statistics.themes import COLUMNS as THEME_COLUMNS
lazy from emoglot.statistics.themes import theme_table

type Checks = str | Path | Sheet | Sequence[str | Path | Sheet]


class Study:
    """Findings from an export. `options` are those of `Selection`, such as `by` and `where`.

    >>> Study("labelled.csv", by="event", checked="check.xlsx").shares().frame()
    """

    def __init__(
        self,
        source: str | Path | LabelledCorpus,
        *,
        checked: Checks = (),
        pseudonym_key: bytes | None = None,
        **options: Any,
    ) -> None:
        selection = Selection.of(**options)
        if not isinstance(source, LabelledCorpus):
            source = export_table(Path(source), selection)
        self.table = source
        self._checks: list[Any] = listed(checked)
        self._pseudonymiser = Pseudonymiser(source, pseudonym_key) if pseudonym_key else None
        self.selected: Selected = replace(
            select(source, selection), pseudonymiser=self._pseudonymiser
        )

    @cached_property
    def checked(self) -> Checked | None:
        if len(self._checks) > MAX_SHEETS:
            raise InputError(f"At most {MAX_SHEETS} checked sheets can be given at once.")
        # A file that is named twice is not two coders.
        given = {id(c) if isinstance(c, Sheet) else Path(c).resolve(): c for c in self._checks}
        sheets = [c if isinstance(c, Sheet) else read(self.table, Path(c)) for c in given.values()]
        if not sheets:
            return None
        found = check(sheets, self.table)
        found.refuse_growth(self.selected)
        return found

    def sample(self, count: int = 300, seed: int = 0, *, simple: bool = False) -> Sample:
        """Draw posts to label, as many in each group. `simple` gives rare emotions no more."""
        drawn = draw_sample(replace(self.selected, pseudonymiser=None), count, seed, simple)
        drawn.notes[:0] = self._left_out()
        return drawn

    def shares(self, labels: Names = ()) -> Findings:
        columns, rows = share_table(self.selected, self._labels(labels), self.checked)
        return self._findings("shares", columns, rows, methods.SHARES)

    def compare(self, labels: Names = (), versus: Names = ()) -> Findings:
        """Compare the groups: periods with the one before, others in pairs, or all `versus` one."""
        rows = difference_table(self.selected, self._labels(labels), self.checked, listed(versus))
        analysis = methods.DIFFERENCES.format(tests=counted(len(rows), "comparison"))
        return self._findings("differences", DIFFERENCE_COLUMNS, rows, analysis)

    def regress(self, labels: Names, on: Names, versus: Names = ()) -> Findings:
        """Fit a logistic regression of each label `on` these columns."""
        if not labels or not on:
            raise InputError("A regression needs a label to explain, and columns to explain it by.")
        if self.selected.groupings:
            raise InputError("A regression takes no grouping. Make that column one of its terms.")
        wanted, found = self._labels(labels), predictors(self.selected, listed(on), listed(versus))
        rows = regression_table(self.selected, found, wanted, self.checked)
        tests = counted(sum(row["term"] != INTERCEPT for row in rows), "coefficient")
        analysis, notes = methods.REGRESSION.format(tests=tests), []
        if found.incomplete:
            notes = [f"{found.incomplete:,} posts that lack a number or a date were left out."]
        return self._findings("regression", REGRESSION_COLUMNS, rows, analysis, notes)

    def themes(self, labels: Names = (), peak: str | None = None) -> Findings:
        """Find what sets each label's posts apart, and what its highest peak in time is about.

        With `peak`, such as "2026-04-09..2026-04-14", describe those days instead.
        """
        known = self._labels(labels)
        wanted: Sequence[str | None] = known if labels else [*list(self.table.emotions)[:-1], None]
        rows, analysis = theme_table(self.selected, wanted, peak)
        notes = [*self._left_out(), *warnings(self.table)]
        if not rows:
            notes.append("No word sets these posts apart. It takes a few hundred posts or more.")
        paragraph = methods.paragraph(self.selected, None, analysis)
        return Findings("themes", THEME_COLUMNS, rows, notes, paragraph)

    def _labels(self, labels: Names) -> list[str]:
        if not len(self.selected):
            raise InputError("No post was scored, so there is nothing to count.")
        return self.table.match_labels(listed(labels))

    def _left_out(self) -> list[str]:
        left_out = describe_left_out(self.selected)
        return [f"Left out: {left_out}. That leaves {len(self.selected):,}."] if left_out else []

    def _findings(
        self,
        kind: Any,
        columns: list[str],
        rows: list[dict[str, Any]],
        analysis: str,
        remarks: Sequence[str] = (),
    ) -> Findings:
        checked, notes = self.checked, [*self._left_out(), *remarks]
        notes += [*warnings(self.table), *(checked.notes if checked else ())]
        plain = [row["label"] for row in rows if row["method"] == "model"]
        if not checked:
            notes.append(
                "These are the model's labels, and its errors shift every result. Check a sample "
                "to correct them."
            )
        elif plain:
            uncoded = [own for own in dict.fromkeys(plain) if own not in checked.labels]
            causes = [f"{', '.join(uncoded)} were not coded"] if uncoded else []
            if set(plain) - set(uncoded):
                causes.append(
                    f"some groups have fewer than {MIN_CHECKED} checked posts, or posts that the "
                    "sample was not drawn from"
                )
            notes.append(
                f"{len(plain):,} of {len(rows):,} rows are the model's and not corrected, as the "
                f"method column says: {'; '.join(causes)}."
            )
        used, analysis = checked if len(plain) < len(rows) else None, " ".join([analysis, *remarks])
        caveat = methods.SOME_UNCORRECTED if plain else ""
        return Findings(
            kind,
            columns,
            rows,
            notes,
            methods.paragraph(self.selected, used, analysis, caveat),
            [agreement(*entry) for entry in checked.labels.items()] if checked else [],
        )


def read(table: LabelledCorpus, path: Path, name: str | None = None) -> Sheet:
    """Read a checked sheet for this table's labels."""
    return read_sheet(path, list(table.emotions)[:-1], further_columns(table.side_heads), name)


def check_groupings(
    by: Sequence[str], stored: Sequence[str], layout: Layout, pseudonymised: bool
) -> None:
    """Refuse what a study of results with this layout would, before there are any."""
    columns = usable_columns(stored, [*layout.labels, NEUTRAL], layout.side_heads)
    for grouping in Selection.of(by=by).by:
        for term in parse_terms(grouping, columns):
            if pseudonymised:
                refuse_naming(term.column, stored)


def warnings(table: LabelledCorpus) -> list[str]:
    """Say why a table may not be the whole corpus."""
    provenance, posts, found = table.provenance, len(table.frame), []
    if provenance.get("reading", {}).get("complete") is False:
        found.append("Part of the input was lost when it was read, so posts are missing.")
    if (job := provenance.get("job", {})).get("state", "done") != "done":
        found.append(
            f"The job was not done. These are {posts:,} of its {job['posts']:,} posts, and no "
            "random part of them."
        )
    if provenance.get("edited"):
        found.append(
            f"The export has been edited. It was written with {provenance['rows']:,} rows."
        )
    return found
