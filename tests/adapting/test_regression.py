import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from emoglot.adapting.regression import best_threshold, fit_logistic


@pytest.fixture
def posts():
    random = np.random.default_rng(0)
    features = random.normal(size=(120, 40))
    return features, (random.random(120) < expit(features[:, :3].sum(axis=1))).astype(float)


def reference(features, targets):
    return (
        LogisticRegression(alpha=4, fit_intercept=False, tol=1e-8).fit(features, targets).coef_[0]
    )


def fit(features, targets):
    return fit_logistic(features, targets, np.zeros(40), np.full(40, 0.5), np.zeros(40))


def test_the_weights_are_scikit_learns(posts):
    assert fit(*posts)[0] == pytest.approx(reference(*posts), abs=0.01)


def test_a_left_out_score_is_that_of_a_fit_without_the_post(posts):
    features, targets = posts
    weights, left_out = fit(*posts)
    refits = [reference(np.delete(features, n, 0), np.delete(targets, n)) for n in range(120)]
    exact = expit((features * refits).sum(axis=1))
    assert np.abs(expit(left_out) - exact).max() < 0.02
    assert np.abs(expit(features @ weights) - exact).max() > 0.3


def test_no_other_threshold_has_a_higher_f1_on_true_probabilities():
    random = np.random.default_rng(0)
    scores = random.beta(0.5, 3, 50_000)
    truth = random.random(len(scores)) < scores
    best = max(f1_score(truth, scores >= cut) for cut in np.arange(0.1, 0.6, 0.05))
    assert f1_score(truth, scores >= best_threshold(scores)) > best - 0.003
