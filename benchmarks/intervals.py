"""Do the corrected shares' 95% intervals cover the true share, and how wide are they?

python benchmarks/intervals.py DATA [--languages eng deu ...] [--sample 300]

Each of BRIGHTER's test sets is a corpus whose true shares are known. Samples are drawn from it
again and again, and corrected as `emoglot report --checked` does.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from emoglot import EmotionClassifier
from emoglot.statistics.intervals import corrected, wilson

DRAWS = 1000
BANDS = {"under 5%": 0.05, "5% to 20%": 0.2, "over 20%": 1.0}


def simulate(truth: np.ndarray, scores: np.ndarray, said: np.ndarray, size: int) -> list[float]:
    """Return the three intervals' coverage, and the corrected one's width over the sample's."""
    rng, share, mean_score = np.random.default_rng(0), truth.mean(), scores.mean()
    # A corpus is usually far larger than its sample, so draw with replacement from an endless one.
    drawn = rng.integers(len(truth), size=(DRAWS, size))
    ours = np.array([corrected(truth[d], scores[d], mean_score, 10**12) for d in drawn])
    alone = np.array([wilson(int(truth[d].sum()), size) for d in drawn])
    model = np.array([wilson(int(said.sum()), len(said))])
    covers = [((s[:, 1] <= share) & (share <= s[:, 2])).mean() for s in (ours, alone, model)]
    return [*covers, np.ptp(ours[:, 1:], axis=1).mean() / np.ptp(alone[:, 1:], axis=1).mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--languages", nargs="+", default=["eng", "esp", "hin", "ptbr", "rus", "swa", "ukr"]
    )
    parser.add_argument("--sample", type=int, default=300)
    options = parser.parse_args()
    classifier, bands = EmotionClassifier(), {band: [] for band in BANDS}
    for language in options.languages:
        path = options.data / "brighter" / "track_a" / "test" / f"{language}.csv"
        with path.open(encoding="utf-8-sig", newline="") as file:
            posts = list(csv.DictReader(file))
        results = classifier.predict(post["text"] for post in posts)
        scored = [(p, r) for p, r in zip(posts, results, strict=True) if r.status == "ok"]
        for label in (label for label in classifier.labels if label in posts[0]):
            columns = [(p[label], r[label], label in r.emotions) for p, r in scored]
            truth, scores, said = np.array([list(map(float, row)) for row in columns]).T
            band = next(band for band, top in BANDS.items() if truth.mean() <= top)
            bands[band].append(simulate(truth, scores, said, options.sample))
    print(
        "| True share | Cases | Corrected: coverage (lowest) | Sample alone | Model alone "
        "| Width, as a part of the sample's (range) |\n| --- | --: | --: | --: | --: | --: |"
    )
    for band, cases in bands.items():
        ours, alone, model, width = np.array(cases).T
        print(
            f"| {band} | {len(cases)} | {ours.mean():.1%} ({ours.min():.1%}) | {alone.mean():.1%} "
            f"| {model.mean():.0%} | {width.mean():.2f} ({width.min():.2f} to {width.max():.2f}) |"
        )


if __name__ == "__main__":
    main()
