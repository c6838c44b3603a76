"""The files are read back with ReadStat, as in R, and Stata's also with pandas."""

import json
from datetime import UTC, datetime

import pandas as pd
import pyreadstat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from emoglot.corpus import Summary, clean_text
from emoglot.corpus.summary import Column
from emoglot.errors import InputError
from emoglot.exports import Layout, Rows, write_export
from emoglot.exports.writers import to_sav
from emoglot.pipeline.definition import SideHead
from emoglot.posts import Labelled, Post

READERS = {
    "stata, pandas": ("dta", pd.read_stata),
    "stata, readstat": ("dta", lambda path: pyreadstat.read_dta(path)[0]),
    "spss, readstat": ("sav", lambda path: pyreadstat.read_sav(path)[0]),
}
LONG_ID = "1440716895355764743"


@pytest.fixture(params=READERS.values(), ids=READERS)
def round_trip(request, export):
    format, read = request.param
    return lambda posts, summary=None: read(export(f"a.{format}", posts, summary))


def values(column):
    return [None if pd.isna(value) else value for value in column]


def whole_texts(frame):
    parts = frame[[name for name in frame if name == "text" or name.startswith("text_part")]]
    return list(map("".join, parts.itertuples(index=False)))


@pytest.mark.parametrize(("format", "read"), READERS.values(), ids=READERS)
def test_every_column_has_the_results_and_unscored_rows_are_missing(tmp_path, format, read):
    sides = SideHead("mood", ("bad", "good"), "softmax"), SideHead("hope", ("hope",), "sigmoid")
    layout = Layout(("anger", "joy"), True, False, Summary(), sides)
    post = Post(LONG_ID, "é", datetime(2024, 3, 14, 15, 30, 7, tzinfo=UTC), "007")
    rows = [
        Labelled(post, "ok", None, "de", None, [0.75, 0.1, 0.2, 0.8, 0.6], [3, 0, 0, 1, 1]),
        Labelled(Post("2", "b"), "ok", None, "en", None, [0, 0.0001, 1, 0, 0], [0, 0, 1, 0, 0]),
        Labelled(Post("3", ""), "empty", "no text"),
    ]
    write_export(rows, str(tmp_path / f"a.{format}"), layout, {"job": {"id": 7}})
    frame = read(tmp_path / f"a.{format}")
    assert list(frame) == Rows(layout).names
    assert {name: values(frame[name]) for name in frame} == {
        "id": [LONG_ID, "2", "3"],
        "text": ["é", "b", ""],
        "status": ["ok", "ok", "empty"],
        "note": ["", "", "no text"],
        "language": ["de", "en", ""],
        "emotions": ["anger", "", ""],
        "anger": [0.75, 0, None],
        "joy": [0.1, 0.0001, None],
        "anger_intensity": [3, 0, None],
        "joy_intensity": [0, 0, None],
        "mood": ["good", "bad", ""],
        "mood_bad": [0.2, 1, None],
        "mood_good": [0.8, 0, None],
        "hope": [0.6, 0, None],
        "has_hope": [1, 0, None],
        "created_at": [post.created_at.replace(tzinfo=None), None, None],
        "author": ["007", "", ""],
        "source": ["", "", ""],
        "has_anger": [1, 0, None],
        "has_joy": [0, 0, None],
        "has_mood_bad": [0, 1, None],
        "has_mood_good": [1, 0, None],
        "has_neutral": [0, 1, None],
    }
    assert json.loads((tmp_path / f"a.{format}.provenance.json").read_text())["job"] == {"id": 7}


@pytest.mark.parametrize("size", [8, 9, 252, 255, 256, 504, 505, 510, 511, 2046, 32_767, 32_768])
def test_a_text_of_any_width_comes_back_whole(round_trip, size):
    texts = [("日本語 😀" * size)[: size // 14 * 5], "", "x" * size, "y" * (size - 1)]
    assert whole_texts(round_trip([Post("1", text) for text in texts])) == texts


def test_the_longest_posts_come_back_whole_among_many_short_ones(round_trip):
    texts = [f"مرحبا {n}" if n % 3 else "" for n in range(520)]
    texts[7], texts[510] = "a" + "語😀" * 20_000, "word  " * 15_000 + "end"
    assert whole_texts(round_trip([Post("1", text) for text in texts])) == texts


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.text(), st.integers(1, 60)), min_size=1, max_size=5))
def test_any_text_comes_back_but_for_spaces_at_its_end(round_trip, pieces):
    texts = [clean_text(piece * times).rstrip(" ") for piece, times in pieces]
    assert whole_texts(round_trip([Post("1", text) for text in texts])) == texts


def test_the_inputs_numbers_are_numbers_and_its_codes_stay_text(round_trip, corpus):
    table = f"text,likes,zip,reply,topic\na post,12,01234,{LONG_ID},1\nand one,,20095,5,x\n"
    frame = round_trip(*corpus("in.csv", table + "a third,-0.5,,,\n"))
    assert [values(frame[name]) for name in ("likes", "zip", "reply", "topic")] == [
        [12, None, -0.5],
        ["01234", "20095", ""],
        [LONG_ID, "5", ""],
        ["1", "x", ""],
    ]
    lines = '{"text": "a", "n": 9007199254740991, "ok": true, "tags": ["é"]}\n{"text": "b"}\n'
    frame = round_trip(*corpus("in.jsonl", lines))
    assert [values(frame[name]) for name in ("n", "ok", "tags")] == [
        [2**53 - 1, None],
        [1, None],
        ['["é"]', ""],
    ]


@pytest.mark.parametrize("format", ["dta", "sav"])
def test_odd_column_names_become_valid_and_distinct_and_label_their_variables(tmp_path, format):
    names = {
        "user.name": "user_name_2",
        "user_name": "user_name",
        "User Name": "User_Name_3",
        "2024 wave": "v2024_wave",
        "if": "v_if",
        "ALL": "v_ALL",
        "_n": "n",
        "%": "v",
        "😀": "v_2",
        "тема": "тема",
        "語" * 40: "語" * 21,
        "a" * 300: "a" * 32,
        "a" * 40: "a" * 30 + "_2",
    }
    layout = Layout(("joy",), False, False, Summary(extras=list(map(Column, names))))
    row = Labelled(Post("1", "a", extra={name: name for name in names}), "failed")
    tally = write_export([row], str(path := tmp_path / f"a.{format}"), layout, {})
    frame, about = getattr(pyreadstat, f"read_{format}")(path)
    for column, name in names.items():
        assert frame[name][0] == column
        assert about.column_names_to_labels[name][:80] == column[:80]
    assert "user.name as user_name_2" in tally.notes[0]


def test_no_rows_give_an_empty_table(round_trip):
    frame = round_trip([])
    assert (len(frame), list(frame)[:2]) == (0, ["id", "text"])


def test_what_a_format_cannot_hold_is_refused_and_leaves_no_file(export, tmp_path, monkeypatch):
    huge = Post("1", "a", extra={"x": 1e308})
    with pytest.raises(InputError, match="column x has a number that is too large"):
        export("a.dta", [huge], Summary(extras=[Column("x", "number")]))
    monkeypatch.setattr(to_sav, "MAX_BLANK_BYTES", 10_000)
    with pytest.raises(InputError, match="longest text, which has 9,000 bytes"):
        export("a.sav", [Post("1", "a" * 9000), *[Post("2", "b")] * 20])
    assert not list(tmp_path.iterdir())
