"""Turn a translator's checkpoint into CTranslate2's int8 form. Runs as a conversion."""

from pathlib import Path

import torch
from ctranslate2.converters import transformers as loaders
from ctranslate2.specs.model_spec import visit_spec

from emoglot.hub.int8 import quantise
from emoglot.translate.engines.torch_translator import load_seq2seq


def export_translator(target: Path, source: str) -> None:
    """Write a model whose tokens are the checkpoint's ids, in decimal."""
    torch.set_num_threads(1)
    model = load_seq2seq(Path(source), torch.float32)
    config = model.config
    if config.model_type == "marian":
        # CTranslate2's Marian loader drops the last token and starts from a row of zeros, which
        # holds for OPUS-MT's weights as published but not once they are fine-tuned.
        config.normalize_before = config.normalize_embedding = False
        loader = loaders.BartLoader()
    else:
        loader = loaders.M2M100Loader() if config.model_type == "m2m_100" else loaders.T5Loader()
    spec = loader.get_model_spec(model)

    def tokens(table: torch.nn.Embedding) -> list[str]:
        return [str(index) for index in range(table.num_embeddings)]

    spec.register_source_vocabulary(tokens(model.get_encoder().embed_tokens))
    spec.register_target_vocabulary(tokens(model.get_decoder().embed_tokens))
    spec.config.eos_token = str(config.eos_token_id)
    # CTranslate2 can forbid its unknown token cheaply. Padding is what must never be written.
    spec.config.unk_token = spec.config.bos_token = str(config.pad_token_id)
    spec.config.decoder_start_token = str(model.generation_config.decoder_start_token_id)
    spec.config.layer_norm_epsilon = getattr(config, "layer_norm_epsilon", 1e-5)
    visit_spec(spec, quantise)
    spec.validate()
    spec.optimize()  # stores a shared word table once
    spec.save(str(target))
