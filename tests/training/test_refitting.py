"""Correcting a head on sentences that it gets wrong."""

import numpy as np

from emoglot.classify.activations import sigmoid
from emoglot.training.shipped.refitting import Corrections, refitted


def test_errors_are_corrected_and_real_posts_keep_their_scores():
    rng = np.random.default_rng(0)
    real, weight, bias = rng.normal(size=(2000, 30)), rng.normal(size=(2, 30)) / 3, np.full(2, -3.0)
    missed = rng.normal(size=(20, 30)) / 10
    missed[:, 0] = 8 * -np.sign(weight[0, 0])  # unlike any real post
    targets = np.tile([0.95, 0], (20, 1))
    assert sigmoid(missed @ weight.T + bias)[:, 0].max() < 0.1

    new_weight, new_bias = refitted(weight, bias, real, Corrections(missed, targets, 2))
    assert sigmoid(missed @ new_weight.T + new_bias)[:, 0].min() > 0.5
    change = sigmoid(real @ new_weight.T + new_bias) - sigmoid(real @ weight.T + bias)
    assert np.abs(change).mean() < 0.04
