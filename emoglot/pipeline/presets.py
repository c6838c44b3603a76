"""The pipelines that have a name: our own, and the published models of two papers."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from emoglot import settings
from emoglot.errors import ModelError
from emoglot.hub import licences
from emoglot.pipeline.definition import (
    DEFINITION_FILE,
    Definition,
    Pipeline,
    Route,
    TrainedHeadSpec,
)
from emoglot.pipeline.folder import read_pipeline
from emoglot.pipeline.hub_classifier import classifier_pipeline

SHIPPED = {"default": DEFINITION_FILE, "fast": "fast.json", "accurate": "accurate.json"}
_WEIGHTS = Path(__file__).parent.parent / "weights" / "default"
# BRIGHTER's files for each of UBD's languages. Its English has no disgust, which that head learns
# from Nigerian Pidgin, the nearest language to have it.
_UBD_FILES = {"en": ("eng", "pcm"), "de": ("deu",), "es": ("esp",)}


class Translation(NamedTuple):
    """The translation options, as given or as a pipeline has them."""

    translator: str | None = None
    target: str | None = None
    only_unknown: bool = False


class Preset(NamedTuple):
    build: Callable[[], Pipeline]
    translation: Translation = Translation()


def _shipped(name: str) -> Preset:
    return Preset(lambda: read_pipeline(_WEIGHTS, SHIPPED[name]))


def _xlm_emo() -> Pipeline:
    pipeline = classifier_pipeline(licences.XLM_EMO)
    encoder = pipeline.definition.encoder
    encoder = replace(encoder, preprocessing="xlm-emo", max_tokens=min(encoder.max_tokens, 100))
    return Pipeline(replace(pipeline.definition, name="xlm-emo", encoder=encoder), pipeline.paths)


def _ubd() -> Pipeline:
    """Join the pipelines that were fitted for English, German and Spanish."""
    folders = {language: settings.home() / "ubd" / language for language in _UBD_FILES}
    unfitted = [code for code, folder in folders.items() if not (folder / DEFINITION_FILE).exists()]
    if unfitted:
        raise ModelError(
            "UBD's authors published no heads. Fit them once, from the folder of BRIGHTER's "
            "track A (train/eng.csv and so on):\n\n"
            + " &&\n".join(_fit_command(code, folders[code]) for code in unfitted)
        )
    parts = {language: read_pipeline(folder) for language, folder in folders.items()}
    labels = parts["es"].definition.labels
    for language, part in parts.items():
        if part.definition.labels != labels:
            raise ModelError(
                f"{folders[language]} has the labels {', '.join(part.definition.labels)}, but "
                f"{folders['es']} has {', '.join(labels)}. Fit them with the same --labels."
            )

    routes = {language: _route(part.definition, language) for language, part in parts.items()}
    spanish = routes.pop("es")  # also reads all that is translated
    definition = Definition(
        name="ubd",
        labels=labels,
        intensities=all(part.definition.intensities for part in parts.values()),
        languages=tuple(parts),
        encoder=spanish.encoder,
        head=spanish.head,
        routes=routes,
        files={
            f"{c}/{n}": h for c, part in parts.items() for n, h in part.definition.files.items()
        },
    )
    paths = {f"{c}/{name}": path for c, part in parts.items() for name, path in part.paths.items()}
    return Pipeline(definition, paths)


def _route(definition: Definition, prefix: str) -> Route:
    """Return a pipeline's models, with their files moved under `prefix`."""
    encoder, head = definition.encoder, definition.head
    if encoder.model.revision is None:
        encoder = replace(
            encoder, model=replace(encoder.model, name=f"{prefix}/{encoder.model.name}")
        )
    if encoder.adapter:
        encoder = replace(encoder, adapter=f"{prefix}/{encoder.adapter}")
    if isinstance(head, TrainedHeadSpec):
        head = replace(
            head, file=f"{prefix}/{head.file}", bags=head.bags and f"{prefix}/{head.bags}"
        )
    return Route(encoder, head)


def _fit_command(language: str, folder: Path) -> str:
    names = _UBD_FILES[language]
    files = [f"train/{name}.csv" for name in names] + [f"--dev dev/{name}.csv" for name in names]
    encoder, output = licences.UBD_ENCODERS[language], shlex.quote(str(folder))
    return f"emoglot train ubd {' '.join(files)} --encoder {encoder} -o {output}"


PRESETS = {
    **{name: _shipped(name) for name in SHIPPED},
    "xlm-emo": Preset(_xlm_emo),
    "ubd": Preset(_ubd, Translation(licences.UBD_TRANSLATOR, "es", only_unknown=True)),
}
