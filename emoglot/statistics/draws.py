"""Verifying that sheets are samples of these results, and what each post in them stands for."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from emoglot.errors import InputError
from emoglot.statistics.labelled_corpus import Floats, Indices, LabelledCorpus
from emoglot.statistics.old_samples import recover_order
from emoglot.statistics.options import Selection
from emoglot.statistics.sampling import design_weights, stratify
from emoglot.statistics.selection import select
from emoglot.statistics.sheets import Sheet, some
from emoglot.statistics.tickets import Design, Ticket

_ADVICE = "Give the results that it was drawn from, or draw a new sample."


@dataclass
class Draw:
    """One sample, with every sheet that holds a part of it. Arrays are by `table.originals`."""

    design: Design
    strata: Indices  # -1 for a post that could not be drawn
    sizes: Floats
    sheets: list[tuple[Sheet, list[Ticket]]] = field(default_factory=list)

    def weigh(self, label: str, table: LabelledCorpus) -> tuple[Indices, Floats]:
        """Return the posts that were coded for a label, and how many posts each stands for."""
        coded = {
            ticket.rank: ticket
            for sheet, tickets in self.sheets
            for ticket, labelled in zip(tickets, sheet.labelled, strict=True)
            if labelled and label in sheet.marks
        }
        if not coded:
            return np.zeros(0, np.int64), np.zeros(0)
        if missing := sorted(set(range(min(max(coded), 100_000))) - coded.keys()):
            raise self._gaps(missing, label)
        tickets = list(coded.values())
        found = table.originals[np.searchsorted(table.positions, [t.position for t in tickets])]
        indices, first = np.unique(found, return_index=True)
        drawable = self.strata >= 0
        totals = np.bincount(self.strata[drawable], self.sizes[drawable]).astype(np.float64)
        strata, sizes = self.strata[indices], self.sizes[indices]
        return indices, design_weights([tickets[n] for n in first], strata, sizes, totals)

    def _gaps(self, ranks: list[int], label: str) -> InputError:
        """Labelling from the top keeps a sample random. Choosing which rows to label does not."""
        names, wanted = " and ".join(sheet.name for sheet, _ in self.sheets), set(ranks)
        for sheet, tickets in self.sheets:
            if rows := [row for row, ticket in enumerate(tickets) if ticket.rank in wanted]:
                what = f"coded for {label}" if sheet.labelled[rows].all() else "labelled"
                return InputError(
                    f"{sheet.name} is no random sample as it is: posts were skipped, or it was "
                    f"sorted and then filled in part. These were drawn before others that are "
                    f"{what}, and are not: {sheet.listing(rows)}. Label them too. Where a post "
                    "has none of the labels, mark it as neutral or put 0."
                )
        return InputError(
            f"{names} is no random sample as it is, since rows were deleted. In the sheet as it "
            f"was drawn, they are {some([f'row {rank + 2}' for rank in ranks])}. Restore and "
            "label them."
        )


def verify(sheets: Sequence[Sheet], table: LabelledCorpus) -> list[Draw]:
    draws: dict[Design, Draw] = {}
    for sheet in sheets:
        if sheet.tickets and sheet.tickets[0].design.posts > len(table.frame):
            raise InputError(
                f"{sheet.name} was drawn from {sheet.tickets[0].design.posts:,} posts, and these "
                f"results have {len(table.frame):,}. {_ADVICE} A condition can then choose a "
                "subset."
            )
        indices = _find_posts(sheet, table)
        tickets = sheet.tickets or _old_tickets(sheet, indices, table)
        if (design := tickets[0].design) not in draws:
            draws[design] = _draw(sheet, design, table) if sheet.tickets else _old(design, table)
        if (outside := np.flatnonzero(draws[design].strata[table.originals[indices]] < 0)).size:
            places = sheet.listing(outside.tolist())
            raise InputError(f"{sheet.name} has posts that were not drawn: {places}. {_ADVICE}")
        draws[design].sheets.append((sheet, tickets))
    return list(draws.values())


def _find_posts(sheet: Sheet, table: LabelledCorpus) -> Indices:
    positions = [row.position for row in sheet.rows]
    if (lost := np.flatnonzero(~np.isin(positions, table.positions))).size:
        places = sheet.listing(lost.tolist())
        raise InputError(f"{sheet.name} has positions of no scored post: {places}. {_ADVICE}")
    pairs = enumerate(zip(sheet.rows, table.rows(positions), strict=True))
    if changed := [n for n, (row, own) in pairs if not _same_text(row.text, own.post.text)]:
        raise InputError(
            f"{sheet.name} has another text than these results in {sheet.listing(changed)}. "
            f"{_ADVICE}"
        )
    return np.searchsorted(table.positions, positions)


def _draw(sheet: Sheet, design: Design, table: LabelledCorpus) -> Draw:
    try:
        selected = select(table, design.selection, posts=design.posts)
        strata = stratify(selected)
    except InputError as error:
        raise InputError(f"{sheet.name} was not drawn from these results. {error}") from None
    if strata.digest != design.digest:
        raise InputError(
            f"{sheet.name} was drawn from other posts than these, or their groups have changed "
            f"since. {_ADVICE}"
        )
    codes, sizes = np.full(len(table.scored), -1), np.zeros(len(table.scored))
    codes[selected.originals], sizes[selected.originals] = strata.groups.codes, strata.sizes
    return Draw(design, codes, sizes)


def _old_tickets(sheet: Sheet, indices: Indices, table: LabelledCorpus) -> list[Ticket]:
    """0.1.0 drew rows, so a post that was appended twice had twice the chance."""
    seed, ranks = recover_order(sheet, indices, table)
    design = Design(Selection(), seed, len(table.frame), "", "")
    copies = np.bincount(table.originals)[table.originals[indices]]
    rows = zip(ranks.tolist(), sheet.rows, copies.tolist(), strict=True)
    return [Ticket(design, rank, row.position, n, 1 / len(table.scored)) for rank, row, n in rows]


def _old(design: Design, table: LabelledCorpus) -> Draw:
    copies = np.bincount(table.originals, minlength=len(table.scored))
    return Draw(design, np.where(copies, 0, -1), copies.astype(np.float64))


def _same_text(saved: str, text: str) -> bool:
    """Compare first letters, which survive a spreadsheet's changes to spaces and signs."""
    if saved == text:
        return True
    if "?" in saved and _letters(saved, only_ascii=True) == _letters(text, only_ascii=True):
        return True  # saved in an encoding that lacks some of its letters
    if saved.startswith(("#NAME?", "Err:5")):
        return text.lstrip().startswith(("=", "+", "-", "@"))  # taken for a formula
    saved, text = (unicodedata.normalize("NFKD", own[:2000]) for own in (saved, text))
    return _letters(saved) == _letters(text)


def _letters(text: str, only_ascii: bool = False) -> str:
    letters = (c for c in text[:2000] if c.isalpha() and (c.isascii() or not only_ascii))
    return "".join(letters)[:100].casefold()
