"""Real posts with a name put in, or plain posts put around them."""

import random

from emoglot.datasets import altered
from emoglot.datasets.examples import CODEBOOK, Example, from_code
from emoglot.posts import EMOTIONS

POSTS = [
    Example(text, language, {CODEBOOK: from_code(code)})
    for text, language, code in [
        ("so glad today", "en", "J+"),
        ("Doors open at six.", "en", "0"),
        ("Abre a las seis.", "es", "0"),
        ("Hej då", "sv", "S-"),
    ]
]


def emotions(example):
    return {emotion: example.targets[CODEBOOK][emotion] for emotion in EMOTIONS}


def test_a_name_is_added_in_the_languages_that_have_some():
    named = altered.naming_someone(POSTS, random.Random(0))
    for new, old in zip(named, POSTS[:3], strict=True):
        assert set(new.text.split()) > set(old.text.split())
        assert new.targets == {CODEBOOK: emotions(old)}


def test_only_plain_posts_of_the_same_language_go_around_a_post():
    glad, plain, _, alone = altered.among_plain_ones(POSTS, random.Random(0))
    assert glad.text.count("Doors open at six.") >= 2
    assert glad.text.replace("Doors open at six.", "").strip() == "so glad today"
    assert "glad" not in plain.text
    assert alone.text.strip() == "Hej då"
    assert glad.targets == {CODEBOOK: emotions(POSTS[0])}
