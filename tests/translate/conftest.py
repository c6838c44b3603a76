import functools

import pytest
from msgspec.structs import replace

from emoglot.languages.identifier import Identifier
from emoglot.pipeline.definition import Pipeline, TranslatorSpec
from emoglot.pipeline.stage import Machine
from emoglot.resolve import resolve_pipeline
from emoglot.stages import EMBED, TRANSLATE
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
    return Checker(TranslatorSpec("any", "en"), Identifier(), EMBED, Machine("cpu", 1))


@pytest.fixture
def pipeline_of(folder_of, convert_here):
    """Return the default pipeline with a tiny translator and, unless asked for, no cosine check."""

    def make(family="nllb", target="en", known=("en", "de", "es", "zh"), **settings):
        pipeline = resolve_pipeline(translator=str(folder_of(family)), translate_to=target)
        spec = replace(pipeline.definition.translator, **{"min_cosine": 0, **settings})
        definition = replace(pipeline.definition, translator=spec, languages=known)
        return Pipeline(definition, pipeline.paths)

    return make


@pytest.fixture
def stage_of(pipeline_of):
    return lambda *args, **settings: TRANSLATE.load(
        pipeline_of(*args, **settings), Machine("cpu", 1)
    )
