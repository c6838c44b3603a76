import math

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight

from emoglot.datasets.examples import OUTPUTS, as_row, from_code
from emoglot.training.balance import BalancedSampler, balanced_bce, balanced_cross_entropy
from emoglot.training.probes import best_thresholds
from emoglot.training.shipped.learning import known_loss
from emoglot.training.xlm_emo import class_weights


def test_balanced_loss_of_a_worked_example():
    scores = torch.tensor([[0.5, 0.5], [0.2, 0.2], [0.6, 0.9], [0.99, 0.9]])
    levels = torch.tensor([[2, 0], [0, 0], [0, -1], [-1, -1]])
    both_classes = (-math.log(0.5) + (-math.log(0.8) - math.log(0.4)) / 2) / 2
    one_class = (-math.log(0.5) - math.log(0.8)) / 2
    assert balanced_bce(scores.logit(), levels).tolist() == pytest.approx([both_classes, one_class])


def test_balanced_losses_are_scikit_learns_with_balanced_weights():
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(90, 1, 4, generator=generator).double()
    levels = torch.tensor([0.6, 0.2, 0.1, 0.1]).multinomial(90, True, generator=generator)

    def expected(targets, scores):
        return log_loss(targets, scores, sample_weight=compute_sample_weight("balanced", targets))

    assert balanced_cross_entropy(logits, levels[:, None]).item() == pytest.approx(
        expected(levels.numpy(), logits[:, 0].softmax(1).numpy())
    )
    assert balanced_bce(logits[..., 0], levels[:, None]).item() == pytest.approx(
        expected(levels.numpy() > 0, logits[:, 0, 0].sigmoid().numpy())
    )


def test_class_weights_are_scikit_learns():
    targets = np.array([0, 0, 0, 0, 0, 1, 1, 2])
    expected = compute_class_weight("balanced", classes=np.arange(3), y=targets)
    assert class_weights(torch.from_numpy(targets)).tolist() == pytest.approx(expected)


def test_sampler_picks_an_emotion_then_a_label_then_a_post():
    levels = np.array([[1, 0], [0, 3], [0, 1], [0, -1]], np.int8)
    drawn = BalancedSampler(levels)(20_000, np.random.default_rng(0))
    expected = [1 / 4 + 1 / 4, 1 / 12 + 1 / 8, 1 / 12 + 1 / 8, 1 / 12]
    assert np.bincount(drawn) / 20_000 == pytest.approx(expected, abs=0.01)


def test_threshold_search_takes_the_best_that_is_nearest_to_zero():
    logits = np.array([[1.5, 1.0], [0.75, -1.0], [0.1, -1.5]], np.float32)
    assert best_thresholds(logits, np.array([[1, 1], [0, 0], [0, 0]])).tolist() == [0.8, 0]


def test_what_a_source_does_not_mark_teaches_nothing():
    logits = torch.zeros(1, 2, len(OUTPUTS), requires_grad=True)
    sources = from_code("Ad-"), {"joy": 1, "fear": 0}
    known_loss(logits, torch.tensor([list(map(as_row, sources))])).backward()
    coded, other = (
        {name: push for name, push in zip(OUTPUTS, own, strict=True) if push}
        for own in (-logits.grad[0].sign()).tolist()
    )
    absent = "fear", "joy", "sadness", "surprise", "hope", "neutral", "positive"
    assert coded == {"anger": 1, "negative": 1} | dict.fromkeys(absent, -1)  # disgust is at a half
    assert other == {"joy": 1, "fear": -1}
