import itertools
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from emoglot import EmoglotError, EmotionClassifier
from emoglot.posts import MAX_POST_CHARS, Post
from tests.tiny import LABELS, TEXTS, tiny_pipeline


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_pipeline(tmp_path_factory.mktemp("pipeline"), languages=("en", "es", "de", "ru"))


@pytest.fixture(scope="module")
def classifier(folder):
    return EmotionClassifier(folder, device="cpu")


@pytest.fixture
def embedded(classifier, monkeypatch):
    """The texts that reach the encoder. One with POISON in it raises there."""
    texts, embed = [], classifier._embed

    def watched(items):
        if any("POISON" in text for text, _ in items):
            raise RuntimeError("bad post")
        texts.extend(text for text, _ in items)
        return embed(items)

    monkeypatch.setattr(classifier, "_embed", watched)
    return texts


def test_result_is_a_row_by_key_and_by_attribute(classifier):
    results = classifier.predict(TEXTS)
    assert [(r.id, r["text"]) for r in results] == [(str(i), t) for i, t in enumerate(TEXTS, 1)]
    assert list(pd.DataFrame(results)) == [
        *("id", "text", "status", "note", "language", "emotions"),
        *LABELS,
        *(f"{label}_intensity" for label in LABELS),
        *(f"has_{label}" for label in (*LABELS, "neutral")),
    ]
    assert pl.DataFrame(results)["joy"].to_list() == [result.joy for result in results]
    assert json.loads(json.dumps(results)) == pickle.loads(pickle.dumps(results)) == results
    for result in results:
        assert result.emotions == [label for label in LABELS if result[f"{label}_intensity"]]


def test_post_that_is_not_scored_has_a_reason_and_no_scores(classifier, embedded):
    thai = "วันนี้อากาศดีมากและฉันอยากออกไปเดินเล่นที่สวนสาธารณะกับเพื่อน"
    texts = [" \n", "x" * (MAX_POST_CHARS + 1), thai, "POISON", ["a", "list"], "😡"]
    *unscored, emoji = results = classifier.predict(texts)
    statuses = ["empty", "too_long", "unsupported_language", "failed", "failed", "ok"]
    assert [result.status for result in results] == statuses
    assert all(r.note and r.joy is None and r.emotions == [] for r in unscored)
    assert emoji.joy is not None


@pytest.mark.parametrize("stage", ["_translate", "_embed", "_classify"])
@pytest.mark.parametrize("message", ["DefaultCPUAllocator: can't allocate memory", "unforeseen"])
def test_fault_of_the_machine_is_raised_and_fails_no_post(classifier, monkeypatch, stage, message):
    def fail(items):
        raise RuntimeError(message)

    monkeypatch.setattr(classifier, stage, fail)
    with pytest.raises(EmoglotError, match=message):
        classifier.predict(TEXTS)


def test_given_language_is_obeyed(classifier):
    assert classifier.predict(["I am so happy today!"], language="Spanish")[0].language == "es"
    with pytest.raises(EmoglotError):
        classifier.stream([], language="nonsense")


@pytest.mark.parametrize(
    "column",
    [
        pd.Series,
        lambda values: pd.Series(values, dtype="string", index=[7, 3, 5]),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: np.array(values, object),
        pl.Series,
        pa.array,
        iter,
    ],
)
def test_columns_with_missing_values_keep_their_rows(classifier, column):
    results = classifier.predict(column(["NA", None, "nan"]))
    assert [(r.text, r.status) for r in results] == [("NA", "ok"), ("", "empty"), ("nan", "ok")]


def test_bare_string_is_one_post_and_a_table_is_refused(classifier):
    assert classifier.predict("so happy") == classifier.predict(["so happy"])
    assert classifier.predict([]) == []
    for table in (dict, pd.DataFrame, pl.DataFrame, pa.table):
        with pytest.raises(EmoglotError, match="one column"):
            classifier.predict(table({"text": TEXTS}))


def test_text_is_cleaned_as_a_file_would_be(classifier):
    results = classifier.predict(["so\0 happy", "cut \ud83d", 2024, b"bytes"])
    assert results == classifier.predict(["so happy", "cut \ufffd", "2024", "bytes"])


def test_post_from_a_reader_keeps_its_id_and_its_error(classifier):
    good, bad = classifier.predict([Post("a7", "hello"), Post("a8", "hello", error="Line 2")])
    assert [(r.id, r.status, r.note) for r in (good, bad)] == [
        ("a7", "ok", None),
        ("a8", "failed", "Line 2"),
    ]


def test_duplicates_cost_one_inference_and_share_nothing(classifier, embedded):
    results = list(classifier.stream(TEXTS * 3, batch_size=7))
    assert sorted(embedded) == sorted(TEXTS)
    assert results[0] | {"id": "11"} == results[10]
    assert results[0].emotions is not results[10].emotions


def test_stream_reads_one_batch_ahead(classifier):
    numbers = itertools.count()
    results = classifier.stream((f"post {number}" for number in numbers), batch_size=4)
    assert [result.id for result in itertools.islice(results, 5)] == ["1", "2", "3", "4", "5"]
    assert next(numbers) == 8


def test_texts_forgotten_by_a_stream_are_computed_again(classifier, embedded):
    posts = [Post("", text) for text in ["a", "b", "c", "a", "c"]]
    rows = list(classifier.label(posts, batch_size=1, remember=2))
    assert embedded == ["a", "b", "c", "a"]
    assert rows[0] == rows[3]


def test_labels_do_not_depend_on_neighbours(classifier):
    for result in classifier.predict(TEXTS):
        (alone,) = classifier.predict([result.text])
        assert alone.emotions == result.emotions
        assert all(abs(alone[label] - result[label]) < 0.00011 for label in LABELS)


def test_import_is_light_and_a_warm_start_is_quiet_and_needs_no_torch(classifier, folder):
    script = (
        "import sys, emoglot\n"
        "assert not {'numpy', 'msgspec'} & sys.modules.keys()\n"
        "classifier = emoglot.EmotionClassifier(sys.argv[1], device='cpu')\n"
        "assert classifier.predict('hi')[0].status == 'ok'\n"
        "assert not {'torch', 'transformers'} & sys.modules.keys()\n"
    )
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
