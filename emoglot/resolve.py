"""From what a user names to a pipeline with every model pinned."""

import re
from pathlib import Path

from msgspec.structs import replace

from emoglot.errors import InputError, ModelError
from emoglot.hub.download import fetch
from emoglot.languages.codes import covers, require_language
from emoglot.pipeline.definition import DEFINITION_FILE, TRANSLATOR_FOLDER, Pipeline, hash_files
from emoglot.pipeline.folder import read_pipeline
from emoglot.pipeline.hub_classifier import classifier_pipeline
from emoglot.pipeline.presets import PRESETS, Translation
lazy from emoglot.translate.pinning import resolve_translator

_NUMBERED = re.compile(r"(label|class)?[ _-]?\d+", re.IGNORECASE)


def resolve_pipeline(
    name: str | Path | Pipeline = "default",
    *,
    translator: str | None = None,
    translate_to: str | None = None,
    translate_only_unknown: bool = False,
) -> Pipeline:
    """Resolve a preset, a folder made by `emoglot train`, or a Hugging Face classifier.

    `NAME#anger,joy` names the model's labels, in order. No weights are loaded or downloaded, and
    the network is not used for a model that is cached.
    """
    labels = ""
    if isinstance(name, str) and "#" in name and not Path(name).exists():
        name, _, labels = name.rpartition("#")
    pipeline = name if isinstance(name, Pipeline) else _with_labels(_find(name), labels, str(name))
    given = Translation(translator, translate_to, translate_only_unknown)
    if pipeline.definition.translator and not any(given):
        return pipeline
    return _with_translator(pipeline, given, _own_translation(str(name), pipeline))


def _find(name: str | Path) -> Pipeline:
    if isinstance(name, str) and name in PRESETS:
        if (Path(name) / DEFINITION_FILE).exists():
            raise ModelError(
                f"{name} is both a built-in pipeline and a folder here. "
                f"Write ./{name} for the folder, or rename it to use the built-in one."
            )
        return PRESETS[name].build()
    path = Path(name).expanduser()
    if path.suffix == ".json" and not path.is_dir():
        return read_pipeline(path.parent, path.name)
    if (path / DEFINITION_FILE).exists():
        return read_pipeline(path)
    if path.is_dir() and not (path / "config.json").exists():
        raise ModelError(
            f"{name} holds neither {DEFINITION_FILE} nor config.json. Name a folder made by "
            "`emoglot train`, or the folder of a Hugging Face classifier."
        )
    if isinstance(name, str) and "/" not in name and not path.exists():
        raise ModelError(
            f"There is no pipeline {name!r}. Name one of {', '.join(PRESETS)}, a folder, "
            "or a Hugging Face classifier as OWNER/MODEL."
        )
    return classifier_pipeline(name)


def _with_labels(pipeline: Pipeline, given: str, name: str) -> Pipeline:
    own = pipeline.definition.labels
    labels = tuple(label.strip() for label in given.split(",")) if given else own
    advice = f"Name all {len(own)} in order, as in --pipeline '{name}#first,second,...'."
    if len(labels) != len(own):
        raise ModelError(f"{len(labels)} labels were given for {name}. {advice}")
    if not given and any(_NUMBERED.fullmatch(label) for label in labels):
        raise ModelError(
            f"The labels of {name} are only numbered ({', '.join(labels)}), so nothing says which "
            f"emotion each is. Look them up in its model card. {advice}"
        )
    seen = set()
    for label in labels:
        if label.casefold() in seen or not label.strip() or "|" in label or not label.isprintable():
            raise ModelError(
                f"The label {label!r} of {name} cannot name a column of results: a label must be "
                f"printable, hold no | and differ from the others. {advice}"
            )
        seen.add(label.casefold())
    definition = replace(pipeline.definition, labels=labels)
    if labels != own and definition.adaptation:
        raise ModelError(f"{name} is adapted to its labels, so they cannot be renamed.")
    return replace(pipeline, definition=definition)


def _own_translation(name: str, pipeline: Pipeline) -> Translation:
    if (spec := pipeline.definition.translator) is None:
        return PRESETS[name].translation if name in PRESETS else Translation()
    model = spec.model if spec.revision else fetch(spec.model, pipeline.paths)
    return Translation(str(model), spec.target, spec.only_unknown)


def _with_translator(pipeline: Pipeline, given: Translation, own: Translation) -> Pipeline:
    """Apply the translation options. What they leave out stays as the pipeline has it."""
    definition = pipeline.definition
    name, target = given.translator or own.translator, given.target or own.target
    only_unknown = given.only_unknown or own.only_unknown
    if not (name or target or only_unknown):
        return pipeline
    if name is None:
        raise InputError("Translating needs a model. Name one with --translator.")
    if target is None:
        raise InputError("Translating needs a target language. Name one with --translate-to.")
    if definition.languages and not covers(definition.languages, require_language(target)):
        raise InputError(
            f"The pipeline {definition.name} does not know the language {target}. "
            f"Translate to one of: {', '.join(definition.languages)}."
        )

    spec, added = resolve_translator(name, target, only_unknown)
    if definition.translator is not None:
        chosen = ("name", "revision", "target", "only_unknown")
        spec = replace(definition.translator, **{field: getattr(spec, field) for field in chosen})
    kept = {n: h for n, h in definition.files.items() if not n.startswith(f"{TRANSLATOR_FOLDER}/")}
    return Pipeline(
        replace(definition, translator=spec, files=kept | hash_files(added)),
        {name: pipeline.paths[name] for name in kept} | added,
    )
