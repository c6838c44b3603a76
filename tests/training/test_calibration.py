import numpy as np

from emoglot.classify.activations import sigmoid
from emoglot.evaluation.metrics import share_errors
from emoglot.training.shipped import thresholds
from emoglot.training.shipped.calibration import Dev, calibrate


def posts(count):
    """Return true logits, and levels drawn from them."""
    random = np.random.default_rng(0)
    logits = random.normal(-1, 2, (count, 2))
    return logits, (random.random(logits.shape) < sigmoid(logits)).astype(int)


def test_thresholds_get_the_shares_right_though_the_scores_run_high():
    logits, levels = posts(4000)
    scores = sigmoid(logits + 1)
    errors, neutral = share_errors(levels, scores >= thresholds.for_real_posts([(scores, levels)]))
    assert max(*abs(errors), abs(neutral)) < 0.05
    assert min(share_errors(levels, scores >= 0.5)[0]) > 0.1


def test_a_language_with_a_bag_gets_true_rates_and_its_plain_statements_are_spared():
    logits, levels = posts(4000)
    sources = np.array(["codebook"] * 15 + ["brighter"] * 2985 + ["elsewhere"] * 1000)
    plain, languages = sources == "codebook", np.where(sources == "elsewhere", "en", "yo")
    logits[plain], levels[plain] = -0.2, 0
    dev = Dev(2 * logits + 1, np.zeros_like(logits), levels, languages, sources)
    (unchanged, own), (_, own_thresholds) = calibrate(dev, ["yo"])
    assert (dev.scores(unchanged) == sigmoid(dev.encoder)).all()
    assert np.abs(dev.scores(own) - sigmoid(logits)).mean() < 0.02
    assert (dev.scores(own)[plain] < own_thresholds).all()
