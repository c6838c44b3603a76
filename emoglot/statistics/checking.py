"""What checked sheets say of a corpus: each label's true values on a sample, with weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from emoglot.errors import InputError
from emoglot.posts import NEUTRAL
from emoglot.statistics.draws import Draw, verify
from emoglot.statistics.independence import as_if_unseen
from emoglot.statistics.labelled_corpus import Floats, Indices, LabelledCorpus, Mask
from emoglot.statistics.selection import Selected
from emoglot.statistics.sheets import Sheet
from emoglot.statistics.tickets import Design

MIN_CHECKED = 20
# An empty column is taken as "never found", unless the model found the emotion this often.
_FOUND_BY_MODEL = 10


@dataclass(frozen=True)
class Check:
    """One label's sample. Arrays have an entry a checked post, unless they say otherwise."""

    indices: Indices  # into `table.scored`
    weights: Floats  # how many posts each stands for
    strata: Indices | None  # that it was drawn within; None where several samples are joined
    coders: Indices  # how many labelled it
    votes: Floats  # how many of them marked it
    scores: Floats  # the model's
    said: Floats  # the model's decisions
    covered: Mask  # for each of the scored posts, whether it could have been drawn
    factor: float = 0.0  # on the scores, to predict the truth

    @property
    def truth(self) -> Floats:
        """The coders' majority. A tie is a half."""
        truth: Floats = (1 + np.sign(2 * self.votes - self.coders)) / 2
        return truth

    def within(self, selected: Selected, counted: Mask) -> tuple[Part, Indices]:
        """Return the checked posts that are selected and count, and their rows in `selected`."""
        rows = np.full(len(self.covered), -1)
        rows[selected.originals[counted]] = np.flatnonzero(counted)
        inside = rows[self.indices] >= 0
        part = Part(self, inside, self.weights[inside], self.truth[inside], self.scores[inside])
        return part, rows[self.indices[inside]]


@dataclass(frozen=True)
class Part:
    """Some of a label's checked posts."""

    whole: Check
    inside: Mask
    weights: Floats
    truth: Floats
    scores: Floats

    def variance(self, terms: Any, *, between: bool = True) -> Floats:
        """Return how the sums of a sparse matrix's columns vary from one sample to another.

        It has a row a post. This is Hájek's approximation for unequal chances, and gives the
        usual formula for simple random samples within strata.
        """
        unsure = 1 - 1 / self.whole.weights
        roots = sparse.diags_array(np.sqrt(unsure[self.inside])) @ terms
        strata = self.whole.strata
        centres = sparse.csr_array((1, terms.shape[1]))
        if strata is not None:
            # A stratum's size is fixed, so its mean does not vary. One post cannot show that mean.
            several = np.bincount(strata, unsure > 0)[strata] > 1
            parts = several * unsure / np.sqrt(np.bincount(strata, unsure)[strata] + 1e-300)
            places = strata[self.inside], np.arange(len(self.weights))
            shape = strata.max() + 1, len(self.weights)
            centres = sparse.csr_array((parts[self.inside], places), shape) @ terms
        found: Floats = (
            (roots.T @ roots - centres.T @ centres).toarray()
            if between
            else np.maximum(0, roots.power(2).sum(axis=0) - centres.power(2).sum(axis=0))
        )
        return found


@dataclass(frozen=True)
class Checked:
    labels: dict[str, Check]  # those that were coded
    designs: list[Design]
    notes: list[str]
    cross_fitted: int = 0  # the posts that also adapted the pipeline

    @property
    def indices(self) -> Indices:
        return np.unique(np.concatenate([own.indices for own in self.labels.values()]))

    def refuse_growth(self, selected: Selected) -> None:
        """Refuse selected posts that joined the corpus after every sample was drawn."""
        then = max(design.posts for design in self.designs)
        if added := int((selected.table.positions[selected.originals] >= then).sum()):
            raise InputError(
                f"The sample was drawn when the corpus had {then:,} posts, so it says nothing of "
                f"the {added:,} added since. Leave those out with the condition position<={then}, "
                f"or check a further sample, drawn with the condition position>{then}."
            )


def check(sheets: Sequence[Sheet], table: LabelledCorpus) -> Checked:
    """Join the sheets of any number of coders and samples. Refuse what is no valid sample."""
    notes: list[str] = []
    for sheet in sheets:
        if not sheet.labelled.any():
            raise _too_few(sheet.name, 0)
    draws = verify(sheets, table)
    table, cross_fitted = as_if_unseen(table, sheets)
    for draw in draws:
        draw.sheets = [(_fill_unused(own, table, notes), tickets) for own, tickets in draw.sheets]
    coded = {label for draw in draws for sheet, _ in draw.sheets for label in sheet.marks}
    labels = {own: _join(own, draws, table) for own in table.match_labels(()) if own in coded}
    most = max((len(own.indices) for own in labels.values()), default=0)
    drawable = int(np.any([draw.strata >= 0 for draw in draws], axis=0).sum())
    if most < min(MIN_CHECKED, drawable):
        raise _too_few(" and ".join(sheet.name for sheet in sheets), most)
    return Checked(labels, [draw.design for draw in draws], notes, cross_fitted)


def _too_few(name: str, count: int) -> InputError:
    return InputError(
        f"{name} has {count} labelled posts, and {MIN_CHECKED} are needed. Put 1 under each "
        f"emotion of a post, or under {NEUTRAL}."
    )


def _indices(sheet: Sheet, table: LabelledCorpus) -> Indices:
    positions = np.array([row.position for row in sheet.rows])[sheet.labelled]
    return table.originals[np.searchsorted(table.positions, positions)]


def _fill_unused(sheet: Sheet, table: LabelledCorpus, notes: list[str]) -> Sheet:
    marks = dict(sheet.marks)
    for emotion in sheet.unused:
        if table.values("has", emotion)[_indices(sheet, table)].sum() < _FOUND_BY_MODEL:
            marks[emotion] = np.zeros(len(sheet.rows))
            notes.append(
                f"{sheet.name} marks no post as {emotion}, so none is taken to have it. If that "
                "label was not coded, delete its column."
            )
        else:
            marks.pop(NEUTRAL, None)
            notes.append(
                f"{sheet.name} has nothing under {emotion}, so that label and {NEUTRAL} are taken "
                "as not coded. If it was looked for and never found, put a 0 in its column."
            )
    return replace(sheet, marks=marks)


def _join(label: str, draws: Sequence[Draw], table: LabelledCorpus) -> Check:
    """Where samples overlap, each counts by the part of a post's stratum that it has checked."""
    count = len(table.scored)
    weights, effort, coders, votes = np.zeros((4, count))
    used = []
    for draw in draws:
        indices, own = draw.weigh(label, table)
        if len(indices):
            sizes = np.bincount(draw.strata + 1)  # first, the posts that could not be drawn
            parts = np.bincount(draw.strata[indices] + 1, minlength=len(sizes)) / sizes.clip(1)
            effort += parts[draw.strata + 1]
            weights[indices] += own * parts[draw.strata[indices] + 1]
            used.append(draw)
        for sheet, _ in draw.sheets:
            if label in sheet.marks:
                indices, first = np.unique(_indices(sheet, table), return_index=True)
                coders[indices] += 1
                votes[indices] += sheet.marks[label][sheet.labelled][first]
    indices = np.flatnonzero(coders)
    found = Check(
        indices,
        np.maximum(1, weights[indices] / effort[indices]),
        used[0].strata[indices] if len(used) == 1 else None,
        coders[indices].astype(np.int64),
        votes[indices],
        table.values("score", label)[indices],
        table.values("has", label)[indices],
        effort > 0,
    )
    return with_factor(found)


def with_factor(found: Check) -> Check:
    """Fit the factor on the scores that leaves least variance. A useless model's is near 0.

    It is fitted on the whole sample, so a group's share does not depend on how it was chosen.
    """
    strata = np.zeros_like(found.indices) if found.strata is None else found.strata
    strata = np.unique(strata, return_inverse=True)[1]
    totals = np.bincount(strata, found.weights)

    def centred(values: Floats) -> Floats:
        means = np.bincount(strata, found.weights * values) / totals
        relative = found.weights * (np.bincount(strata) / totals)[strata]
        deviations: Floats = relative * (values - means[strata])
        return deviations

    scores, truth = centred(found.scores), centred(found.truth)
    # Adding 0.25, as for one more post, keeps nearly constant scores from getting a large factor.
    return replace(found, factor=min(2.0, max(0.0, truth @ scores / (scores @ scores + 0.25))))
