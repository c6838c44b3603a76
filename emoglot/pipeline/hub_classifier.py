"""A pipeline from a Hugging Face sequence classifier, read from its configuration alone."""

import json
from pathlib import Path
from typing import Any

from emoglot.errors import ModelError
from emoglot.hub.architectures import FAMILIES
from emoglot.hub.download import fetch, pin
from emoglot.pipeline.definition import (
    ClassifierHeadSpec,
    Definition,
    EncoderSpec,
    Pipeline,
    hash_files,
)

# Attention's cost grows with the square of a window, and few classifiers were trained on more.
_MAX_TOKENS = 512


def classifier_pipeline(name: str | Path) -> Pipeline:
    """Pin the classifier with this hub name or folder. Its weights are not downloaded yet."""
    model, paths = pin(name, "encoder")
    folder = fetch(model, paths, weights=False)
    config = _read_json(folder / "config.json")
    _check_kind(name, config)

    labels = _labels(name, config)
    several = config.get("problem_type") == "multi_label_classification" or len(labels) == 1
    definition = Definition(
        name=model.name if model.revision else folder.resolve().name,
        labels=labels,
        encoder=EncoderSpec(
            model,
            pooling="cls" if config.get("model_type") in FAMILIES else "logits",
            max_tokens=_max_tokens(folder, config),
        ),
        head=ClassifierHeadSpec("sigmoid" if several else "softmax"),
        files=hash_files(paths),
    )
    return Pipeline(definition, paths)


def _check_kind(name: str | Path, config: dict[str, Any]) -> None:
    if config.get("auto_map"):
        raise ModelError(
            f"{name} brings code of its own, and emoglot never runs a model's code. "
            "Choose a model whose architecture is part of transformers."
        )
    architectures = config.get("architectures") or ["ForSequenceClassification"]
    if not any(kind.endswith("ForSequenceClassification") for kind in architectures):
        raise ModelError(
            f"{name} is a {architectures[0]}, not a sequence classifier. Name an emotion "
            "classifier, or give this encoder a head with `emoglot train`."
        )
    if config.get("problem_type") == "regression":
        raise ModelError(f"{name} is a regression model. Name a classifier, which gives labels.")


def _labels(name: str | Path, config: dict[str, Any]) -> tuple[str, ...]:
    # transformers leaves the names out when they are its defaults.
    numbered = {str(index): f"LABEL_{index}" for index in range(config.get("num_labels", 2))}
    names = config.get("id2label") or numbered
    try:
        return tuple(str(names[str(index)]) for index in range(len(names)))
    except KeyError:
        raise ModelError(f"id2label in the config.json of {name} must count from 0.") from None


def _max_tokens(folder: Path, config: dict[str, Any]) -> int:
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 0
    model_type = config.get("model_type", "")
    if "roberta" in model_type or model_type in ("camembert", "mpnet", "longformer", "xmod"):
        positions -= config.get("pad_token_id", 1) + 1  # their positions start after the padding's
    tokenizer = folder / "tokenizer_config.json"
    stated = _read_json(tokenizer).get("model_max_length") if tokenizer.exists() else None
    return int(min(limit for limit in (positions, stated or 0, _MAX_TOKENS) if limit > 0))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise ModelError(f"{path} cannot be read as a JSON object: {error}") from None
