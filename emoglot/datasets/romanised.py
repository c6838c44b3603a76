"""Hindi and Arabic posts respelt in Latin letters, roughly as people type them on a phone."""

import random
import unicodedata
from collections.abc import Iterable

from msgspec.structs import replace

from emoglot.datasets.examples import Example

# A letter, and its spellings with | between them. A digit stands for a sound that Latin lacks.
_ARABIC_VOWELS = {"ا": "a", "أ": "a", "آ": "a", "إ": "e", "ى": "a", "ة": "a|e", "و": "ou|o|w"}
_ARABIC_VOWELS |= {"ي": "i|y|ee", "ء": "2", "ئ": "2|y", "ؤ": "2|o", "،": ",", "؟": "?"}
_SPELLINGS = "b t th|s j|g 7 kh|5 d z|th r z s sh|ch s d t z 3 gh f 2|q|k k l m n h"
_ARABIC_CONSONANTS = dict(zip("بتثجحخدذرزسشصضطظعغفقكلمنه", _SPELLINGS.split(), strict=True))
# Devanagari is spelt by its letters' Unicode names, such as KHA, except for these.
_SOUNDS = {"c": "ch", "ch": "chh", "ss": "sh", "v": "v|w", "ph": "ph|f", "aa": "a|aa", "ii": "i|ee"}
_SOUNDS |= {"uu": "u|oo", "tt": "t", "tth": "th", "dd": "d", "ddh": "dh", "nn": "n"}
_OTHERS = _ARABIC_VOWELS | {"ं": "n|", "ँ": "n|", "्": "", "़": "", "।": "."}
_UNWRITTEN_VOWEL = 0.7  # how often one is typed between two consonants


def romanised(examples: Iterable[Example], rng: random.Random) -> list[Example]:
    return [
        replace(example, text=text)
        for example in examples
        if example.language in ("ar", "hi")
        and (text := romanise(example.text, rng)) != example.text
    ]


def romanise(text: str, rng: random.Random) -> str:
    spelt, after_consonant = [], False
    for letter in text:
        spellings, consonant = _spellings(letter)
        if consonant and after_consonant and rng.random() < _UNWRITTEN_VOWEL:
            spelt.append(rng.choice("aae") if letter in _ARABIC_CONSONANTS else "a")
        spelt.append(rng.choice(spellings.split("|")) if spellings != letter else letter)
        after_consonant = consonant
    return "".join(spelt)


def _spellings(letter: str) -> tuple[str, bool]:
    """Return a letter's spellings, and whether it is a consonant."""
    if letter in _ARABIC_CONSONANTS:
        return _ARABIC_CONSONANTS[letter], True
    name = unicodedata.name(letter, "")
    if not name.startswith(("DEVANAGARI LETTER", "DEVANAGARI VOWEL")):
        return _OTHERS.get(letter, letter), False
    sound = name.split()[-1].lower()
    consonant = sound.endswith("a") and sound[0] != "a"
    sound = sound.removesuffix("a") if consonant else sound
    return _SOUNDS.get(sound, sound), consonant
