"""The estimators against other people's."""

import krippendorff
import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.stats import multitest, proportion

from emoglot.statistics.agreement import alpha
from emoglot.statistics.intervals import Contrasts, holm, wilson


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 10), (10, 10), (17, 40_000)])
def test_wilson_agrees_with_scipy(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert wilson(count / total, total) == pytest.approx((count / total, *expected))


def difference(a, m, b, n):
    shares, sizes = np.array([a / m, b / n]), np.array([m, n], float)
    return Contrasts(np.array([[0, 1]]), np.array([[1.0, -1]]), shares, sizes, np.eye(2))


@pytest.mark.parametrize("counts", [(30, 80, 12, 90), (0, 80, 5, 60), (9000, 10**5, 800, 10**4)])
def test_a_difference_has_the_p_value_of_statsmodels_score_test(counts):
    expected = proportion.score_test_proportions_2indep(*counts, correction=False).pvalue
    assert difference(*counts).p_values()[0] == pytest.approx(expected, rel=1e-4)


def test_a_differences_limits_are_where_the_score_test_starts_to_refuse():
    """With no case in a group, a limit is Wilson's for the other."""
    assert np.ravel(difference(56, 70, 48, 80).limits()) == pytest.approx(
        [0.0533, 0.3377], abs=1e-4
    )
    assert np.ravel(difference(0, 10, 0, 20).limits()) == pytest.approx([-0.1611, 0.2775], abs=1e-4)
    assert difference(0, 10, 0, 20).p_values() == pytest.approx(1)
    assert np.ravel(difference(10, 10, 0, 20).limits()) == pytest.approx([0.7225, 1], abs=1e-4)


def test_holm_agrees_with_statsmodels():
    p_values = np.random.default_rng(0).random(30) ** 4
    assert holm(p_values) == pytest.approx(multitest.multipletests(p_values, method="holm")[1])


def test_alpha_agrees_with_krippendorff():
    rng = np.random.default_rng(0)
    marks = ((rng.random(200) < 0.3) ^ (rng.random((4, 200)) < 0.1)).astype(float)
    marks[2:][rng.random((2, 200)) < 0.5] = np.nan
    expected = krippendorff.alpha(marks, level_of_measurement="nominal")
    assert alpha(np.nansum(marks, 0), (~np.isnan(marks)).sum(0)) == pytest.approx(expected)
