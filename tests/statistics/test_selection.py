from datetime import timedelta

import pytest

from emoglot import Study
from emoglot.errors import InputError
from tests.statistics.made import START, table_of

TABLE = table_of(
    [[1], [1], [1], [0], [0], [1]],
    texts=["grr", "RT @a grr", "RT @a grr", "a Tram", "calm", "grr"],
    ids=[0, 1, 2, 3, 4, 0],  # the last post repeats the first
    authors=["ann", "bo", "cy", "ann", "ann", "ann"],
    times=[START + timedelta(hours=hours) for hours in (1, 23, 30, 24 * 8, 24 * 40)] + [None],
    likes=["0", "1", "1.0", "8", "10", "0"],
    label=["x", "x", "y, z", None, "y, z", "x"],
    seen=["2026-01-01", "2026-01-02 10:00", "2026-01-02T23:30:00-02:00", None, None, None],
    repost_of=[None, None, None, None, "77", None],
)


def shares(**options):
    found = Study(TABLE, **options).shares("anger")
    names = found.columns[: found.columns.index("label")]
    return [(*map(row.get, names), row["posts"], round(row["share"], 3)) for row in found.rows]


def test_a_repeated_post_counts_once_and_is_reported():
    found = Study(TABLE).shares("anger")
    assert (found.rows[0]["posts"], found.rows[0]["share"]) == (5, pytest.approx(0.6))
    assert "1 repeated an earlier post's id and text" in found.notes[0]
    assert shares(where="position=6") == [(1, 1)]  # its first copy is not among those chosen


@pytest.mark.parametrize(
    ("condition", "posts"),
    [
        ("LABEL = X", 2),
        ("label=x|y, z", 4),
        ("label!=x", 3),
        ("label=", 1),
        ("likes=1", 2),
        ("likes>=8", 2),
        ("text~tram|calm", 2),
        ("text!~grr", 2),
        ("has_anger=0", 2),
        ("created_at<2026-03-03", 2),
        ("created_at<=2026-03-03", 3),
        ("created_at>2026-03", 1),
        ("created_at=2026-03", 4),
        ("created_at>=2026-03-03T01:00+02:00", 4),
        ("seen>=2026-01-03", 1),
    ],
)
def test_conditions(condition, posts):
    assert shares(where=condition)[0][0] == posts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "label=w"}, "No scored post has 'w' under label. Its commonest values are: x"),
        ({"where": "label"}, "not a condition"),
        ({"where": "label>1"}, "holds 'x', which is no number"),
        ({"where": "created_at<3/4/2026"}, "not a date"),
        ({"where": "likes>99"}, "No post is left"),
        ({"by": "created_at"}, "created_at:week"),
        ({"by": "created_at:fortnight"}, "hour, day, week"),
        ({"by": "lable"}, "no column 'lable'"),
        ({"weight": "label"}, "no number"),
        ({"timezone": "Mars"}, "not a time zone"),
        ({"count": "people"}, "cannot be used"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        shares(**options)


def test_groupings_are_separate_when_repeated_and_crossed_with_a_comma():
    assert shares(by=["author", "has_anger"])[2:] == [
        ("cy", None, 1, 1),
        (None, "0", 2, 0),
        (None, "1", 3, 1),
    ]
    assert shares(by="label,author")[-2:] == [("y, z", "cy", 1, 1), ("(blank)", "ann", 1, 0)]
    assert Study(TABLE, by="label").shares().columns[:2] == ["input_label", "label"]


def test_periods_go_by_the_time_zone():
    assert shares(by="created_at:week")[0] == ("2026-03-02", 3, 1)
    assert shares(by="created_at:week", timezone="America/Lima")[0] == ("2026-02-23", 1, 1)
    assert shares(by="created_at:2026-03-03", timezone="Asia/Tokyo") == [
        ("before 2026-03-03", 1, 1),
        ("from 2026-03-03", 4, 0.5),
    ]


def test_what_counts():
    assert shares(count="texts") == [(5, 0.5)]
    assert shares(count="authors") == [(5, round((1 / 3 + 1 + 1) / 3, 3))]
    assert shares(retweets=False) == [(2, 0.5)]
    assert shares(weight="likes") == [(5, 0.1)]


def test_the_methods_describe_the_subset_and_the_thresholds_that_were_applied():
    table = table_of([[1], [0], [0]], language=["en", "en", "de"], likes=[1, 2, 3])
    table.provenance["thresholds"] = {"*": {"anger": 0.238}, "en": {"anger": 0.34}}
    methods = Study(table, where=["language=en", "likes<=2"]).shares().methods
    assert "threshold (anger 0.34)." in methods
    assert "where language is “en”, and likes is at most “2”" in methods
    assert "(in en: anger 0.34; in de: anger 0.238)" in Study(table).shares().methods


def test_pseudonymised_findings_name_nobody():
    study = Study(TABLE, by="author", where=["author!=bo", "text!~calm"], pseudonym_key=b"k" * 16)
    found = study.shares()
    assert all(row["author"].startswith("user_") for row in found.rows)
    assert "“bo”" not in found.methods
    assert "calm" not in found.methods
