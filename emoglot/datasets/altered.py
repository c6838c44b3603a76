"""Real posts, altered in ways that must not change their emotions."""

import random
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from emoglot.datasets import made
from emoglot.datasets.examples import CODEBOOK, Example
from emoglot.posts import EMOTIONS

_SHORT_CHARS, _PARAGRAPH_BYTES = 90, 300


def naming_someone(posts: Sequence[Example], rng: random.Random) -> list[Example]:
    """Put a name or a member of a group among each short post's words."""
    named = []
    for post in posts:
        if len(post.text) <= _SHORT_CHARS and "person" in made.slots(post.language):
            words = post.text.split(" ")
            words.insert(rng.randint(0, len(words)), made.fill("{person}", post.language, rng))
            named.append(_with_text(post, " ".join(words)))
    return named


def among_plain_ones(posts: Sequence[Example], rng: random.Random) -> list[Example]:
    """Put each short post in a paragraph of posts that have no emotion."""
    short = [post for post in posts if len(post.text) <= _SHORT_CHARS]
    plain = defaultdict(list)
    for post in filter(made.is_plain, short):
        plain[post.language].append(post.text)
    paragraphs = []
    for post in short:
        parts = [post.text]
        for text in rng.choices(plain[post.language] or [""], k=rng.randint(2, 7)):
            if len(" ".join([*parts, text]).encode()) <= _PARAGRAPH_BYTES:
                parts.insert(rng.randint(0, len(parts)), text)
        paragraphs.append(_with_text(post, " ".join(parts)))
    return paragraphs


def _with_text(post: Example, text: str) -> Example:
    """Sentiment and hope are left unknown, since added words may change them."""
    emotions = {emotion: post.targets[CODEBOOK][emotion] for emotion in EMOTIONS}
    return replace(post, text=text, targets={CODEBOOK: emotions})
