"""Tiny real models with random weights, built with no download.

Models and tokenizers need only torch and transformers, so the GPU tests share them.
"""

import json
import string
from pathlib import Path

import numpy as np

LABELS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
WIDTH = 32
MAX_TOKENS = 64
TEXTS = [
    "I am so happy today!",
    "This is disgusting and I hate it",
    "ok",
    "😡😡",
    "Tengo mucho miedo",
    "The train leaves at nine. Bring a coat.",
    "Was für eine Überraschung",
    "Мне очень грустно",
    "why would you do that?",
    "we won 3 to 1",
]

_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
_LETTERS = string.ascii_letters + string.digits + string.punctuation + "áéíñóüÜ😡😢😊🎉"
_LETTERS += "".join(map(chr, range(ord("А"), ord("я") + 1)))
_PIECES = [*_SPECIALS, *_LETTERS, *(f"##{letter}" for letter in _LETTERS)]


def _save_tokenizer(folder):
    """Write a tokenizer that spells each word out, so that different texts get different ids."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    tokenizer = Tokenizer(
        models.WordPiece({p: i for i, p in enumerate(_PIECES)}, unk_token="<unk>")
    )
    tokenizer.add_special_tokens(_SPECIALS)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer.enable_truncation(8)  # as published tokenizers often are; it must be ignored
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_max_length": MAX_TOKENS,
        "pad_token": "<pad>",
        "unk_token": "<unk>",
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def tiny_model(folder, model_type="bert", *, classifier=False, seed=0, **settings) -> Path:
    """Save a Hugging Face encoder or sequence classifier. `settings` go to its configuration."""
    import torch
    import transformers

    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes["hidden_dim" if model_type == "distilbert" else "intermediate_size"] = 2 * WIDTH
    config = transformers.AutoConfig.for_model(
        model_type,
        **{
            **sizes,
            "vocab_size": len(_PIECES),
            "max_position_embeddings": MAX_TOKENS + 2,
            "pad_token_id": 1,
            "initializer_range": 0.2,  # at the usual 0.02, all texts would score alike
            **settings,
        },
    )
    kind = transformers.AutoModelForSequenceClassification if classifier else transformers.AutoModel
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(seed)
        model = kind.from_config(config)
        for name, parameter in model.named_parameters():
            if name.endswith("bias"):  # they start at zero, which would hide one that got lost
                parameter.normal_(std=0.05)
    transformers.logging.disable_progress_bar()
    model.save_pretrained(folder)
    _save_tokenizer(Path(folder))
    return Path(folder)


def tiny_classifier(folder, model_type="bert", labels=LABELS, **settings) -> Path:
    """Save a Hugging Face emotion classifier."""
    names = dict(enumerate(labels))
    return tiny_model(folder, model_type, classifier=True, id2label=names, **settings)


def tiny_pipeline(folder, head_seed=0, *, intensities=True, encoder=None, **definition) -> Path:
    """Save a pipeline folder, as `emoglot train` would. Only the head depends on `head_seed`.

    `encoder` is a folder from `tiny_model`; the usual one is built without importing torch.
    """
    import shutil

    from emoglot.classify.trained_head import HeadSettings, save_head
    from emoglot.hub.reference import ModelRef
    from emoglot.pipeline.definition import (
        Definition,
        EncoderSpec,
        TrainedHeadSpec,
        hash_files,
        write_definition,
    )

    folder = Path(folder)
    if encoder is None:
        _save_bert(folder / "encoder")
    else:
        shutil.copytree(encoder, folder / "encoder", dirs_exist_ok=True)

    random = np.random.default_rng(head_seed)
    weight = random.normal(0, 0.3, (len(LABELS), 2 * WIDTH))
    weight[:, WIDTH:] -= weight[:, WIDTH:].mean(1, keepdims=True)  # maxima are all positive
    tensors = {
        "weight": weight,
        "bias": np.zeros(len(LABELS)),
        "thresholds": np.full((1, len(LABELS)), 0.5),
    }
    if intensities:
        tensors["intensity.weight"] = random.normal(0, 0.3, (len(LABELS), 3, 2 * WIDTH))
        tensors["intensity.bias"] = np.zeros((len(LABELS), 3))
    for side in definition.get("side_heads", ()):
        count = len(side.labels)
        tensors[f"{side.name}/weight"] = -weight[:count]
        tensors[f"{side.name}/bias"] = np.zeros(count)
        tensors[f"{side.name}/thresholds"] = np.full((1, count), 0.5)
    tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    save_head(folder / "head.safetensors", tensors, HeadSettings())

    paths = [folder / "head.safetensors", *(folder / "encoder").iterdir()]
    fields = {
        "name": "tiny",
        "labels": LABELS,
        "intensities": intensities,
        "encoder": EncoderSpec(ModelRef("encoder"), "mean_max", MAX_TOKENS),
        "head": TrainedHeadSpec(),
        "files": hash_files({path.relative_to(folder).as_posix(): path for path in paths}),
    }
    write_definition(folder, Definition(**fields | definition))
    return folder


def _save_bert(folder):
    from safetensors.numpy import save_file

    folder.mkdir(parents=True, exist_ok=True)
    tables = {"word": len(_PIECES), "position": MAX_TOKENS, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, WIDTH) for name, n in tables.items()}
    linears = [f"attention.self.{name}" for name in ("query", "key", "value")]
    linears += ["attention.output.dense", "intermediate.dense", "output.dense"]
    for name in linears:
        shapes[f"encoder.layer.0.{name}.weight"] = (WIDTH, WIDTH)
        shapes[f"encoder.layer.0.{name}.bias"] = (WIDTH,)
    random = np.random.default_rng(0)
    tensors = {name: random.normal(0, 0.15, shape) for name, shape in shapes.items()}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        tensors[f"{name}.LayerNorm.weight"] = np.ones(WIDTH)
        tensors[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH)
    tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    save_file(tensors, folder / "model.safetensors")
    config = {
        "model_type": "bert",
        "vocab_size": len(_PIECES),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": MAX_TOKENS,
        "pad_token_id": 1,
    }
    (folder / "config.json").write_text(json.dumps(config))
    _save_tokenizer(folder)
