"""Rounding a converted model's weights to int8, for encoders and translators alike."""

from typing import Any

import torch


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
