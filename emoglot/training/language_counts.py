"""Count the identifier's n-grams in the training splits of BRIGHTER and GoEmotions.

python -m emoglot.training.language_counts DATA
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from emoglot.datasets import public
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
    # Without GoEmotions' informal English, 4% of English comments are taken for Nigerian Pidgin.
    for example in (*public.brighter(data, "train"), *public.goemotions(data)):
        yield example.language, example.text


if __name__ == "__main__":
    count_languages(Path(sys.argv[1]))
