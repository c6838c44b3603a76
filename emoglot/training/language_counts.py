"""Count the identifier's n-grams in the training splits of BRIGHTER and GoEmotions.

python -m emoglot.training.language_counts DATA
"""

import csv
import itertools
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from emoglot.languages.codes import require_language
from emoglot.languages.features import count_ngrams, words
from emoglot.languages.ngram_costs import COUNT_STEPS, COUNTS_FILE, read_py3langid


def count_languages(data: Path, output: Path = COUNTS_FILE) -> None:
    """Write one array of counts a language, and a second for Moroccan Arabic in Latin letters."""
    texts: defaultdict[str, list[bytes]] = defaultdict(list)
    for language, text in _training_posts(data):
        if encoded := words(text).encode():
            latin = language == "ary" and sum(byte < 128 for byte in encoded) > 0.7 * len(encoded)
            texts["ary-Latn" if latin else language].append(encoded)

    automaton, prose, _ = read_py3langid()
    stored = {}
    for name, posts in sorted(texts.items()):
        counts = np.zeros(len(prose))
        for start in range(0, len(posts), 1000):
            found = count_ngrams(automaton, posts[start : start + 1000])
            counts += np.bincount(found.features, found.weights, len(prose))
        stored[name] = np.rint(np.log1p(counts) * COUNT_STEPS).astype(np.uint8)
    np.savez_compressed(output, allow_pickle=False, **stored)


def _training_posts(data: Path) -> Iterator[tuple[str, str]]:
    for path in sorted((data / "brighter" / "track_a" / "train").iterdir()):
        with path.open(encoding="utf-8", newline="") as file:
            texts = (row["text"] for row in csv.DictReader(file))
            yield from zip(itertools.repeat(require_language(path.stem)), texts)
    # Without informal English, 4% of English comments are taken for Nigerian Pidgin.
    with (data / "goemotions" / "train.tsv").open(encoding="utf-8") as file:
        yield from (("en", line.partition("\t")[0]) for line in file)


if __name__ == "__main__":
    count_languages(Path(sys.argv[1]))
