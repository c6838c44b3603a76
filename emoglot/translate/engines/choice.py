"""The choice between the two engines."""

from importlib.metadata import version
from pathlib import Path

from emoglot.hub.conversion import converted
from emoglot.hub.download import fetch
from emoglot.pipeline.definition import Pipeline, TranslatorSpec
from emoglot.translate.engines.requests import TranslatorEngine
lazy from emoglot.translate.engines.ct2_translator import CT2Translator
lazy from emoglot.translate.engines.torch_translator import TorchTranslator

_CONVERSION_VERSION = 2


def load_engine(
    pipeline: Pipeline, spec: TranslatorSpec, max_positions: int, device: str, cores: int
) -> TranslatorEngine:
    if device == "cpu":
        return CT2Translator(converted_translator(pipeline, spec), max_positions, cores)

    return TorchTranslator(fetch(spec.model, pipeline.paths), device)


def converted_translator(pipeline: Pipeline, spec: TranslatorSpec) -> Path:
    """Return the folder of the int8 model, from the cache."""
    versions = [_CONVERSION_VERSION, version("ctranslate2"), version("transformers")]
    return converted(
        "emoglot.translate.engines.translator_conversion:export_translator",
        [versions, spec.model.identity(pipeline.definition.files)],
        lambda: {"source": fetch(spec.model, pipeline.paths)},
    )
