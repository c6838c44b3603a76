import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import f1_score

from emoglot.evaluation.metrics import f1, macro, pearson, resample
from emoglot.evaluation.scores import score_groups


def levels(seed, posts=200):
    random = np.random.default_rng(seed)
    gold = random.choice([-1, 0, 0, 0, 1, 2, 3], (posts, 4)).astype(np.int8)
    noise = random.integers(0, 4, gold.shape)
    return gold, np.where(random.random(gold.shape) < 0.6, gold.clip(0), noise).astype(np.int8)


def test_f1_of_a_worked_example():
    gold = np.array([[1], [2], [1], [0], [0], [-1]])
    predicted = np.array([[3], [1], [0], [1], [0], [1]])
    assert f1(gold, predicted) == pytest.approx([2 * 2 / (3 + 3)])


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scikit_learn_and_scipy(seed):
    gold, predicted = levels(seed)
    pairs = [(g[g >= 0], p[g >= 0]) for g, p in zip(gold.T, predicted.T, strict=True)]
    assert f1(gold, predicted) == pytest.approx([f1_score(g > 0, p > 0) for g, p in pairs])
    assert pearson(gold, predicted) == pytest.approx([pearsonr(g, p)[0] for g, p in pairs])
    whole = gold.clip(0)
    assert macro(f1(whole, predicted)) == pytest.approx(
        f1_score(whole > 0, predicted > 0, average="macro")
    )


def test_a_label_that_no_post_has_stays_out_of_the_macro():
    scores = f1(np.array([[1, 0, -1], [0, 0, -1]]), np.array([[1, 1, 1], [0, 0, 0]]))
    assert np.isnan(scores[1:]).all()
    assert macro(scores) == 1


def test_constant_predictions_correlate_at_zero():
    assert pearson(np.array([[0], [3]]), np.array([[1], [1]])) == [0]


def test_resampling_kinds_of_post_matches_resampling_posts():
    gold, predicted = levels(0)
    random = np.random.default_rng(0)
    draws = macro(f1(*resample(gold, predicted, 2000, random)))
    picks = random.integers(len(gold), size=(2000, len(gold)))
    plain = [macro(f1(gold[pick], predicted[pick])) for pick in picks]
    assert draws[0] == pytest.approx(macro(f1(gold, predicted)))
    ends = [0.025, 0.975]
    assert np.quantile(draws, ends) == pytest.approx(np.quantile(plain, ends), abs=0.01)


def test_the_mean_of_groups_weighs_each_alike():
    gold, predicted = levels(1)
    names = ["small"] * 40 + ["large"] * 160
    groups, mean = score_groups("abcd", gold, predicted, names, np.arange(200) < 40)
    small, large = groups["small"].macro_f1, groups["large"].macro_f1
    assert mean.macro_f1.value == pytest.approx((small.value + large.value) / 2, abs=1e-4)
    assert small.high - small.low > large.high - large.low > 0
    assert groups["large"].mean_pearson is None
    assert mean.mean_pearson == groups["small"].mean_pearson
