"""A head's matrix product, in float32 on either device so that scores agree."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import torch

Floats = NDArray[np.float32]


def dense(weight: NDArray[Any], bias: NDArray[Any], device: str) -> Callable[[Floats], Floats]:
    """Return `x -> x @ weight.T + bias` over numpy arrays. Only a GPU needs torch."""
    weight, bias = weight.astype(np.float32), bias.astype(np.float32)
    if device == "cpu":
        return lambda inputs: inputs @ weight.T + bias

    layer = [torch.from_numpy(array).to(device) for array in (weight, bias)]

    def on_device(inputs: Floats) -> Floats:
        rows = torch.tensor(inputs, dtype=torch.float32, device=device)
        return torch.nn.functional.linear(rows, *layer).cpu().numpy()

    return on_device
