"""Tell a broken translation of a sentence from a sound one."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emoglot.hub.encoders import MINILM, MINILM_LANGUAGES
from emoglot.languages.codes import macrolanguage
from emoglot.languages.identifier import Identifier
from emoglot.pipeline.definition import (
    Definition,
    EncoderSpec,
    Pipeline,
    TrainedHeadSpec,
    TranslatorSpec,
)
from emoglot.pipeline.items import Embedding, Passage
from emoglot.pipeline.stage import Machine, Stage

_COMPARER = Pipeline(
    Definition(
        name="that checks translations",
        labels=(),
        encoder=EncoderSpec(MINILM, "mean", max_tokens=128),
        head=TrainedHeadSpec(),
    ),
    paths={},
)

# One character of these scripts says about as much as several letters.
_DENSE = [
    (re.compile("[\u3400-\u9fff]"), 3.0),
    (re.compile("[\uac00-\ud7af]"), 2.2),
    (re.compile("[\u1200-\u137f\u3040-\u30ff]"), 1.5),
]
_MAX_RATIO, _SLACK_CHARS = 2.2, 12
_STUTTER = re.compile(r"(\D{1,12}?)\1{2,}")


class Pair(NamedTuple):
    language: str
    source: str
    translation: str | None  # None if the translator did not finish within its bound


class Finding(NamedTuple):
    fault: str | None  # what is wrong with a translation, in words
    cosine: float | None  # None where the two were not compared


class Checker:
    """`embed` is the embed stage, which runs the comparing encoder as a pipeline of its own."""

    def __init__(
        self,
        spec: TranslatorSpec,
        identify: Identifier,
        embed: Stage[Passage, Embedding],
        machine: Machine,
    ) -> None:
        self._spec, self._identify = spec, identify
        compares = spec.min_cosine and spec.target in MINILM_LANGUAGES
        self._encoder = embed.load(_COMPARER, machine) if compares else None

    def __call__(self, pairs: Sequence[Pair]) -> list[Finding]:
        faults = [fault_of_form(pair.source, pair.translation) for pair in pairs]
        outputs = [pair.translation or "" for pair in pairs]
        target = macrolanguage(self._spec.target)
        for index, guess in enumerate(self._identify(outputs, [None] * len(pairs))):
            written = macrolanguage(guess.language or "")
            own = macrolanguage(pairs[index].language)
            if written != target and guess.confident and written == own:
                faults[index] = faults[index] or "was still in the original language"

        # In a language that the encoder lacks, a sound translation has a low cosine too.
        compared = [
            index
            for index, pair in enumerate(pairs)
            if self._encoder and not faults[index] and pair.language in MINILM_LANGUAGES
        ]
        found = self.cosines([pairs[i].source for i in compared], [outputs[i] for i in compared])
        cosines = dict(zip(compared, found, strict=True))
        for index, cosine in cosines.items():
            if cosine < self._spec.min_cosine:
                faults[index] = "did not mean what the original means"
        return [Finding(fault, cosines.get(index)) for index, fault in enumerate(faults)]

    def cosines(self, sources: list[str], translations: list[str]) -> list[float]:
        if not (self._encoder and sources):
            return []
        embeddings = self._encoder([Passage(text) for text in sources + translations])
        vectors = np.stack([e.vectors.mean(axis=0, dtype=np.float32) for e in embeddings])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return list((vectors[: len(sources)] * vectors[len(sources) :]).sum(axis=1).tolist())


def fault_of_form(source: str, translation: str | None) -> str | None:
    """Return what is wrong with a translation that shows without knowing what it means."""
    if translation is None:
        return "did not come to an end"
    if not any(map(str.isalnum, translation)):
        return "was empty"
    if _repeats(translation) >= _repeats(source) + 3:
        return "repeated itself"
    before, after = _size(source), _size(translation)
    if after > _MAX_RATIO * before + _SLACK_CHARS:
        return "was far longer than the original"
    if before > _MAX_RATIO * after + _SLACK_CHARS:
        return "was far shorter than the original"
    return None


def _repeats(text: str) -> int:
    """Return how often the most repeated phrase, or run of one word or syllable, occurs."""
    words = re.findall(r"\w+", text.lower())
    phrases = Counter(zip(words, words[1:], words[2:], strict=False))
    runs = (len(run[0]) // len(run[1]) for run in _STUTTER.finditer(" ".join(words) + " "))
    return max([1, *phrases.values(), *runs])


def _size(text: str) -> float:
    return len(text) + sum((weight - 1) * len(script.findall(text)) for script, weight in _DENSE)
