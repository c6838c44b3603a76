"""The recipes' settings. The defaults are the papers' unless a comment says otherwise."""

import math
from collections.abc import Mapping
from typing import Literal

import msgspec

from emoglot.hub.encoders import MINILM, XLM_R_LARGE
from emoglot.pipeline.definition import Pooling

XLM_EMO_LABELS = ("anger", "fear", "joy", "sadness")


class Tuning(msgspec.Struct, frozen=True):
    """AdamW, with a learning rate that warms up, holds, and then falls to `floor` of its peak."""

    steps: int
    learning_rate: float
    other_rates: Mapping[str, float] = {}  # for the weights that have the key in their names
    weight_decay: float = 1e-2
    warmup_steps: int = 0
    hold_steps: int = 0
    shape: Literal["linear", "cosine"] = "linear"
    floor: float = 0.0
    max_norm: float | None = None  # of the gradient
    dropout: bool = True
    evaluate_every: int = 1

    def peak_rate(self, weight: str) -> float:
        rates = (rate for key, rate in self.other_rates.items() if key in weight)
        return next(rates, self.learning_rate)

    def factor(self, step: int) -> float:
        if step < self.warmup_steps:
            return (step + 1) / self.warmup_steps
        start = self.warmup_steps + self.hold_steps
        gone = max(step - start, 0) / max(self.steps - start, 1)
        left = 1 - gone if self.shape == "linear" else (1 + math.cos(math.pi * gone)) / 2
        return self.floor + (1 - self.floor) * left


class UbdSettings(msgspec.Struct, frozen=True):
    encoder: str = str(MINILM)  # the paper has one for each language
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
    encoder: str = str(MINILM)
    accurate_encoder: str = str(XLM_R_LARGE)
    variants: bool = True
    teacher: str | None = None
    teacher_only: bool = False
    start: str | None = None
    length: float = 1.0
    max_tokens: int = 128
    without: tuple[str, ...] = ()
    seed: int = 0
