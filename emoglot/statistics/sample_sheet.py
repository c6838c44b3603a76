"""A sample for people to label: as data, and as a workbook."""

from io import BytesIO

import numpy as np
import xlsxwriter

from emoglot.corpus.summary import counted
from emoglot.posts import NEUTRAL
from emoglot.statistics.checking import MIN_CHECKED
from emoglot.statistics.codebook import INSTRUCTIONS, codebook
from emoglot.statistics.estimates import Estimator
from emoglot.statistics.findings import Drawn, Outlook, Sample
from emoglot.statistics.intervals import limits
from emoglot.statistics.sampling import Strata, design_weights, draw, stratify
from emoglot.statistics.selection import Selected
from emoglot.statistics.sheets import TICKET_COLUMN, further_columns
from emoglot.statistics.tickets import Ticket

_CELL_CHARS = 16_000  # Excel's cell holds 32,767 units, and an emoji takes two
_PROMPT = (
    "Put 1 under each emotion that the writer expresses, or under neutral if there is none. "
    "Work from the top and skip no post, however hard. You may stop early."
)
_SIDE_PROMPT = "Optional. Fill this column for every post that you label, or for none."
_TICKETS = "Records how each post was drawn. Leave it as it is: the correction needs it."


def draw_sample(selected: Selected, count: int, seed: int, simple: bool = False) -> Sample:
    table, strata = selected.table, stratify(selected)
    tickets = draw(selected, strata, count, seed, simple)
    rows = table.rows([ticket.position for ticket in tickets])
    posts = [
        Drawn(ticket.position + 1, row.post.id, row.post.text[:_CELL_CHARS], ticket.encode())
        for ticket, row in zip(tickets, rows, strict=True)
    ]
    outlook, notes = _outlook(selected, strata, tickets), []
    if few := sum(own.drawn < min(MIN_CHECKED, own.posts) for own in outlook):
        notes.append(
            f"Fewer than {MIN_CHECKED} posts were drawn in {counted(few, 'group')}, which is too "
            "few to correct. About 80 a group are enough."
        )
    if tickets[0].design.rates:
        notes.append(
            "Posts that may hold a rare emotion had a larger chance, so plain counts of the sample "
            "overstate the emotions. The correction allows for that."
        )
    further = further_columns(table.side_heads)
    meanings = codebook([*table.emotions, *further])
    return Sample(posts, list(table.emotions)[:-1], further, INSTRUCTIONS, meanings, outlook, notes)


def _outlook(selected: Selected, strata: Strata, tickets: list[Ticket]) -> list[Outlook]:
    """Give the whole, each group of each grouping, and nothing that depends on the labels."""
    table, codes = selected.table, strata.groups.codes
    rows = np.searchsorted(table.positions[selected.indices], [t.position for t in tickets])
    totals = np.bincount(codes, strata.sizes)
    stands_for = design_weights(tickets, codes[rows], strata.sizes[rows], totals)
    outlook: list[Outlook] = []
    for terms in (*selected.groupings, ()):
        groups = selected.groups(terms)
        estimator, own, count = (
            Estimator(selected, groups.codes),
            groups.codes[rows],
            len(groups.keys),
        )
        pulls = stands_for * estimator.weights[rows]
        pulls /= np.bincount(own, pulls, count)[own].clip(1e-300)
        sampling = np.bincount(own, (1 - 1 / stands_for) * pulls**2, count)
        margins = {}
        for emotion in table.emotions:
            model = estimator.model(emotion)
            low, high = limits(model.shares, 1 / (sampling + 1 / model.sizes))
            margins[emotion] = ((high - low) / 2).tolist()
        drawn = np.bincount(own, minlength=count).tolist()
        outlook += (
            Outlook(groups.name(n), posts, drawn[n], {e: m[n] for e, m in margins.items()})
            for n, posts in enumerate(estimator.posts.tolist())
            if estimator.totals[n]
        )
    return outlook


def workbook(sample: Sample) -> bytes:
    file, emotions = BytesIO(), [*sample.emotions, NEUTRAL]
    header = ["position", "id", "text", *emotions, *sample.further, TICKET_COLUMN]
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("posts"), book.add_format({"bold": True})
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        mark = book.add_format({"align": "center", "valign": "top"})
        faint = book.add_format({"font_color": "#b8c2cc", "align": "fill", "valign": "top"})
        for column, title in enumerate(header):
            sheet.write_string(0, column, title, bold)
        for row, post in enumerate(sample.posts, 1):
            sheet.write_number(row, 0, post.position, mark)
            for column, cell in enumerate((post.id, post.text), 1):
                # XlsxWriter would write a text that starts with "<r>" as raw XML.
                sheet.write_string(row, column, f" {cell}" if cell[:3] == "<r>" else cell, text)
            sheet.write_string(row, len(header) - 1, post.ticket, faint)
        last, bottom = 2 + len(emotions), len(sample.posts)
        sheet.set_column(1, 1, 20)
        sheet.set_column(2, 2, 80)
        sheet.set_column(3, len(header) - 2, 10, mark)
        sheet.freeze_panes(1, 0)
        sheet.data_validation(1, 3, bottom, last, {"validate": "any", "input_message": _PROMPT})
        for column, choices in enumerate(sample.further.values(), last + 1):
            rule = {
                "validate": "list",
                "source": choices or ["1", "0"],
                "input_message": _SIDE_PROMPT,
            }
            sheet.data_validation(1, column, bottom, column, rule)

        guide = book.add_worksheet("codebook")
        guide.set_column(0, 0, 14)
        guide.set_column(1, 1, 100)
        entries = {"how to label": sample.instructions, **sample.codebook, TICKET_COLUMN: _TICKETS}
        for row, (name, meaning) in enumerate(entries.items()):
            guide.write_string(row, 0, name, text)
            guide.write_string(row, 1, meaning, text)
    return file.getvalue()
