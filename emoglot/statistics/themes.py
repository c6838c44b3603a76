"""What sets an emotion's posts, or a peak's, apart: words, hashtags and clusters of posts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from emoglot.errors import InputError
from emoglot.statistics.groupings import dense
from emoglot.statistics.labelled_corpus import Floats, Indices, Mask
from emoglot.statistics.peaks import find_peaks, given_peak
from emoglot.statistics.selection import Selected
from emoglot.statistics.words import is_unspaced, plain, vocabulary, whole_word

COLUMNS = [
    *("label", "group", "peak", "kind", "theme", "texts", "share", "share_elsewhere", "z"),
    "examples",
]
MAX_TEXTS = 50_000
MAX_GROUPS = 50
LEAST_TEXTS, LEAST_Z, LEAST_RATIO = 5, 4.0, 2.0
_METHOD = (
    "Themes were found in {texts:,} distinct texts. A word or hashtag is listed if its odds among "
    f"a label's texts were at least {LEAST_RATIO:g} times those among others of the same language "
    f"and like length, with a Cochran-Mantel-Haenszel z of at least {LEAST_Z:g}. Clusters are "
    "texts that have two or more of a set of such terms, which occur together."
)
ANY_LABEL = "(any)"
_SHOWN = {"cluster": 5, "word": 15, "hashtag": 10}
_CANDIDATES = 150
_CLUSTER_WORDS = 8
_LEAST_ASSOCIATION = 0.3  # of two terms in a cluster: their normalised mutual information
_EXAMPLES, _EXAMPLE_CHARS = 3, 280


class _Contrast(NamedTuple):
    """The texts to describe and those to set them against, as masks of the selected posts."""

    label: str | None
    group: str | None
    peak: str | None
    target: Mask
    others: Mask


def theme_table(
    selected: Selected, labels: Sequence[str | None], peak: str | None
) -> tuple[list[dict[str, Any]], str]:
    """Return the rows, and sentences on the method. The label None stands for any post."""
    if selected.selection.weight:
        raise InputError("Themes count each distinct text once, so they take no weight.")
    contrasts = list(_contrasts(selected, labels, peak))
    texts = _Texts(selected)
    rows: list[dict[str, Any]] = []
    for own in contrasts:
        start = own.label or ANY_LABEL, own.group, own.peak
        rows += (dict(zip(COLUMNS, (*start, *row), strict=True)) for row in texts.describe(own))
    return rows, _METHOD.format(texts=len(texts.plain))


def _contrasts(
    selected: Selected, labels: Sequence[str | None], peak: str | None
) -> Iterator[_Contrast]:
    """A label's posts are set against the others, and its posts in a peak against its others."""
    if peak:
        peaks = dict.fromkeys(labels, given := given_peak(selected, peak))
        if given.inside.all() or not given.inside.any():
            raise InputError(f"{'All' if given.inside.any() else 'No'} posts lie in {peak}.")
    else:
        peaks = find_peaks(selected, list(labels))
    for terms in selected.groupings or [()]:
        groups = selected.groups(terms)
        if len(groups.keys) > MAX_GROUPS:
            raise InputError(f"Themes take {MAX_GROUPS} groups at most, not {len(groups.keys):,}.")
        for group in range(len(groups.keys)):
            member, name = groups.codes == group, groups.name(group) if terms else None
            for label in labels:
                has = member
                if label:
                    has = member & (selected.table.values("has", label)[selected.indices] > 0)
                if label and not peak:
                    yield _Contrast(label, name, None, has, member & ~has)
                if own := peaks.get(label):
                    yield _Contrast(label, name, own.name, has & own.inside, has & ~own.inside)


class _Texts:
    """A random part of the distinct texts, with their terms."""

    def __init__(self, selected: Selected) -> None:
        chosen = np.random.default_rng(0).permutation(selected.clusters.distinct)
        if selected.selection.count == "authors":
            chosen = chosen[np.unique(selected.clusters.authors[chosen], return_index=True)[1]]
        chosen = chosen[np.random.default_rng(0).permutation(len(chosen))[:MAX_TEXTS]]
        chosen.sort()
        rows = selected.table.rows(selected.table.positions[selected.indices[chosen]].tolist())
        if selected.pseudonymiser:
            rows = list(map(selected.pseudonymiser.row, rows))
        # Copies that differ only in links and mentions are one text.
        kept = {plain(row.post.text): n for n, row in reversed(list(enumerate(rows)))}
        self.plain, self._selected, self._posts = list(kept), selected, chosen[list(kept.values())]
        self._shown = [rows[n].post.text[:_EXAMPLE_CHARS] for n in kept.values()]
        self._terms, self._matrix, lengths = vocabulary(self.plain, LEAST_TEXTS)
        # Otherwise, where an emotion is common in one language or in long posts, "the" marks it.
        languages = dense(selected.column("language").gather(self._posts).fill_null(""))
        self._strata = dense(16 * languages + np.log2(1 + lengths).astype(np.int64))

    def describe(self, contrast: _Contrast) -> Iterator[tuple[Any, ...]]:
        target, others = contrast.target[self._posts], contrast.others[self._posts]
        if target.sum() < LEAST_TEXTS or not others.any():
            return
        z, ratios = _association(self._matrix, target, others, self._strata)
        fit = (z >= LEAST_Z) & (ratios >= LEAST_RATIO) & (target @ self._matrix >= LEAST_TEXTS)
        best = np.flatnonzero(fit)[np.argsort(-z[fit], kind="stable")][:_CANDIDATES]
        held = self._matrix[:, best].toarray() > 0
        words: dict[str, Mask] = {}
        for term, has in zip(best.tolist(), held.T, strict=True):
            texts = [self.plain[n] for n in np.flatnonzero(has & target)[:200]]
            word = whole_word(self._terms[term], texts)
            # Several runs of characters grow into one word, or into it and its neighbour.
            earlier = (
                own
                for known, own in words.items()
                if is_unspaced(word) and (word in known or known in word)
            )
            if not any((has & own).sum() > has.sum() / 2 for own in earlier):
                words.setdefault(word, has)

        found = {"cluster": dict(_clusters(words, target))}
        found["word"] = {word: has for word, has in words.items() if word[0] != "#"}
        found["hashtag"] = {word: has for word, has in words.items() if word[0] == "#"}
        scores = np.zeros(len(target))
        if contrast.label:
            indices = self._selected.indices[self._posts]
            scores = self._selected.table.values("score", contrast.label)[indices]
        for kind, themes in found.items():
            if themes:
                matrix = sparse.csr_array(np.transpose(list(themes.values())).astype(np.float64))
                z, _ = _association(matrix, target, others, self._strata)
                ranked = sorted(zip(z.tolist(), themes, strict=True), reverse=True)
                for strength, theme in ranked[: _SHOWN[kind]]:
                    has = themes[theme]
                    inside = np.flatnonzero(has & target)
                    examples = inside[np.argsort(-scores[inside], kind="stable")[:_EXAMPLES]]
                    shares = float(has[target].mean()), float(has[others].mean())
                    quoted = [self._shown[n] for n in examples]
                    yield kind, theme, len(inside), *shares, strength, quoted


def _association(matrix: Any, target: Mask, others: Mask, strata: Indices) -> tuple[Floats, Floats]:
    """Return each column's Cochran-Mantel-Haenszel z, and its odds ratio, within the strata."""
    count = strata.max() + 1
    inside, outside = np.bincount(strata, target, count), np.bincount(strata, others, count)
    total = (inside + outside).clip(2)

    def counts(mask: Mask) -> Any:
        places = strata[mask], np.flatnonzero(mask)
        return sparse.csr_array((np.ones(mask.sum()), places), (count, len(mask))) @ matrix

    here, there = counts(target), counts(others)
    both, crossed = here + there, (1 / total) @ here.multiply(there)
    spread = inside * outside / (total**2 * (total - 1))
    variances = (spread * total) @ both - spread @ both.power(2)
    # Without the half, a continuity correction, words in a handful of texts stand out by chance.
    z = (here.sum(axis=0) - (inside / total) @ both - 0.5) / np.sqrt(variances.clip(0.25))
    ratios = ((outside / total) @ here - crossed) / ((inside / total) @ there - crossed).clip(1e-9)
    return z, ratios


def _clusters(words: dict[str, Mask], target: Mask) -> Iterator[tuple[str, Mask]]:
    """Join terms that occur together. A cluster's texts are those with two of its terms."""
    if len(words) < 2:
        return
    names, held = list(words), np.array(list(words.values()))
    inside = held[:, target].astype(np.float64)
    both = (inside @ inside.T + 0.01) / (target.sum() + 1)
    association = np.log(both / np.outer(np.diag(both), np.diag(both))) / -np.log(both)
    tree = linkage(squareform(1 - association.clip(0, 1), checks=False), "average")
    numbers = fcluster(tree, 1 - _LEAST_ASSOCIATION, "distance")
    for number in np.unique(numbers):
        members = np.flatnonzero(numbers == number)
        if ((has := held[members].sum(axis=0) >= 2) & target).sum() >= LEAST_TEXTS:
            yield ", ".join(names[n] for n in members[:_CLUSTER_WORDS]), has
