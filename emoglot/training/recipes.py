"""The recipes' settings. The defaults are the papers' unless a comment says otherwise."""

import msgspec

from emoglot.pipeline.definition import Pooling

MINILM = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
MPNET = (
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
    "@4328cf26390c98c5e3c738b4460a05b95f4911f5"
)
XLM_EMO_LABELS = ("anger", "fear", "joy", "sadness")


class UbdSettings(msgspec.Struct, frozen=True):
    encoder: str = MINILM  # the paper has one for each language
    pooling: Pooling = "cls"
    normalise: bool = False
    pca: int | None = None
    max_tokens: int = 128
    probe_epochs: int = 50
    intensity_epochs: int = 150
    threshold_search: bool = True
    blocks: int = 2
    steps: int = 500
    batch_size: int = 256
    learning_rate: float = 1e-5
    seed: int = 0


class XlmEmoSettings(msgspec.Struct, frozen=True):
    encoder: str = "FacebookAI/xlm-roberta-base"
    max_tokens: int = 100
    epochs: int = 5
    batch_size: int = 64
    learning_rate: float = 2e-5  # the usual rate for a whole encoder; the paper prints 1e-3
    max_per_file: int | None = None
    hold_out: str | None = None
    seeds: int = 1
    seed: int = 0


class DefaultSettings(msgspec.Struct, frozen=True):
    encoder: str = MINILM
    accurate_encoder: str = MPNET
    variants: bool = True
    max_tokens: int = 128
    without: tuple[str, ...] = ()
    seed: int = 0
