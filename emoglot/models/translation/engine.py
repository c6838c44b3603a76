"""What the two engines are asked, and the choice between them."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Protocol

from emoglot.models.conversion import converted
from emoglot.models.hub import fetch
from emoglot.models.translation.spec import TranslatorSpec
from emoglot.models.translation.vocabulary import Ids
from emoglot.pipeline import Pipeline
lazy from emoglot.models.translation.ct2_engine import CT2Engine
lazy from emoglot.models.translation.torch_engine import TorchEngine

_EXPORT_VERSION = 2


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


class Engine(Protocol):
    def __call__(self, requests: Sequence[Request], search: Search) -> list[list[int]]:
        """Return the new tokens of each request, in order. Unfinished ones lack the end token."""


def load_engine(
    pipeline: Pipeline, spec: TranslatorSpec, max_positions: int, device: str, cores: int
) -> Engine:
    if device == "cpu":
        return CT2Engine(exported(pipeline, spec), max_positions, cores)

    return TorchEngine(fetch(spec.model, pipeline.paths), device)


def exported(pipeline: Pipeline, spec: TranslatorSpec) -> Path:
    """Return the folder of the int8 model, from the cache."""
    versions = [_EXPORT_VERSION, version("ctranslate2"), version("transformers")]
    return converted(
        "emoglot.models.translation.export:export_translator",
        [versions, spec.model.identity(pipeline.definition.files)],
        lambda: {"source": fetch(spec.model, pipeline.paths)},
    )
