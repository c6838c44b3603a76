"""What provenance says of a pipeline beyond its definition: thresholds, quality, training."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from emoglot.errors import ModelError
from emoglot.pipeline.definition import ClassifierHeadSpec, Pipeline, TrainedHeadSpec
from emoglot.stages import fingerprint
lazy from emoglot.classify.trained_head import read_head
lazy from emoglot.datasets.cross_fitting import training_record

ANY_LANGUAGE = "*"


class Quality(msgspec.Struct):
    """Macro F1 by language, as `emoglot evaluate --record` leaves it in a pipeline's folder."""

    fingerprint: str
    source: str
    languages: dict[str, dict[str, float]]  # value, low and high


def quality_path(pipeline: Pipeline) -> Path | None:
    """Pipelines that share a folder have a file each, by their names."""
    head, name = pipeline.definition.head, quote(pipeline.definition.name, safe="")
    if isinstance(head, TrainedHeadSpec):
        return pipeline.paths[head.file].with_name(f"{name}-quality.json")
    return None


def facts(pipeline: Pipeline) -> dict[str, Any]:
    """Thresholds are by language and label. None stands for "the highest score wins"."""
    thresholds: dict[str, dict[str, float] | None] = {}
    routes = pipeline.definition.all_routes()
    heads = {head: _thresholds(pipeline, head) for head in {r.head for r in routes.values()}}
    for language, route in routes.items():
        own = heads[route.head]
        thresholds |= {language: own.get(language, own[ANY_LANGUAGE])} if language else own
    if adaptation := pipeline.definition.adaptation:
        for own_thresholds in filter(None, thresholds.values()):
            own_thresholds |= {
                label: value
                for label, value in adaptation.thresholds.items()
                if label in own_thresholds
            }
    quality = msgspec.to_builtins(_quality(pipeline))
    found = {"thresholds": thresholds, "quality": quality, **training_record(pipeline)}
    return found | ({"side_thresholds": sides} if (sides := _side_thresholds(pipeline)) else {})


def _side_thresholds(pipeline: Pipeline) -> dict[str, float]:
    """Return each side label's, where the routes agree on it."""
    definition, found = pipeline.definition, defaultdict(set)
    sides = [side for side in definition.side_heads if side.activation == "sigmoid"]
    for head in {route.head for route in definition.all_routes().values()}:
        if sides and isinstance(head, TrainedHeadSpec):
            parts, _ = read_head(pipeline.paths[head.file])
            for side in (side for side in sides if side.name in parts):
                for label, value in zip(
                    side.labels, parts[side.name]["thresholds"][0], strict=True
                ):
                    found[label].add(round(float(value), 4))
    adapted = definition.adaptation.thresholds if definition.adaptation else {}
    agreed = {label: own.pop() for label, own in found.items() if len(own) == 1}
    return agreed | {label: own for label, own in adapted.items() if label not in definition.labels}


def _thresholds(
    pipeline: Pipeline, head: TrainedHeadSpec | ClassifierHeadSpec
) -> dict[str, dict[str, float] | None]:
    labels = pipeline.definition.labels
    if isinstance(head, ClassifierHeadSpec):
        sigmoid = head.activation == "sigmoid"
        return {ANY_LANGUAGE: dict.fromkeys(labels, head.threshold) if sigmoid else None}

    parts, settings = read_head(pipeline.paths[head.file])
    if settings.activation == "softmax":
        return {ANY_LANGUAGE: None}
    rows = parts[""]["thresholds"].tolist()
    return {
        language: {label: round(value, 4) for label, value in zip(labels, row, strict=True)}
        for language, row in zip([ANY_LANGUAGE, *settings.languages], rows, strict=True)
    }


def _quality(pipeline: Pipeline) -> Quality | None:
    """Return the recorded quality, unless the pipeline has changed since it was measured."""
    if (path := quality_path(pipeline)) is None or not path.exists():
        return None
    try:
        quality = msgspec.json.decode(path.read_bytes(), type=Quality)
    except msgspec.DecodeError as error:
        raise ModelError(f"{path} is damaged: {error}. Remove it.") from None
    return quality if quality.fingerprint == fingerprint(pipeline.definition) else None
