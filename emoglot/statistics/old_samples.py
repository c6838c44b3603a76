"""Recognising a sample that 0.1.0 drew. Its sheet records neither the seed nor the order.

It was the start of a permutation of the scored posts, so likely seeds are tried.
"""

from itertools import chain, count, islice

import numpy as np

from emoglot.datasets.labelled import fold
from emoglot.errors import InputError
from emoglot.statistics.labelled_corpus import Indices, LabelledCorpus
from emoglot.statistics.sheets import TICKET_COLUMN, Sheet

_FAVOURITES = (*range(11), 42, 123, 1234, 12345, 123456, 111, 666, 777, 999, *range(2020, 2031))
_SHUFFLED_POSTS = 200_000_000  # in all the tries together, which takes a few seconds
_LEAST_COST = 5_000  # of a try, in posts


def recover_order(sheet: Sheet, indices: Indices, table: LabelledCorpus) -> tuple[int, Indices]:
    """Return the seed, and the rank of each of the sheet's rows. `indices` are their posts."""
    posts = len(table.scored)
    telling = indices if len(indices) < posts else indices[sheet.labelled]  # all fit any seed
    rows = len(telling)
    written = {fold(row.cells.get("seed")) for row in sheet.rows}
    given = [int(seed) for seed in written if seed.isdecimal() and len(seed) < 20]
    tries = max(len(_FAVOURITES), _SHUFFLED_POSTS // (posts + _LEAST_COST))
    inside = np.zeros(posts, bool)
    inside[telling] = True
    # Another seed's first posts overlap the sheet's by chance, but never by this much more.
    by_chance = rows * rows / posts
    needed = min(rows, by_chance + 4 + 7 * np.sqrt(by_chance) * (1 - rows / posts))
    for seed in islice(chain(given[:10], _FAVOURITES, count()), tries):
        order = np.random.default_rng(seed).permutation(posts)
        if inside[order[:rows]].sum() >= needed:
            return seed, np.argsort(order)[indices]
    raise InputError(
        f"{sheet.name} cannot be shown to be a random sample of these results. If it had a column "
        f"named {TICKET_COLUMN}, restore that. If emoglot 0.1.0 drew it, give the results that it "
        "was drawn from, before any posts were added or removed, and put its seed in a new column "
        "named seed."
    )
