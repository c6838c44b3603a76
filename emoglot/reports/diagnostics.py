"""Figures from a sample of posts: a map of their embeddings, and translations' similarity."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
lazy from sklearn.manifold import TSNE

from emoglot.reports.drawing import GREY, INK, PALETTE, Chart, canvas, colour
from emoglot.reports.sizes import Size
from emoglot.statistics.labelled_corpus import Diagnostics, LabelledCorpus

MIN_POSTS = 20


class MapPoints(NamedTuple):
    positions: list[int]
    points: NDArray[np.float32]
    emotions: list[str]  # each post's strongest
    languages: list[str]


def map_points(
    table: LabelledCorpus, sample: Diagnostics, names: dict[str | None, str]
) -> MapPoints | None:
    if len(sample.vectors) < MIN_POSTS:
        return None
    # Vectors from different encoders cannot be compared, so only the most used encoder is drawn.
    busiest = Counter(sample.encoders).most_common(1)[0][0]
    kept = [n for n, encoder in enumerate(sample.encoders) if encoder == busiest]
    vectors = np.stack([sample.vectors[n] for n in kept])
    if len(np.unique(vectors, axis=0)) < MIN_POSTS or vectors.shape[1] < 2:
        return None

    with threadpool_limits(1):  # with so few points, more threads are slower
        perplexity = min(30, len(kept) / 4)
        points = TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(vectors)

    positions = [sample.positions[n] for n in kept]
    index = np.searchsorted(table.positions, positions)
    rows = table.scored[index].iter_rows(named=True)
    emotions, languages = [], []
    for row in rows:
        present = [(row[f"score_{n}"], e) for e, n in table.emotions.items() if row[f"has_{n}"]]
        emotions.append(max(present)[1])
        languages.append(names[row["language"]])
    return MapPoints(positions, points, emotions, languages)


def embedding_map(found: MapPoints, labels: Sequence[str], size: Size) -> Chart:
    positions, points, emotions, languages = found
    common = [name for name, _ in Counter(languages).most_common(len(PALETTE))]
    felt = [emotion for emotion, _ in Counter(emotions).most_common(len(PALETTE))]
    schemes = [
        ("by strongest emotion", emotions, {e: colour(e, labels) for e in felt}),
        ("by language", languages, dict(zip(common, PALETTE, strict=False))),
    ]
    figure = canvas(size, 7.5 if size.narrow else 4.8)
    grid = figure.subplots(*((2, 1) if size.narrow else (1, 2)))
    for axes, (title, values, colours) in zip(grid, schemes, strict=True):
        keys = np.array([value if value in colours else "other" for value in values])
        for key, tint in (colours | {"other": "#cbd2d9"}).items():
            if (keys == key).any():
                axes.scatter(*points[keys == key].T, s=12, color=tint, label=key, linewidths=0)
        axes.set_title(title)
        axes.set_axis_off()
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, fontsize=8.5)
    numbers = zip((p + 1 for p in positions), *points.T.tolist(), emotions, languages, strict=True)
    said = f"A map of {len(positions)} posts' embeddings, coloured by emotion and by language."
    return Chart("map", said, figure, ["position", "x", "y", "emotion", "language"], list(numbers))


def cosine_histogram(cosines: Sequence[float], least: float, size: Size) -> Chart:
    counts, edges = np.histogram(np.clip(cosines, 0, 1), bins=20, range=(0, 1))
    figure = canvas(size, 2.4)
    axes = figure.subplots()
    axes.stairs(counts, edges, fill=True, color=PALETTE[4])
    axes.axvline(least, color=GREY, linestyle=":")
    axes.set_xlabel("cosine between original and translation", color=INK)
    axes.set_ylabel("posts", color=INK)
    axes.set_xlim(0, 1)
    rows = list(zip(edges.tolist(), edges[1:].tolist(), counts.tolist(), strict=False))
    said = f"Cosines of {len(cosines)} translations. The median is {np.median(cosines):.2f}."
    return Chart("cosines", said, figure, ["from", "to", "posts"], rows)
