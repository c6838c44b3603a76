"""A text to train on, and what each corpus says of it."""

import math
from collections.abc import Collection, Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from emoglot.errors import InputError
from emoglot.posts import EMOTIONS, HOPE, SENTIMENTS

# The outputs of a model under training. `anger>=2` is an intensity of 2 or 3, given anger.
FEELINGS = (*EMOTIONS, HOPE)
GRADES = tuple(f"{emotion}>={level}" for level in (2, 3) for emotion in EMOTIONS)
OUTPUTS = (*FEELINGS, *SENTIMENTS, *GRADES)

# The source of labels that follow docs/codebook.md, whose meaning the shipped pipelines have.
CODEBOOK = "codebook"
_LETTERS = dict(zip("adfjsuh", FEELINGS, strict=True))
_SIGNS = dict(zip("-0+", SENTIMENTS, strict=True))
_MOST_READERS, _HALF_THE_READERS = 0.95, 0.5

# An output -> how likely it is, from 0 to 1. An output that is left out is unknown.
type Targets = Mapping[str, float]


class Example(msgspec.Struct, frozen=True):
    text: str
    language: str
    targets: Mapping[str, Targets]  # by source, as each source means its own thing by a label

    def has(self, output: str) -> bool:
        return any(own.get(output, 0) > _HALF_THE_READERS for own in self.targets.values())


def marked(present: Collection[str], among: Collection[str] = EMOTIONS) -> dict[str, float]:
    return {output: float(output in present) for output in among}


def from_code(code: str) -> dict[str, float]:
    """Read a code of the codebook, such as `Ad-`. Without a sign, the sentiment is unknown."""
    if not set(code.lower()) <= _LETTERS.keys() | _SIGNS.keys():
        raise InputError(f"{code!r} is not a code of docs/codebook.md.")
    targets = {
        feeling: _MOST_READERS if letter.upper() in code else _HALF_THE_READERS * (letter in code)
        for letter, feeling in _LETTERS.items()
    }
    signs = [_SIGNS[sign] for sign in code if sign in _SIGNS]
    return targets | (marked(signs, SENTIMENTS) if signs else {})


def as_row(targets: Targets) -> list[float]:
    return [targets.get(output, math.nan) for output in OUTPUTS]


def levels_of(examples: Sequence[Example]) -> NDArray[np.int64]:
    """Return (examples, emotions) levels: -1 if unknown, 0 if absent, else 1 or the intensity."""

    def level(targets: Targets, emotion: str) -> int:
        names = emotion, f"{emotion}>=2", f"{emotion}>=3"
        found = sum(targets.get(name, 0) > _HALF_THE_READERS for name in names)
        return found if emotion in targets else -1

    firsts = (next(iter(example.targets.values())) for example in examples)
    rows = [[level(targets, emotion) for emotion in EMOTIONS] for targets in firsts]
    return np.array(rows, np.int64).reshape(-1, len(EMOTIONS))
