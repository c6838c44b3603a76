"""Which language a post is in: naive Bayes over byte n-grams, with priors and a platform's hint."""

import itertools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emoglot.languages.codes import covers, macrolanguage
from emoglot.languages.features import count_ngrams, words
from emoglot.languages.ngram_costs import COST_STEPS, load_table
from emoglot.languages.relatives import Relatives

# Log odds of a language before a post is read, by its rough share of social media. They decide
# short posts. Algerian Arabic and Sundanese are low because they would otherwise be chosen for
# other Arabic dialects and for informal Indonesian.
_TIERS = {
    3.5: "en id",
    2.5: "ar de es fr hi it ja ko ms pt ru tr zh",
    1.3: "af am bg bn ca cs da el fa fi ha he hr hu ig mr ne nl no pl ro sk so sr sv sw ta te th "
    "tl uk ur vi yo",
    -2.0: "ace an arq bik crh dz ext fo fuv fy gcf gcr gn gom grc guw hbo kab ki la lb lij ltg oc "
    "qu sa sdh se su uzs vec vo wa wuu",
}
_PRIORS = {code: odds for odds, codes in _TIERS.items() for code in codes.split()}
_MAJOR = 2.5
_HINT_ODDS = 3.0
# Naive Bayes is overconfident, as overlapping n-grams are not independent. Scores are divided by
# this times the square root of the n-gram count, so that a probability of 0.9 is right 9 in 10.
_TEMPERATURE = 0.6
_LIKELY, _CONFIDENT, _CONFIDENT_BYTES = 0.4, 0.995, 25
_SURELY_UNKNOWN = 0.98
_MIN_NGRAMS_A_BYTE = 0.42  # a known script gives over 0.8, and an unknown one about 0.33
_BATCH = 256


class Guess(NamedTuple):
    """The likeliest language, or None for a post with no words in a script that is known."""

    language: str | None
    likely: bool = False  # sure enough to report the language
    confident: bool = False  # sure enough to refuse the post if the classifier lacks the language

    @property
    def reported(self) -> str | None:
        return self.language if self.likely else None


class Identifier:
    """Guesses each post's language.

    `known` lists the classifier's languages. A guess is also confident if the post is surely in
    none of them, even when it is unclear which other language it is in, as with Xhosa and Zulu.
    """

    def __init__(self, known: Collection[str] | None = None) -> None:
        self._table, self._relatives = load_table(), Relatives()
        names, self._first_columns = np.unique(self._table.languages, return_index=True)
        self.languages: list[str] = names.tolist()
        self._priors = np.array([_PRIORS.get(code, 0) for code in self.languages], np.float32)
        self._unknown = np.array([bool(known and not covers(known, c)) for c in self.languages])
        # Platforms do not tell varieties apart: a hint of Arabic also favours Moroccan Arabic.
        self._hinted: dict[str | None, list[int]] = {}
        for index, code in enumerate(self.languages):
            for hint in {code, macrolanguage(code)}:
                self._hinted.setdefault(hint, []).append(index)

    def __call__(
        self, texts: Sequence[str], hints: Sequence[str | None] | None = None
    ) -> list[Guess]:
        """Return one guess a text. It does not depend on the other texts."""
        hints = hints or [None] * len(texts)
        batches = (slice(start, start + _BATCH) for start in range(0, len(texts), _BATCH))
        return [guess for batch in batches for guess in self._guess(texts[batch], hints[batch])]

    def _guess(self, texts: Sequence[str], hints: Sequence[str | None]) -> list[Guess]:
        plain = [words(text) for text in texts]
        encoded = [text.encode() for text in plain]
        odds, evidence = self._log_likelihoods(encoded)
        odds += self._priors
        for row, hint in enumerate(hints):
            for index in self._hinted.get(hint, ()):
                odds[row, index] += _HINT_ODDS
        relative = np.exp(odds - odds.max(axis=1, keepdims=True))
        shares = 1 / relative.sum(axis=1)
        unknown = relative[:, self._unknown].sum(axis=1) * shares
        sure = (shares >= _CONFIDENT) | (unknown >= _SURELY_UNKNOWN)
        found = zip(odds.argmax(axis=1).tolist(), shares.tolist(), sure.tolist(), strict=True)
        return [
            self._decide(*best, text, hint) if recognised else Guess(hint, likely=True)
            for best, text, hint, recognised in zip(found, plain, hints, evidence, strict=True)
        ]

    def _log_likelihoods(self, texts: list[bytes]) -> tuple[NDArray[np.float32], list[bool]]:
        """Return (texts, languages) scores, and whether enough of each text was recognised."""
        features, weights, bounds = count_ngrams(self._table.automaton, texts)
        table = self._table.costs
        costs = np.empty((len(texts), table.shape[1]), np.float32)
        for row, (start, end) in enumerate(itertools.pairwise(bounds)):
            rows = table.take(features[start:end], axis=0).astype(np.float32)
            np.dot(weights[start:end], rows, out=costs[row])

        def by_text(values: NDArray[np.float32]) -> NDArray[np.float64]:
            return np.diff(np.concatenate(([0], values.cumsum(dtype=np.float64)))[bounds])

        costs /= COST_STEPS * _TEMPERATURE * np.sqrt(by_text(weights).clip(1))[:, None]
        scores = -np.minimum.reduceat(costs, self._first_columns, axis=1)
        lengths = np.array([max(len(text) - 2, 1) for text in texts])
        return scores, (by_text(np.expm1(weights)) >= _MIN_NGRAMS_A_BYTE * lengths).tolist()

    def _decide(self, best: int, share: float, sure: bool, text: str, hint: str | None) -> Guess:
        language, long_enough = self.languages[best], len(text.encode()) >= _CONFIDENT_BYTES
        if relative := self._relatives.find(language, text):
            if hint in (None, relative.language):
                return Guess(relative.language, True, relative.sure and long_enough)
            if relative.sure:
                return Guess(relative.language, likely=True)
        confident = sure and long_enough
        if hint is None or best in self._hinted.get(hint, ()):
            return Guess(language, share >= _LIKELY or hint is not None, confident)
        # A language or a spelling that the table lacks (Maori, Hindi in Latin letters) looks
        # like some other one. So only clear evidence overrules a hint, and never refuses the post.
        major = self._priors[best] >= _MAJOR
        if hint not in self._hinted or (hint, language) == ("ja", "zh"):  # or Japanese in kanji
            overruled = major and confident
        else:
            overruled = share >= (0.6 if major else 0.9)
        return Guess(language if overruled else hint, likely=True)
