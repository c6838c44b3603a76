import json

import pyarrow
import pyarrow.parquet
import pytest

from emoglot.corpus import ReadOptions
from emoglot.datasets.labelled import LabelOptions, read_label_map, read_labelled
from emoglot.datasets.splits import split
from emoglot.errors import InputError
from emoglot.training.recipes import XlmEmoSettings
from emoglot.training.xlm_emo import prepare
from tests.training.files import WORDS, named_rows, write_csv


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_text(content, encoding="utf-8")
        paths = [tmp_path / name for name in files]
        return read_labelled(paths, ReadOptions(), LabelOptions(**options))

    return read


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "text,fear,joy\nboth here,1,1\njoy here,0,1\nplain here,0,0\n"},
        {"a.csv": "\ufefftext;Fear;Joy\r\nboth;TRUE;1.0\r\njoy here;no;yes\r\nplain;0;0.0\r\n"},
        {"a.csv": "text,label\nboth here,fear|joy\njoy here, Joy \nplain here,\n"},
        {"a.tsv": "text\temotions\nboth here\t['fear', 'joy']\njoy here\t['joy']\nplain\t[]\n"},
        {"a.csv": 'text,emotion\nboth here,"joy, fear"\njoy here,joy\nplain here,neutral\n'},
        {
            "a.jsonl": '{"text": "both", "labels": ["fear", "joy"]}\n',
            "b.jsonl": '{"text": "joy here", "fear": false, "joy": true}\n',
            "c.jsonl": '{"text": "plain here", "label": "none"}\n',
        },
    ],
)
def test_every_layout_gives_the_same_levels(read, files):
    dataset = read(files)
    assert dataset.labels == ("fear", "joy")
    assert dataset.levels.tolist() == [[1, 1], [0, 1], [0, 0]]


def test_parquet_keeps_intensities(tmp_path):
    table = pyarrow.table({"text": ["very much", "not at all"], "hope": [3, 0]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    dataset = read_labelled([tmp_path / "a.parquet"], ReadOptions(), LabelOptions(("Hope",)))
    assert (dataset.labels, dataset.levels.tolist()) == (("Hope",), [[3], [0]])


def test_a_missing_column_or_cell_is_unknown_rather_than_absent(read):
    dataset = read({"a.csv": "text,joy\nfirst,1\n", "b.csv": "text,fear,joy\nsecond,2,\nthird,,\n"})
    assert dataset.levels.tolist() == [[-1, 1], [2, -1]]
    assert dataset.left_out == {"unlabelled": 1}


def test_label_maps_rename_and_other_labels_are_left_out(read, tmp_path):
    (tmp_path / "map.json").write_text(json.dumps({"joy": ["glad", "2"], "Scared": "fear"}))
    dataset = read(
        {"a.csv": "text,mood\none,glad\ntwo,2\nthree,scared\nfour,love\nfive,cross|love\n,glad\n"},
        labels=("anger", "fear", "joy"),
        column="mood",
        renames=read_label_map([str(tmp_path / "map.json"), "cross=anger"]),
    )
    assert dataset.levels.argmax(axis=1).tolist() == [2, 2, 1, 0]
    assert dataset.mixed.tolist() == [False, False, False, True]
    assert dataset.left_out == {"labelled love": 1, "empty": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,mood\nhello there,glad\n", "columns are: mood.*label column"),
        ("text,joy\nhello there,0.73\n", "'0.73' under joy"),
        ("text,label\nhello there,glad\n", "labels are: glad.*label map"),
    ],
)
def test_labels_that_cannot_be_read_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read({"a.csv": content}, labels=("joy",))


def test_a_split_keeps_copies_together_and_rare_labels_on_both_sides(read):
    lines = [f"{prefix}text {n},joy" for n in range(50) for prefix in ("", "RT @ann: ")]
    lines += ["rare one,fear", "rare two,fear"]
    rest, aside = split(read({"a.csv": "\n".join(["text,label", *lines])}), 0.2, seed=0)
    assert aside.levels.sum(axis=0).tolist() == [1, 20]
    assert not {t.split(": ")[-1] for t in rest.texts} & {t.split(": ")[-1] for t in aside.texts}


def test_xlm_emo_drops_undersamples_and_holds_out(tmp_path):
    odd = [{"text": "odd", "label": label, "lang": "en"} for label in ("hope|pride", "hope|x", "")]
    paths = [
        write_csv(tmp_path / "large.csv", named_rows(300) + odd),
        write_csv(tmp_path / "small.csv", named_rows(100, 1, "de") + named_rows(30, 2, "es")),
    ]
    dataset = read_labelled(paths, ReadOptions(), LabelOptions(tuple(WORDS)))
    parts = prepare(dataset, XlmEmoSettings(max_per_file=100, hold_out="es"))
    assert [post.language for post in parts.pop("held-out es").posts] == ["es"] * 30
    assert [len(part.posts) for part in parts.values()] == pytest.approx([170, 20, 10], abs=3)
    assert {post.language for part in parts.values() for post in part.posts} == {"en", "de"}
    assert parts["train"].left_out == {"not exactly one label": 3, "undersampled": 200}
