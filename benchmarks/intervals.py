"""Do the 95% intervals cover the truth, and do the tests keep their size?

python benchmarks/intervals.py DATA [--studies 100] [--cache scores.npz]

Seven sources that people labelled, and that no pipeline was trained on, are the population. A
study draws a corpus from them, with a group for each source, and checks 80 posts a group with the
human labels. Authors, retweets and weights are simulated. `emoglot.Study` does the rest.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import statsmodels.api as sm

from emoglot import EmotionClassifier, Study
from emoglot.datasets.held_out import held_out
from emoglot.errors import InputError
from emoglot.posts import EMOTIONS, Labelled, Post
from emoglot.statistics.checking import check
from emoglot.statistics.labelled_corpus import LabelledCorpus
from emoglot.statistics.sheets import sheet_of

LABELS = ["anger", "fear", "joy", "sadness"]  # that every source marks
TEXTS = [600, 900, 1200, 1500, 1800, 2400, 3000]  # of each source, in a corpus
CHECKED = 80 * len(TEXTS)
RARE, RARE_LABELS = 0.025, ["fear", "sadness"]


class Scenario(NamedTuple):
    stratified: bool = True
    clustered: bool = False
    weighted: bool = False
    rare: bool = False


SCENARIOS = {
    "Drawn within the groups": Scenario(),
    "Drawn from the whole corpus": Scenario(stratified=False),
    "Authors and retweets": Scenario(clustered=True),
    "Weights": Scenario(weighted=True),
    "Authors, retweets and weights": Scenario(clustered=True, weighted=True),
    "Rare labels": Scenario(rare=True),
}


def label_sources(data: Path, half: str, pipeline: str) -> dict[str, np.ndarray]:
    classifier, rows = EmotionClassifier(pipeline), []
    for source, (name, posts) in enumerate(held_out(data, half).items()):
        for post, result in zip(posts, classifier.predict(p.text for p in posts), strict=True):
            if result.status == "ok":
                truth = [post.targets[name][label] > 0.5 for label in LABELS]
                model = [result[e] for e in EMOTIONS], [e in result.emotions for e in EMOTIONS]
                rows.append((source, np.log(len(post.text)), truth, *model))
    names = "source", "length", "truth", "scores", "said"
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


class Population:
    def __init__(self, posts: dict[str, np.ndarray], scenario: Scenario) -> None:
        self.posts, self.scenario = posts, scenario
        self.labels = RARE_LABELS if scenario.rare else LABELS
        source, truth = posts["source"], posts["truth"]
        self.chances = np.ones(len(source))
        for _ in range(5 * scenario.rare):
            for has in truth[:, [LABELS.index(label) for label in RARE_LABELS]].T:
                self.chances[has] *= (RARE / self.by_source(has, self.chances))[source[has]]
        self.chances /= np.bincount(source, self.chances)[source]
        # Angry posts get twice the likes, so that the weights change the shares.
        self.likes = 1.0 + truth[:, 0] * scenario.weighted
        counted = self.chances * self.likes
        self.shares = {k: self.by_source(truth[:, n], counted) for n, k in enumerate(LABELS)}
        said = dict(zip(EMOTIONS, posts["said"].T, strict=True))
        self.model_shares = {k: self.by_source(said[k], counted) for k in LABELS}
        matrix = np.column_stack(
            [source >= 0, *(source == s for s in range(1, 7)), posts["length"]]
        )
        weights, family = counted * np.array(TEXTS)[source], sm.families.Binomial()
        self.coefficients = {  # the last three are those of `part`, which has no effect
            k: [
                *sm.GLM(1.0 * truth[:, n], matrix, family, var_weights=weights).fit().params,
                0,
                0,
                0,
            ]
            for n, k in enumerate(LABELS)
        }

    def by_source(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        source = self.posts["source"]
        return np.bincount(source, values * weights) / np.bincount(source, weights)

    def _draw(self, source: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return a source's texts and their authors. An author often has their usual emotions."""
        pool, count = np.flatnonzero(self.posts["source"] == source), TEXTS[source]
        texts = rng.choice(pool, count, p=self.chances[pool])
        if not self.scenario.clustered:
            return texts, np.arange(count)
        activity = rng.lognormal(0, 1.2, count // 10)
        authors = rng.choice(len(activity), count, p=activity / activity.sum())
        kinds = self.posts["truth"] @ 2 ** np.arange(len(LABELS))
        usual = kinds[rng.choice(pool, len(activity), p=self.chances[pool])][authors]
        habitual = rng.random(count) < 0.5
        for kind in np.unique(usual):
            mine = habitual & (usual == kind)
            texts[mine] = rng.choice(pool[kinds[pool] == kind], mine.sum())
        return texts, authors

    def corpus(self, rng: np.random.Generator) -> tuple[LabelledCorpus, np.ndarray]:
        """Return a corpus, and its posts' human labels. Authors fall into four parts by chance."""
        drawn = [self._draw(source, rng) for source in range(len(TEXTS))]
        texts = np.concatenate([own for own, _ in drawn])
        authors = np.concatenate([own + 10**4 * n for n, (_, own) in enumerate(drawn)])
        copies = rng.zipf(2.3, len(texts)).clip(max=300) if self.scenario.clustered else 1
        keys = np.arange(len(texts)).repeat(copies)
        retweet = np.r_[False, keys[1:] == keys[:-1]]
        posts, count = texts[keys], len(keys)
        authors = np.where(retweet, 10**5 + np.arange(count), authors[keys])
        frame = pl.DataFrame(
            {"position": range(count), "id_key": range(count), "text_key": keys}
            | {"author_key": authors, "status": "ok"}
            | {f"has_{n}": own for n, own in enumerate(self.posts["said"][posts].T)}
            | {f"score_{n}": own for n, own in enumerate(self.posts["scores"][posts].T)}
        )
        columns = {
            "origin": np.array(list("abcdefg"))[self.posts["source"][posts]],
            "part": np.array(list("wxyz"))[rng.integers(4, size=authors.max() + 1)[authors]],
            "length": self.posts["length"][posts],
            "likes": self.likes[posts] * rng.lognormal(0, 1.2, count),
        }
        table = LabelledCorpus(
            frame,
            EMOTIONS,
            {},
            tuple(columns),
            lambda name: pl.Series(columns[name]).cast(pl.String),
            lambda positions: [Labelled(Post("", "text"), "ok")] * len(positions),
            lambda: iter(()),
        )
        return table, self.posts["truth"][posts]


def run_study(population: Population, seed: int, found: dict[str, list[float]]) -> None:
    table, truth = population.corpus(np.random.default_rng(seed))
    scenario, labels = population.scenario, population.labels
    options = {"weight": "likes" if scenario.weighted else None}
    sample = Study(table, by=["origin"] * scenario.stratified, **options).sample(CHECKED, seed)
    marks = {
        post.position: dict(zip(LABELS, truth[post.position - 1].tolist(), strict=True))
        for post in sample.posts
    }
    checked = check([sheet_of(sample, "coder", marks)], table)

    def corrected(by: str | None = None) -> Study:
        study = Study(table, by=by, **options)
        study.checked = checked  # verified once, for speed
        return study

    def cover(name: str, row: dict, true: float) -> None:
        if row["method"] == "corrected" or name.startswith("Model"):
            found[name].append(row["low"] <= true <= row["high"])

    def true(shares: dict[str, np.ndarray], row: dict, column: str) -> float:
        return shares[row["label"]]["abcdefg".index(row[column])]

    for row in Study(table, by="origin", **options).shares(labels).rows:
        cover("Model, of its own share", row, true(population.model_shares, row, "origin"))
        cover("Model, of the true share", row, true(population.shares, row, "origin"))
    study = corrected("origin")
    for row in study.shares(labels).rows:
        cover("Shares", row, true(population.shares, row, "origin"))
        found["Width"].append(row["high"] - row["low"])
    for row in study.compare(labels).rows:
        new, old = (true(population.shares, row, column) for column in ("group", "versus"))
        cover("Differences", row, new - old)
    for row in corrected("part").compare(labels).rows:
        found["Size: differences"].append(row["p"] < 0.05)
    try:
        rows = corrected().regress(labels, ["origin", "length", "part"], ["a", "w"]).rows
    except InputError:  # the smallest group has too few checked posts
        return
    coefficients = (own for label in labels for own in population.coefficients[label])
    for row, coefficient in zip(rows, coefficients, strict=True):
        cover("Coefficients", row, coefficient)
        if row["term"] == "part":
            found["Size: coefficients"].append(row["p"] < 0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pipeline", default="fast")
    parser.add_argument("--half", choices=["choose", "report"], default="report")
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--only", help="Run the scenarios whose names hold this.", default="")
    parser.add_argument("--cache", type=Path, help="An .npz file that keeps the model's scores.")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        posts = dict(np.load(options.cache))
    else:
        posts = label_sources(options.data, options.half, options.pipeline)
        if options.cache:
            np.savez(options.cache, **posts)
    columns = ["Shares", "Differences", "Coefficients", "Size: differences", "Size: coefficients"]
    columns += ["Width", "Model, of its own share", "Model, of the true share"]
    print(f"| Corpus and sample | {' | '.join(columns)} |\n| --- |{' --: |' * len(columns)}")
    for name, scenario in SCENARIOS.items():
        if options.only in name:
            population, found = Population(posts, scenario), defaultdict(list)
            for seed in range(options.studies):
                run_study(population, seed, found)
            cells = " | ".join(f"{np.mean(found[column]):.1%}" for column in columns)
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
