"""What `emoglot adapt` gains on human-labelled sources that no shipped pipeline was trained on.

python benchmarks/adapt.py DATA [--pipeline default] [--labels 100 300] [--half choose]

Each source adapts the pipeline with posts drawn from its half `choose`, and the result is scored on
its half `report`. To change the method, use `--half choose`, which scores on the rest of that half.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from emoglot import EmotionClassifier, stages
from emoglot.adapting.folder import write_adapted
from emoglot.adapting.labels import Labels
from emoglot.datasets.examples import Example, levels_of
from emoglot.datasets.held_out import held_out
from emoglot.datasets.labelled import Dataset
from emoglot.evaluation.markdown import table
from emoglot.evaluation.metrics import f1, macro, percent, share_errors
from emoglot.pipeline.definition import Pipeline
from emoglot.pipeline.folder import read_pipeline
from emoglot.pipeline.items import Embedding
from emoglot.pipeline.stage import Machine
from emoglot.posts import EMOTIONS, Post

type Embedded = list[tuple[Example, Embedding]]


def embed(classifier: EmotionClassifier, examples: list[Example]) -> Embedded:
    outcomes = classifier.embed([Post("", example.text) for example in examples])
    return [pair for pair in zip(examples, outcomes, strict=True) if isinstance(pair[1], Embedding)]


def score(pipeline: Pipeline, posts: Embedded) -> tuple[float, float]:
    """Return macro F1, and the mean distance of the emotions' shares from the true ones."""
    examples, embeddings = zip(*posts, strict=True)
    scored = stages.CLASSIFY.load(pipeline, Machine("cpu"))(embeddings)
    gold, found = levels_of(examples), np.array([own.levels[: len(EMOTIONS)] for own in scored])
    return macro(f1(gold, found)), macro(abs(share_errors(gold, found)[0]))


def trial(base: Pipeline, train: Embedded, test: Embedded) -> list[float]:
    """Return both scores before and after, the gain that `adapt` printed, and its CPU seconds."""
    examples, embeddings = zip(*train, strict=True)
    dataset = Dataset.of(EMOTIONS, [Post("", e.text) for e in examples], levels_of(examples))
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        adapted = write_adapted(Path(folder), "adapted", base, Labels(dataset), embeddings)
        seconds = time.process_time() - start
        after = score(read_pipeline(Path(folder)), test)
    printed = np.mean([own.f1_after - own.f1_before for own in adapted.labels if own.posts])
    return [*score(base, test), *after, printed, seconds]


def row(name: str, trials: np.ndarray) -> list[str]:
    before, error_before, after, error_after, printed, _ = trials.mean(axis=0)
    worst = (trials[:, 2] - trials[:, 0]).min()
    figures = before, after, after - before, worst, printed, error_before, error_after
    return [name, *map(percent, figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pipeline", default="default")
    parser.add_argument("--labels", type=int, nargs="+", default=[300])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--half", choices=["choose", "report"], default="report")
    options = parser.parse_args()

    classifier = EmotionClassifier(options.pipeline)
    halves = {
        half: {name: embed(classifier, own) for name, own in held_out(options.data, half).items()}
        for half in {"choose", options.half}
    }
    for count in options.labels:
        trials = {name: [] for name in halves["choose"]}
        for name, posts in halves["choose"].items():
            for seed in range(options.draws):
                drawn = [posts[n] for n in np.random.default_rng(seed).permutation(len(posts))]
                test = halves["report"][name] if options.half == "report" else drawn[count:]
                trials[name].append(trial(classifier.pipeline, drawn[:count], test))
        every = np.vstack(list(trials.values()))
        header = [
            "",
            "F1",
            "adapted",
            "gain",
            "least gain",
            "printed gain",
            "share error",
            "adapted",
        ]
        rows = [row(name, np.array(own)) for name, own in trials.items()]
        print(f"\n{options.pipeline} with {count} labels, the mean of {options.draws} draws\n")
        print(table(header, [*rows, row("mean", every)]))
        print(f"\nFitting and writing the folder took {every[:, -1].mean():.1f} s of CPU.")


if __name__ == "__main__":
    main()
