"""What the two engines are asked, and the choice between them."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Protocol

from emoglot.hub.conversion import converted
from emoglot.hub.download import fetch
from emoglot.pipeline.definition import Pipeline
from emoglot.pipeline.translator_spec import TranslatorSpec
from emoglot.translate.vocabulary import Ids
lazy from emoglot.translate.engines.ct2_translator import CT2Translator
lazy from emoglot.translate.engines.torch_translator import TorchTranslator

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
        return CT2Translator(exported(pipeline, spec), max_positions, cores)

    return TorchTranslator(fetch(spec.model, pipeline.paths), device)


def exported(pipeline: Pipeline, spec: TranslatorSpec) -> Path:
    """Return the folder of the int8 model, from the cache."""
    versions = [_EXPORT_VERSION, version("ctranslate2"), version("transformers")]
    return converted(
        "emoglot.translate.engines.translator_conversion:export_translator",
        [versions, spec.model.identity(pipeline.definition.files)],
        lambda: {"source": fetch(spec.model, pipeline.paths)},
    )
