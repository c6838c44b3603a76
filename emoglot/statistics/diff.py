"""How the labels moved between two jobs on one corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, zip_longest

from emoglot.posts import NEUTRAL, Labelled
from emoglot.records import Diff, Movement


def _emotions(row: Labelled, labels: Sequence[str]) -> set[str]:
    present = set(compress(labels, row.levels or ()))
    return present or {NEUTRAL}


def compare(
    before: Iterable[Labelled],
    before_labels: Sequence[str],
    after: Iterable[Labelled],
    after_labels: Sequence[str],
) -> Diff:
    """Compare rows by position. A corpus only grows, so the shorter job is a prefix."""
    counts: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    had: Counter[str] = Counter()
    gained: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for old, new in zip_longest(before, after):
        if old is None or new is None:
            counts["only_after" if old is None else "only_before"] += 1
            continue
        counts["compared"] += 1
        if old.status != new.status:
            statuses[f"{old.status}>{new.status}"] += 1
            counts["changed"] += 1
        elif old.status == "ok":
            was, now = _emotions(old, before_labels), _emotions(new, after_labels)
            had.update(was)
            if was != now:
                counts["changed"] += 1
                gained.update(now - was)
                lost.update(was - now)
    emotions = {
        name: Movement(had[name], had[name] + gained[name] - lost[name], gained[name], lost[name])
        for name in (*before_labels, *after_labels, NEUTRAL)
    }
    totals = (counts[name] for name in ("compared", "only_before", "only_after", "changed"))
    compared, only_before, only_after, changed = totals
    return Diff(compared, only_before, only_after, changed, dict(statuses), emotions)
