"""Sentiment and hope, from an export through the checking sheet to the report."""

import re

import openpyxl
import pytest

from emoglot.corpus import Summary
from emoglot.corpus.summary import Column
from emoglot.errors import InputError
from emoglot.exports import Layout, write_export
from emoglot.pipeline.definition import SideHead
from emoglot.posts import SENTIMENTS, Labelled, Post
from emoglot.reports.files import PAGE
from emoglot.reports.page import build
from emoglot.resolve import resolve_pipeline
from emoglot.statistics.from_export import export_table
from emoglot.statistics.sample_sheet import workbook
from emoglot.statistics.study import Study
from tests.tiny import tiny_pipeline

HEADS = SideHead("sentiment", SENTIMENTS, "softmax"), SideHead("hope", ("hope",), "sigmoid")


def corpus(folder, suffix=".csv"):
    """200 posts with no emotion: a half negative, and a quarter each neutral and hopeful."""
    definition = resolve_pipeline(tiny_pipeline(folder / "tiny", side_heads=HEADS)).definition
    rows = [Labelled(Post("none", ""), "empty")]
    for n in range(200):
        levels = [0] * 6 + [int(own) for own in (n % 4 < 2, n % 4 == 2, n % 4 == 3, n % 4 == 3)]
        post = Post(str(n), f"post {n}", extra={"Sentiment": "theirs"})
        rows.append(Labelled(post, "ok", None, "en", None, [0.1 + 0.7 * n for n in levels], levels))
    layout = Layout.of(definition, Summary(extras=[Column("Sentiment")]))
    write_export(rows, str(folder / f"out{suffix}"), layout, {"pipeline": definition})
    return export_table(folder / f"out{suffix}")


def filled(table, folder, cells):
    """Draw 100 posts, and fill `neutral` and the two columns after it from each post's number."""
    path = folder / "check.xlsx"
    path.write_bytes(workbook(Study(table).sample(100)))
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.iter_rows()
    assert [cell.value for cell in header[-4:-1]] == ["neutral", "sentiment", "hope"]
    for row in rows:
        for cell, value in zip(row[-4:-1], cells(int(row[1].value)), strict=True):
            cell.value = value
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_every_export_gives_the_same_shares_and_keeps_the_inputs_own_column(tmp_path, suffix):
    table = corpus(tmp_path, suffix)
    shares = Study(table).shares(list(table.side_labels)).frame()["share"].to_list()
    assert shares == pytest.approx([0.5, 0.25, 0.25, 0.25])
    rows = Study(table, by="sentiment,input_Sentiment").shares("hope").rows
    assert [
        (r["sentiment"], r["input_Sentiment"], r["posts"], round(r["share"])) for r in rows
    ] == [
        ("negative", "theirs", 100, 0),
        ("neutral", "theirs", 50, 0),
        ("positive", "theirs", 50, 1),
    ]


def test_a_filled_column_is_corrected_and_an_empty_one_is_not(tmp_path):
    table = corpus(tmp_path)
    sheet = filled(table, tmp_path, lambda n: (1, "Negative" if n % 4 < 3 else "positive", None))
    study = Study(table, checked=sheet)
    (row,) = study.shares("sentiment_negative").rows
    assert 0.5 < row["low"] < 0.75 < row["high"]
    page = build(study)[PAGE].decode()
    assert "Sentiment was predicted apart from the emotions" in page
    assert re.search(rf"sentiment: negative.*?50.0%.*?<b>\s*{row['share']:.1%}", page, re.S)
    assert re.search(r">hope<.*?25.0%.*?not labelled in your sample", page, re.S)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (lambda n: (1, "negative" if n % 2 else None, None), "nothing under sentiment"),
        (lambda n: (1, None, "maybe"), "'maybe' or the like under hope"),
        (lambda n: (n % 2 or None, None, 1 - n % 2), "no emotion and no mark under neutral"),
    ],
)
def test_a_column_that_is_filled_in_part_is_refused(tmp_path, cells, message):
    table = corpus(tmp_path)
    with pytest.raises(InputError, match=message):
        Study(table, checked=filled(table, tmp_path, cells)).shares()
