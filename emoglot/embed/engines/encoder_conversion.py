"""Turn a checkpoint into files that load quickly and without torch. Runs as a conversion."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2.converters import transformers as loaders
from ctranslate2.specs.model_spec import visit_spec

from emoglot.embed.encoder import HEAD_FILE, INT8_FOLDER
from emoglot.embed.engines.ct2_encoder import CT2Encoder
from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.hub.architectures import FAMILIES, Family
from emoglot.hub.checkpoints import load_model, load_tokenizer

_PROBES = [
    "What a wonderful surprise, I could not be happier!",
    "The train leaves at nine.",
    "Tengo mucho miedo de lo que pueda pasar mañana 😨",
]
_MIN_COSINE = 0.98


def export_encoder(
    target: Path, source: str, adapter: str | None, pooling: str, classifier: bool, max_tokens: int
) -> None:
    """Write the tokenizer, a classifier's head and the int8 body, each if it can be done."""
    torch.set_num_threads(1)
    tokenizer = load_tokenizer(Path(source))
    tokenizer.save(target)
    frame = tokenizer.frame
    probes = [tokenizer.framed(tokens[: max_tokens // 2]) for tokens in tokenizer(_PROBES)]
    del tokenizer  # a multilingual one takes as much memory as the model

    model = load_model(
        Path(source),
        classifier=classifier,
        pooler=pooling == "pooler",
        adapter=Path(adapter) if adapter else None,
    )
    family = FAMILIES.get(model.config.model_type)
    if family is None:
        return
    if classifier:
        _save_head(model, family, target / HEAD_FILE)

    expected = TorchEncoder(model.base_model, frame, pooling, "cpu")(probes)
    try:
        spec = body_spec(model.base_model)
    except AssertionError, KeyError:  # positions or an activation that CTranslate2 lacks
        return
    save_int8(spec, model.config, target / INT8_FOLDER)

    # CTranslate2 ignores options that it does not know, so the result is checked, not trusted.
    got = CT2Encoder(target / INT8_FOLDER, pooling, max_tokens, cores=1)(probes)
    # A wrong conversion spoils every probe, while rounding can move one that a model finds unclear.
    cosines = torch.cosine_similarity(torch.tensor(got), torch.tensor(expected))
    if not cosines.median() >= _MIN_COSINE:
        shutil.rmtree(target / INT8_FOLDER)


def _save_head(model: Any, family: Family, path: Path) -> None:
    hidden, output = model.get_submodule(family.hidden), model.get_submodule(family.output)
    np.savez(
        path,
        hidden_weight=hidden.weight,
        hidden_bias=hidden.bias,
        activation=family.activation,
        output_weight=output.weight,
        output_bias=output.bias,
    )


def body_spec(body: Any) -> Any:
    return getattr(loaders, FAMILIES[body.config.model_type].loader)().get_model_spec(body)


def save_int8(spec: Any, config: Any, folder: Path) -> None:
    spec.config.layer_norm_epsilon = getattr(config, "layer_norm_eps", 1e-12)
    spec.register_vocabulary([str(index) for index in range(config.vocab_size)])  # we pass ids

    visit_spec(spec, quantise)
    spec.validate()
    folder.mkdir()
    spec.save(str(folder))


def quantise(layer: Any, name: str, weight: Any) -> None:
    if not name.endswith("/weight"):
        return
    quantised, scales = torch.empty(weight.shape, dtype=torch.int8), []
    # A few rows at a time: whole copies of a multilingual word table would take gigabytes.
    for rows, target in zip(weight.split(4096), quantised.split(4096), strict=True):
        # A CPU without VNNI adds each two neighbouring products in 16 bits, which saturate unless
        # the two weights' sum fits in a byte as well.
        extremes = rows if "/embeddings" in name else torch.hstack([rows, _pair_sums(rows)])
        scales.append(127 / extremes.abs().amax(1).clamp(min=1e-20))
        target.copy_((rows * scales[-1][:, None]).round())
    layer.weight, layer.weight_scale = quantised, torch.cat(scales)


def _pair_sums(rows: torch.Tensor) -> torch.Tensor:
    return rows[:, :-1:2] + rows[:, 1::2]
