"""Language identification."""

from collections.abc import Sequence
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from emoglot.languages import normalise_language


class Guess(NamedTuple):
    language: str | None
    confident: bool


class Identifier:
    def __init__(self) -> None:
        self._model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def __call__(self, texts: Sequence[str], hints: Sequence[str | None]) -> list[Guess]:
        return [
            Guess(normalise_language(code) if share > 0.1 else hint, share > 0.95)
            for (code, share), hint in zip(map(self._model.classify, texts), hints, strict=True)
        ]
