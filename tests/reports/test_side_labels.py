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
from emoglot.statistics.checking import read_checked, sample_sheet
from emoglot.statistics.from_export import export_table
from emoglot.statistics.shares import side_shares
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
    return export_table(folder / f"out{suffix}", ["input_Sentiment"])


def filled(table, folder, cells):
    """Draw 100 posts, and fill `neutral` and the two columns after it from each post's number."""
    path = folder / "check.xlsx"
    path.write_bytes(sample_sheet(table, 100, 0))
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.iter_rows()
    assert [cell.value for cell in header[-3:]] == ["neutral", "sentiment", "hope"]
    for row in rows:
        for cell, value in zip(row[-3:], cells(int(row[1].value)), strict=True):
            cell.value = value
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_every_export_gives_the_same_shares_and_keeps_the_inputs_own_column(tmp_path, suffix):
    table = corpus(tmp_path, suffix)
    assert [share.value for share in side_shares(table).values()] == [0.5, 0.25, 0.25, 0.25]
    assert set(table.scored["by_0"]) == {"theirs"}


def test_a_filled_column_is_corrected_and_an_empty_one_is_not(tmp_path):
    table = corpus(tmp_path)
    sheet = filled(table, tmp_path, lambda n: (1, "Negative" if n % 4 < 3 else "positive", None))
    share = read_checked(sheet, table).verdict("sentiment_negative").corrected
    assert 0.5 < share.low < 0.75 < share.high
    page = build(table, sheet)[PAGE].decode()
    assert re.search(rf"sentiment: negative.*?50.0%.*?<b>\s*{share.value:.1%}", page, re.S)
    assert re.search(r"<td>hope<.*?25.0%.*?not labelled in your sample", page, re.S)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (lambda n: (1, "negative" if n % 2 else None, None), "nothing under sentiment"),
        (lambda n: (1, None, "maybe"), "maybe under hope"),
        (lambda n: (n % 2 or None, None, 1 - n % 2), "no emotion and no mark under neutral"),
    ],
)
def test_a_column_that_is_filled_in_part_is_refused(tmp_path, cells, message):
    table = corpus(tmp_path)
    with pytest.raises(InputError, match=message):
        read_checked(filled(table, tmp_path, cells), table)
