"""Shares, differences and regressions: against statsmodels, and by how often they are right."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
import statsmodels.api as sm

from emoglot import Study
from emoglot.errors import InputError
from tests.statistics.made import START, biased, coded, table_of


def error_of(row):
    return (row["high"] - row["low"]) / 2 / 1.96


def test_retweets_are_no_further_draws():
    truth = np.r_[np.arange(200) % 4 == 0, [True] * 10_000][:, None]
    texts = [*map(str, range(200)), *["viral"] * 10_000]
    (row,) = Study(table_of(truth, texts=texts)).shares("anger").rows
    assert row["share"] > 0.98
    assert row["low"] < 0.25


def clustered(rng, count=20_000):
    authors = rng.integers(1000, size=count)
    x, group = rng.normal(size=count), authors % 2
    logits = -1 + 0.5 * x + 0.4 * group + rng.normal(0, 1.5, 1000)[authors]
    truth = rng.random(count) < 1 / (1 + np.exp(-logits))
    weights = rng.integers(1, 5, count)
    table = table_of(truth[:, None], authors=authors, x=x, group=group, likes=weights)
    return table, 1.0 * truth, sm.add_constant(np.c_[x, group]), weights, authors


def test_errors_with_authors_and_weights_agree_with_statsmodels():
    table, truth, matrix, weights, authors = clustered(np.random.default_rng(0))
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": authors}}
    linear = sm.WLS(truth, matrix[:, [0, 2]], weights).fit(**robust)
    study = Study(table, by="group", weight="likes")
    found = study.shares("anger").rows[0], study.compare("anger").rows[0]
    assert [found[0]["share"], found[1]["difference"]] == pytest.approx(linear.params)
    assert list(map(error_of, found)) == pytest.approx(linear.bse, rel=0.06)

    logistic = sm.Logit(truth, matrix).fit(disp=False, **robust)
    rows = Study(table).regress("anger", ["x", "group"]).frame()
    assert rows["coefficient"].to_list() == pytest.approx(logistic.params, abs=1e-3)
    assert rows["standard_error"].to_list() == pytest.approx(logistic.bse, rel=0.08)


def test_authors_who_post_in_both_periods_make_a_difference_more_precise():
    rng = np.random.default_rng(0)
    authors, late = rng.integers(300, size=12_000), rng.random(12_000) < 0.5
    truth = rng.random(12_000) < rng.beta(1, 2, 300)[authors]
    (row,) = (
        Study(table_of(truth[:, None], authors=authors, late=late), by="late").compare("anger").rows
    )
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": authors}}
    expected = sm.OLS(1.0 * truth, sm.add_constant(1.0 * late)).fit(**robust).bse[1]
    assert error_of(row) == pytest.approx(expected, rel=0.15)


def test_a_simple_sample_gives_the_regression_estimate():
    table, truth = biased(np.random.default_rng(0), 30_000)
    sample = Study(table).sample(1500, simple=True)
    drawn, scores = [post.position - 1 for post in sample.posts], table.values("score", "joy")
    fit = sm.OLS(1.0 * truth[drawn, 2], sm.add_constant(scores[drawn])).fit()
    (row,) = Study(table, checked=coded(sample, truth)).shares("joy").rows
    assert row["share"] == pytest.approx(fit.predict([1, scores.mean()])[0], abs=1e-4)
    assert error_of(row) == pytest.approx(np.sqrt(fit.scale / 1500), rel=0.06)


def test_corrected_intervals_hold_the_truth_where_the_models_order_is_wrong():
    shares, differences, errors = [], [], []
    true = {"anger": [0.15, 0.3, 0.45], "fear": [0.04] * 3, "joy": [0.4, 0.3, 0.2]}
    true = {(k, event): own[n] for k, own in true.items() for n, event in enumerate("abc")}
    for seed in range(40):
        table, truth = biased(np.random.default_rng(seed), 2000)
        sheet = coded(Study(table, by="event").sample(240, seed), truth)
        study = Study(table, by="event", checked=sheet)
        for row in study.shares(["anger", "fear", "joy"]).rows:
            shares.append(row["low"] <= true[row["label"], row["event"]] <= row["high"])
            errors.append(row["share"] - true[row["label"], row["event"]])
        for row in study.compare(["anger", "joy"]).rows:
            gap = true[row["label"], row["group"]] - true[row["label"], row["versus"]]
            differences.append(row["low"] <= gap <= row["high"])
    assert Study(table, by="event").compare("anger").rows[0]["high"] < 0
    assert 0.92 < np.mean(shares) < 0.985
    assert 0.92 < np.mean(differences) < 0.985
    assert abs(np.mean(errors)) < 0.005


def test_a_regression_on_the_groups_gives_their_corrected_shares():
    table, truth = biased(np.random.default_rng(0), 6000)
    sheet = coded(Study(table, by="event").sample(900), truth)
    rows = Study(table, by="event", checked=sheet).shares("anger").frame()
    logits = np.log(rows["share"] / (1 - rows["share"])).to_numpy()
    found = Study(table, checked=sheet).regress("anger", "event", versus="b").frame()
    assert found.select("group", "versus", "method").rows()[1] == ("a", "b", "corrected")
    expected = [logits[1], logits[0] - logits[1], logits[2] - logits[1]]
    assert found["coefficient"].to_list() == pytest.approx(expected, abs=0.02)


def rise():
    """Anger goes from 10% to 40% among replies, and from 10% to 20% among news."""
    cells = [("reply", 0, 1), ("reply", 14, 4), ("news", 0, 1), ("news", 14, 2)]
    posts = [(kind, day, n % 10 < tenths) for kind, day, tenths in cells for n in range(500)]
    kinds, days, angry = zip(*posts, strict=True)
    times = [START + timedelta(day) for day in days]
    return table_of(np.array(angry)[:, None], times=times, kind=kinds, twin=kinds)


def test_crossed_columns_give_differences_and_the_difference_between_them():
    found = Study(rise(), by="created_at:2026-03-10,kind").compare("anger").frame()
    assert found.select("group", "within", "within_versus").rows() == [
        ("from 2026-03-10", "news", None),
        ("from 2026-03-10", "reply", None),
        ("from 2026-03-10", "reply", "news"),
    ]
    assert found["difference"].to_list() == pytest.approx([0.1, 0.3, 0.2])
    assert error_of(found.row(2, named=True)) == pytest.approx(np.sqrt(0.58 / 500), rel=0.01)
    assert found["p_adjusted"][1] == pytest.approx(3 * found["p"][1])
    assert (found["low_adjusted"] < found["low"]).all()
    last = Study(rise()).regress("anger", "created_at:2026-03-10,kind").rows[-1]
    assert last["group"] == "from 2026-03-10, reply"
    assert last["odds_ratio"] == pytest.approx((0.4 / 0.6) / (0.2 / 0.8), rel=0.01)


def test_a_regression_that_cannot_be_told_is_refused():
    with pytest.raises(InputError, match=r"twin = reply .* follows from the other columns"):
        Study(rise()).regress("anger", ["kind", "twin"])
    table, truth = biased(np.random.default_rng(0))
    sheet = coded(Study(table).sample(100), truth)
    with pytest.raises(InputError, match=r"Only \d+ checked posts bear on event = c"):
        Study(table, checked=sheet).regress("anger", "event")


def test_a_difference_never_mixes_a_corrected_share_with_the_models():
    table, truth = biased(np.random.default_rng(0))
    sheet = coded(Study(table).sample(100), truth)
    rows = Study(table, by="event", checked=sheet).compare("anger").rows
    assert [row["method"] for row in rows] == ["corrected", "model", "model"]
    plain = Study(table, by="event").compare("anger").rows
    assert rows[1]["difference"] == plain[1]["difference"]


def test_a_sample_says_how_wide_the_intervals_will_be_and_holds_more_of_a_rare_label():
    table, truth = biased(np.random.default_rng(0), 30_000)
    table = replace(table, frame=table.frame.with_columns(has_1=table.frame["score_1"] > 0.7))
    study = Study(table, by="event")
    sample = study.sample(3000)
    assert [(own.group, own.drawn) for own in sample.outlook][2:] == [("c", 1000), ("all", 3000)]
    row = Study(table, by="event", checked=coded(sample, truth)).shares("joy").rows[0]
    assert 0.5 < 1.96 * error_of(row) / sample.outlook[0].margins["joy"] < 1.05
    assert truth[[post.position - 1 for post in sample.posts], 1].mean() > 1.1 * truth[:, 1].mean()
