import pytest
from scipy.stats import binomtest

from emoglot.statistics.intervals import wilson


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 10), (10, 10), (17, 40_000)])
def test_wilson_agrees_with_scipy(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert wilson(count / total, total) == pytest.approx((count / total, *expected))
