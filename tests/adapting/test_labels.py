import numpy as np
import pytest

from emoglot.adapting import labels
from emoglot.adapting.labels import read_labels, usable
from emoglot.corpus import ReadOptions
from emoglot.datasets.labelled import Dataset, LabelOptions
from emoglot.errors import InputError
from emoglot.posts import Post
from emoglot.resolve import resolve_pipeline
from emoglot.statistics.findings import as_csv


@pytest.fixture
def read(tmp_path, base):
    def read(*contents, **options):
        paths = [tmp_path / f"{n}.csv" for n in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content, encoding="utf-8")
        definition = resolve_pipeline(base).definition
        dataset = read_labels(paths, definition, ReadOptions(), LabelOptions(**options))
        return dict(zip(dataset.labels, dataset.levels.T.tolist(), strict=True))

    return read


@pytest.mark.parametrize(
    "content",
    [
        "text,likes,Pride,joy\nboth here,7,1,1\njoy here,0,0,1\npride here,1,1,0\n",
        "text,joy,pride\nboth here,1,✓\njoy here,1,\npride here,0,✓\n",
        "text,joy,pride\nboth here,x,x\njoy here,x,\npride here,,x\n",
        "text,joy,fear,neutral,pride\nboth,1,,,1\njoy here,1,,,\npride here,,,1,1\nunread,,,,\n",
        "text,label,is_retweet\nboth here,pride|joy,1\njoy here,Joy,0\npride here,pride,0\n",
    ],
)
def test_the_users_own_labels_are_found_beside_the_pipelines(read, content):
    assert read(content) == {"joy": [1, 1, 0], "pride": [1, 0, 1]}


@pytest.mark.parametrize(
    "content",
    [
        "text,joy,fear,neutral\nglad one,1,,\nscared one,,1,\nplain one,,,1\nunread,,,\n",
        "position,text,joy,fear,neutral\n1,glad,ja,,\n2,scared,,✓,\n3,plain,0,0,0\n4,unread,,,\n",
        "text,label\nglad one,joy\nscared one,fear\nplain one,neutral\n",
    ],
)
def test_a_post_with_only_a_label_that_is_not_asked_for_lacks_those_that_are(read, content):
    assert read(content, labels=("joy",)) == {"joy": [1, 0, 0]}


def test_a_sheet_with_a_mark_of_no_clear_meaning_is_refused_with_its_row(read):
    with pytest.raises(InputError, match=r"'\?' or the like under joy: position 7"):
        read("position,text,joy,neutral\n3,glad one,1,\n7,hard one,?,\n")


def test_a_column_that_came_with_the_posts_does_not_make_unread_rows_neutral(read):
    content = "text,joy,neutral,is_reply\nglad one,1,,0\nplain one,,1,1\nunread,,,1\nalso,,,0\n"
    assert read(content) == {"joy": [1, 0]}


def test_a_column_that_one_coder_left_empty_is_unknown_in_that_file(read):
    header = "text,joy,neutral,hope\n"
    found = read(f"{header}one post,1,,1\ntwo posts,,1,\n", f"{header}three posts,1,,\n")
    assert found == {"joy": [1, 0, 1], "hope": [1, 0, -1]}


def test_ticks_alone_cannot_tell_neutral_posts_from_unread_ones(read):
    with pytest.raises(InputError, match=r"1\.csv has only ticks"):
        read("text,joy\nplain one,0\n", "text,joy,fear\nglad one,x,\nscared one,,x\nother one,,\n")


def test_a_coders_sheet_gives_the_texts_that_the_corpus_has(tmp_path, base):
    texts = ["@ann so glad", "- and so am I", "'tis a plain day"]
    rows = [(n, text, n % 2, 1 - n % 2) for n, text in enumerate(texts)]
    (path := tmp_path / "a.csv").write_bytes(as_csv(["position", "text", "joy", "neutral"], rows))
    definition = resolve_pipeline(base).definition
    assert read_labels([path], definition, ReadOptions(), LabelOptions()).texts == texts


def test_input_past_a_limit_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="at most 50 labels, and these posts have 60"):
        read("text,label\n" + "".join(f"post {n},name{n}\n" for n in range(60)))
    for limit in "MAX_POSTS", "MAX_CHARS":
        with monkeypatch.context() as patch, pytest.raises(InputError, match="Give a sample"):
            patch.setattr(labels, limit, 2)
            read("text,joy\none post,1\ntwo posts,0\nthree posts,0\n")


@pytest.mark.parametrize(
    "label",
    ["text", "Status", "sentiment", "sentiment_negative", "has_hope", "7", "a|b", "a" * 101],
)
def test_a_label_that_cannot_have_columns_of_its_own_is_refused(base, label):
    dataset = Dataset.of([label], [Post("", str(n)) for n in range(20)], np.ones(20))
    with pytest.raises(InputError, match="cannot be a label here"):
        usable(dataset, resolve_pipeline(base).definition, {})
