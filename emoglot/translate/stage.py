"""The translate stage: a post's status, its language and any translation."""

from emoglot.pipeline.definition import TRANSLATOR_FOLDER, Definition, Pipeline
from emoglot.pipeline.items import Embedding, Passage, Prepared, Source
from emoglot.pipeline.stage import SELF_TEST_POST, Batch, Machine, Stage
lazy from emoglot.languages.identifier import Identifier
lazy from emoglot.translate.statuses import Prepare
lazy from emoglot.translate.translator import load_translator


class Translate(Stage[Source, Prepared]):
    """It is given the embed stage, to compare the meaning of a translation and its original."""

    name, model, version = "translate", "translator", 5
    columns = (
        "status text, note text, language text, translation text, cosine float4, precision text"
    )

    def __init__(self, embed: Stage[Passage, Embedding]) -> None:
        self._embed = embed

    def probe(self, like: Source) -> list[Source]:
        # The first needs the language identifier, and the others any translator.
        stated = [
            Source(SELF_TEST_POST, code, certain=True) for code in (like.language or "de", "es")
        ]
        return [Source(SELF_TEST_POST), *stated]

    def _shaped_by(self, definition: Definition) -> object:
        files = {n: h for n, h in definition.files.items() if n.startswith(f"{TRANSLATOR_FOLDER}/")}
        return [definition.translator, files, definition.languages and sorted(definition.languages)]

    def _load(self, pipeline: Pipeline, machine: Machine) -> Batch[Source, Prepared]:
        known, spec = pipeline.definition.languages, pipeline.definition.translator
        identify = Identifier(known)
        if spec is None:
            prepare = Prepare(identify, known)
        else:
            translator = load_translator(pipeline, spec, identify, self._embed, machine)
            # A classifier that does not list its languages is trusted with the target alone.
            prepare = Prepare(identify, known or [translator.spec.target], translator)
        prepare([Source(SELF_TEST_POST)])
        return prepare
