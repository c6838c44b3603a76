"""From the translation options to a pinned translator whose target has been checked."""

from pathlib import Path

from emoglot.hub.download import pin
from emoglot.languages.codes import require_language
from emoglot.pipeline.definition import TRANSLATOR_FOLDER, TranslatorSpec
from emoglot.translate.vocabulary import Vocabulary


def resolve_translator(
    name: str | Path, target: str, only_unknown: bool = False
) -> tuple[TranslatorSpec, dict[str, Path]]:
    """Return the spec and, for a folder, its files. Only the tokenizer is downloaded or loaded."""
    target = require_language(target)
    model, files = pin(name, TRANSLATOR_FOLDER)
    Vocabulary(model, files, target)
    return TranslatorSpec(model.name, target, model.revision, only_unknown), files
