"""How well pipelines label real posts from human-labelled sources that they were not trained on.

python benchmarks/quality.py DATA [--pipelines default fast] [--half choose] [--record]
python benchmarks/quality.py DATA --own labelled.csv    your own posts, in place of the sources

Choose models and thresholds on the half `choose` only. The half `report` gives the docs' figures.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

from emoglot import EmotionClassifier
from emoglot.corpus import ReadOptions
from emoglot.datasets.examples import Example, levels_of
from emoglot.datasets.held_out import held_out
from emoglot.datasets.labelled import LabelOptions, read_labelled
from emoglot.datasets.overlap import seen_by
from emoglot.datasets.public import umsab
from emoglot.evaluation.markdown import table
from emoglot.evaluation.metrics import Array, f1, macro, percent, share_errors
from emoglot.evaluation.run import write_quality
from emoglot.evaluation.scores import score_groups
from emoglot.posts import EMOTIONS, SENTIMENTS

SOURCE = "human-labelled real posts, one source a language, that the model was not trained on"

type Posts = tuple[list[str], Array]  # texts, and their levels


def emotions(classifier: EmotionClassifier, sources: dict[str, Posts]) -> dict[str, dict]:
    """Print a table, and return each source's macro F1 with its interval."""
    names = [name for name, (texts, _) in sources.items() for _ in texts]
    texts = [text for own, _ in sources.values() for text in own]
    gold = np.vstack([levels for _, levels in sources.values()])
    gold[:, [emotion not in classifier.labels for emotion in EMOTIONS]] = -1
    found = np.array([[e in row.emotions for e in EMOTIONS] for row in classifier.predict(texts)])
    groups, mean = score_groups(EMOTIONS, gold, found, names, np.zeros(len(gold), bool))

    owners = {name: np.array(names) == name for name in sources}
    shares = {name: share_errors(gold[own], found[own]) for name, own in owners.items()}
    errors = {name: (macro(abs(own)), neutral) for name, (own, neutral) in shares.items()}
    errors["mean"] = np.abs(list(errors.values())).mean(axis=0)
    rows = []
    for name, group in (groups | {"mean": mean}).items():
        score, each = group.macro_f1, [percent(own and own.value) for own in group.f1.values()]
        interval = f"{percent(score.value)} ({percent(score.low)} to {percent(score.high)})"
        rows.append([name, group.posts, interval, *each, *map(percent, errors[name])])
    print(table(["", "posts", "macro F1", *EMOTIONS, "share error", "neutral error"], rows))
    if (seen := seen_by(classifier.pipeline, texts)) is not None:
        print(f"\n{seen.sum()} of these posts occur in its training data.")
    return {name: group.macro_f1 for name, group in groups.items()}


def sentiment(classifier: EmotionClassifier, posts: list[Example]) -> None:
    scores = {}
    for language, group in itertools.groupby(posts, lambda post: post.language):
        own = list(group)
        results = classifier.predict([post.text for post in own])
        gold = np.array([[post.has(label) for label in SENTIMENTS] for post in own], int)
        found = np.array([[row.sentiment == label for label in SENTIMENTS] for row in results])
        scores[language] = macro(f1(gold, found))
    scores["mean"] = np.mean(list(scores.values()))
    print(
        "\n" + table(["UMSAB", *scores], [["sentiment, macro F1", *map(percent, scores.values())]])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pipelines", nargs="+", default=["default", "fast", "accurate"])
    parser.add_argument("--half", choices=["choose", "report"], default="report")
    parser.add_argument("--own", nargs="+", default=[], help="labelled files, each a source")
    parser.add_argument("--record", action="store_true", help="keep the scores, for reports")
    options = parser.parse_args()
    if options.record and (options.own or options.half != "report"):
        parser.error("--record keeps the scores of the half `report` only.")

    examples = {} if options.own else held_out(options.data, options.half)
    sources = {name: ([e.text for e in own], levels_of(own)) for name, own in examples.items()}
    for path in options.own:
        dataset = read_labelled([path], ReadOptions(), LabelOptions(EMOTIONS))
        sources[path] = dataset.texts, dataset.levels
    for name in options.pipelines:
        print(f"\n## {name}\n")
        classifier = EmotionClassifier(name)
        definition, scores = classifier.pipeline.definition, emotions(classifier, sources)
        if options.record:
            languages = {examples[source][0].language: own for source, own in scores.items()}
            write_quality(classifier.pipeline, SOURCE, languages)
        if not options.own and any(head.name == "sentiment" for head in definition.side_heads):
            split = "test" if options.half == "report" else "val"
            sentiment(classifier, list(umsab(options.data, split)))


if __name__ == "__main__":
    main()
