import functools
import pkgutil

import msgspec
import pytest
from msgspec.structs import replace

from emoglot.hub import conversion
from emoglot.languages.identifier import Identifier
from emoglot.pipeline.definition import Pipeline
from emoglot.pipeline.translator_spec import TranslatorSpec
from emoglot.resolve import resolve_pipeline
from emoglot.stages import load_translate
from emoglot.translate.checks import Checker
from tests.translate import tiny


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    """Return a family's tiny model, building it on first use."""
    root = tmp_path_factory.mktemp("translators")
    return functools.cache(lambda family: tiny.build(family, root / family))


@pytest.fixture(scope="session")
def check():
    """The checks with their real encoder, from the usual cache."""
    return Checker(resolve_pipeline(), TranslatorSpec("any", "en"), Identifier(), "cpu", 1)


@pytest.fixture
def quick_conversions(monkeypatch, tmp_path_factory):
    """Run the real converters in this process, which has already spent seconds importing torch."""

    def convert(converter, request, folder):
        staging = tmp_path_factory.mktemp("staging")
        pkgutil.resolve_name(converter)(staging, **msgspec.json.decode(request))
        staging.rename(folder)

    monkeypatch.setenv("EMOGLOT_CACHE", str(tmp_path_factory.getbasetemp() / "translator-cache"))
    monkeypatch.setattr(conversion, "_convert", convert)


@pytest.fixture
def pipeline_of(folder_of, quick_conversions):
    """Return the default pipeline with a tiny translator and, unless asked for, no cosine check."""

    def make(family="nllb", target="en", known=("en", "de", "es", "zh"), **settings):
        pipeline = resolve_pipeline(translator=str(folder_of(family)), translate_to=target)
        spec = replace(pipeline.definition.translator, **{"min_cosine": 0, **settings})
        definition = replace(pipeline.definition, translator=spec, languages=known)
        return Pipeline(definition, pipeline.paths)

    return make


@pytest.fixture
def stage_of(pipeline_of):
    return lambda *args, **settings: load_translate(pipeline_of(*args, **settings), "cpu", 1)
