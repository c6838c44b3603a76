import numpy as np
import pytest
from scipy.stats import binomtest

from emoglot.statistics.intervals import corrected, wilson


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 10), (10, 10), (17, 40_000)])
def test_wilson_agrees_with_scipy(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert wilson(count, total) == pytest.approx((count / total, *expected))


def corpus(share, skill, rng, posts=20_000):
    """True labels, and the scores of a model that finds too much."""
    truth = (rng.random(posts) < share).astype(float)
    return truth, 1 / (1 + np.exp(2 - skill * truth - rng.normal(0, 1.2, posts)))


@pytest.mark.parametrize("skill", [0, 3, 7])
@pytest.mark.parametrize("share", [0.004, 0.02, 0.1, 0.5, 0.97])
def test_corrected_intervals_cover_the_true_share(share, skill):
    rng = np.random.default_rng(0)
    truth, scores = corpus(share, skill, rng)
    mean_score, true_share, covered = scores.mean(), truth.mean(), 0
    for _ in range(600):
        drawn = rng.choice(len(truth), 300, replace=False)
        found = corrected(truth[drawn], scores[drawn], mean_score, len(truth))
        covered += found.low <= true_share <= found.high
    assert covered / 600 >= 0.92


@pytest.mark.parametrize(("skill", "least", "most"), [(0, 0.95, 1.05), (5, 0.3, 0.65)])
def test_a_good_model_narrows_the_interval_and_a_useless_one_does_no_harm(skill, least, most):
    truth, scores = corpus(0.3, skill, np.random.default_rng(0))
    found = corrected(truth[:300], scores[:300], scores.mean(), len(truth))
    alone = wilson(int(truth[:300].sum()), 300)
    assert least < (found.high - found.low) / (alone.high - alone.low) < most


def test_a_sample_of_everything_leaves_no_doubt():
    assert corrected(np.array([1.0, 0, 0, 0]), np.full(4, 0.9), 0.9, 4) == (0.25, 0.25, 0.25)
