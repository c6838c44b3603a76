"""What the two engines are asked."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from emoglot.translate.vocabulary import Ids


class Request(NamedTuple):
    source: Ids
    start: Ids  # what the output is forced to start with; the same for all requests of a call
    max_new_tokens: int


class Search(NamedTuple):
    """Options that both engines know by these names."""

    beams: int = 1
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0


GREEDY = Search()
CAREFUL = Search(beams=3, repetition_penalty=1.2, no_repeat_ngram_size=4)


class TranslatorEngine(Protocol):
    @property
    def precision(self) -> str: ...

    def __call__(self, requests: Sequence[Request], search: Search) -> list[list[int]]:
        """Return the new tokens of each request, in order. Unfinished ones lack the end token."""
