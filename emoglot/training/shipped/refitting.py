"""Correct a head on the written sentences, at little cost to its scores on real posts."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from emoglot.classify.activations import sigmoid
from emoglot.evaluation.metrics import Array

_CLEAR_ERROR = 0.6


class Corrections(NamedTuple):
    vectors: Array  # (posts, width)
    targets: Array  # (posts, labels)
    weight: float  # of each error, where keeping a real post's score counts for 1


def refitted(weight: Array, bias: Array, real: Array, made: Corrections) -> tuple[Array, Array]:
    """Return a new weight and bias, which score the vectors `real` much as the old ones did."""
    mean, spread = real.mean(axis=0), real.std(axis=0).clip(1e-3)
    inputs = (np.vstack([real, made.vectors]) - mean) / spread
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    targets = sigmoid(np.vstack([real, made.vectors]) @ weight.T + bias)
    shares = np.full(targets.shape, 1 / len(real))
    # Only clear errors are corrected. Every other score is kept, as those of the real posts are.
    wrong = np.abs(targets[len(real) :] - made.targets) > _CLEAR_ERROR
    targets[len(real) :][wrong] = made.targets[wrong]
    shares[len(real) :][wrong] *= made.weight
    start = np.vstack([(weight * spread).T, bias + weight @ mean])

    def loss(flat: Array) -> tuple[float, Array]:
        logits = inputs @ flat.reshape(start.shape)
        value = (shares * (np.logaddexp(0, logits) - targets * logits)).sum()
        return value, (inputs.T @ (shares * (sigmoid(logits) - targets))).ravel()

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 150})
    values = found.x.reshape(start.shape)
    weight = values[:-1].T / spread
    return weight, values[-1] - weight @ mean
