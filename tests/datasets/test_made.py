"""The examples that are made for training: filled templates, and posts in Latin letters."""

import random
import re

import pytest

from emoglot.datasets import made
from emoglot.datasets.examples import Example, levels_of
from emoglot.datasets.romanised import romanise, romanised


def test_every_slot_is_filled():
    texts = [example.text for example in made.make(made.written("train"), [], random.Random(0))]
    assert [text for text in texts if re.search(r"[{|}]", text)] == []


def test_every_slot_has_alternatives_in_its_language():
    for example in made.written("train"):
        for slot in re.findall(r"{([^{|}]+)}", example.text):
            assert slot in made.slots(example.language), example.text


def test_a_code_may_end_in_an_intensity():
    examples = made.written("train")
    mild, strong = (
        next(e for e in examples if word in e.text) for word in ("miffed", "absolutely seething")
    )
    assert levels_of([mild, strong]).tolist() == [[1, 0, 0, 0, 0, 0], [3, 0, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("زعلان", "za3lan"),
        ("خايف؟", "5ayf?"),
        ("मुझे बहुत डर है 😨", "mujhe bahut dar hai 😨"),
        ("अच्छा", "achchha"),
    ],
)
def test_a_usual_spelling_is_among_those_made(text, spelling):
    rng = random.Random(0)
    assert spelling in {romanise(text, rng) for _ in range(500)}


def test_only_hindi_and_arabic_in_their_own_letters_are_romanised():
    posts = [("दुख", "hi"), ("dukh", "hi"), ("दुख", "mr"), ("غم", "fa")]
    examples = [Example(text, language, {}) for text, language in posts]
    assert [example.text for example in romanised(examples, random.Random(0))] == ["dukh"]
