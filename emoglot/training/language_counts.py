"""Count the identifier's n-grams in BRIGHTER, GoEmotions and real posts in romanised Hindi.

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

_ROMANISED = "ary", "hi"
_HINDI_WORDS = frozenset(
    {"hai", "hain", "ka", "ke", "ki", "ko", "kya", "nahi", "nhi", "se", "bhi", "aur"}
)


def count_languages(data: Path, output: Path = COUNTS_FILE) -> None:
    """Write one array of counts a language, and a second for two of them in Latin letters."""
    texts: defaultdict[str, list[bytes]] = defaultdict(list)
    for language, text in _training_posts(data):
        if encoded := words(text).encode():
            latin = sum(byte < 128 for byte in encoded) > 0.7 * len(encoded)
            texts[f"{language}-Latn" if latin and language in _ROMANISED else language].append(
                encoded
            )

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
    # Many posts from Hindi sources are in English, so these must hold two common Hindi words.
    for post in public.real_posts(data, labelled=False):
        if post.language == "hi" and len(_HINDI_WORDS.intersection(words(post.text).split())) > 1:
            yield post.language, post.text


if __name__ == "__main__":
    count_languages(Path(sys.argv[1]))
