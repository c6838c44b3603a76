"""Turn a checkpoint into files that load quickly and without torch. Runs as a conversion."""

import shutil
from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters import transformers as loaders
from ctranslate2.specs.model_spec import visit_spec

from emoglot.embed.engines.ct2_encoder import INT8_FOLDER, CT2Encoder
from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.embed.tokenizer import load_tokenizer
from emoglot.hub.architectures import FAMILIES
from emoglot.hub.checkpoints import load_model
from emoglot.hub.int8 import quantise

_PROBES = [
    "What a wonderful surprise, I could not be happier!",
    "The train leaves at nine.",
    "Tengo mucho miedo de lo que pueda pasar mañana 😨",
]
_MIN_COSINE = 0.98


def convert_encoder(
    target: Path, source: str, adapter: str | None, pooling: str, classifier: bool, max_tokens: int
) -> None:
    """Write the tokenizer and the int8 body, each if it can be done."""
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
    if model.config.model_type not in FAMILIES:
        return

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


def body_spec(body: Any) -> Any:
    return getattr(loaders, FAMILIES[body.config.model_type].loader)().get_model_spec(body)


def save_int8(spec: Any, config: Any, folder: Path) -> None:
    spec.config.layer_norm_epsilon = getattr(config, "layer_norm_eps", 1e-12)
    spec.register_vocabulary([str(index) for index in range(config.vocab_size)])  # we pass ids

    visit_spec(spec, quantise)
    spec.validate()
    folder.mkdir()
    spec.save(str(folder))
