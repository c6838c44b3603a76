"""Which filled sheets are accepted, and that the rest are refused with the rows at fault."""

import csv
import random
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from emoglot import Study
from emoglot.errors import InputError
from emoglot.reports.files import save_sample
from tests.statistics.made import LABELS, biased, coded, table_of

TABLE, TRUTH = biased(np.random.default_rng(0))
SAMPLE = Study(TABLE, by="event").sample(240, 3)
MARKS = (*LABELS, "neutral")


def filled(posts=SAMPLE.posts, yes=1, no=""):
    rows = []
    for post in posts:
        truth = [*TRUTH[post.position - 1], not TRUTH[post.position - 1].any()]
        marks = {label: yes if own else no for label, own in zip(MARKS, truth, strict=True)}
        rows.append({"position": post.position, "text": post.text, **marks, "draw": post.ticket})
    return rows


def emptied(rows, columns=MARKS):
    return [row | dict.fromkeys(columns, "") for row in rows]


def without(rows, *columns):
    return [{name: row[name] for name in row if name not in columns} for row in rows]


def by_text(rows):
    return sorted(rows, key=lambda row: row["text"])


@pytest.fixture
def shares(tmp_path):
    def find(*sheets, table=TABLE, by="event", **options):
        paths = [tmp_path / f"coder{n}.csv" for n in range(len(sheets))]
        for path, rows in zip(paths, sheets, strict=True):
            with path.open("w", newline="", encoding="utf-8-sig") as file:
                writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
                writer.writeheader()
                writer.writerows(rows)
        return Study(table, by=by, checked=paths, **options).shares()

    return find


RIGHT = Study(TABLE, by="event", checked=coded(SAMPLE, TRUTH)).shares().rows
ROWS = filled()


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        by_text(ROWS),
        *(filled(yes=mark) for mark in ("✓", "✔️", "x", "X", "Yes", "sí", "1.0", "×")),
        filled(yes="TRUE", no="FALSE"),
        filled(yes="✓", no="✗"),
        filled(yes="y", no="-"),
        without(filled(no=0), "neutral"),
        [row | {"neutral": 0} for row in filled(no=0)],
        [{"My notes": "hard"} | {k.upper(): v for k, v in row.items()} for row in ROWS],
        [row | {"draw": other["draw"]} for row, other in zip(by_text(ROWS), ROWS, strict=True)],
    ],
)
def test_a_valid_sheet_gives_the_same_shares_however_it_was_filled(shares, rows):
    assert shares(rows).rows == RIGHT


def test_the_workbook_has_the_codebook_and_nothing_of_the_models(tmp_path):
    save_sample(SAMPLE, path := tmp_path / "check.xlsx")
    book = openpyxl.load_workbook(path)
    assert next(book["posts"].values) == ("position", "id", "text", *MARKS, "draw")
    assert "Worry" in dict(book["codebook"].values)["fear"]
    for cells, row in zip(book["posts"].iter_rows(min_row=2), ROWS, strict=True):
        for cell, label in zip(cells[3:7], MARKS, strict=True):
            assert cell.value is None
            cell.value = row[label] or None
    book.save(path)
    assert Study(TABLE, by="event", checked=[path, path]).shares().rows == RIGHT


def test_stopping_early_is_as_good_as_a_smaller_sample(shares):
    smaller = Study(TABLE, by="event").sample(100, 3)
    assert smaller.posts == SAMPLE.posts[:100]
    expected = shares(filled(smaller.posts)).rows
    assert {row["checked"] for row in expected} == {33, 34}
    assert shares(ROWS[:100] + emptied(ROWS[100:])).rows == expected


def test_coders_may_split_a_sheet(shares):
    assert shares(ROWS[:90] + emptied(ROWS[90:]), ROWS[90:]).rows == RIGHT


@pytest.mark.parametrize("drop", [without, lambda rows, *columns: emptied(rows, columns)])
def test_only_the_coded_labels_are_corrected(shares, drop):
    found = shares(drop(filled(no=0), "fear", "joy", "neutral"))
    corrected = [row for row in found.rows if row["method"] == "corrected"]
    assert corrected == [row for row in RIGHT if row["label"] == "anger"]
    assert "fear, joy, neutral were not coded" in found.notes[-1]


def test_an_empty_column_is_not_taken_for_absence_where_the_model_finds_the_label(shares):
    rows = [row | {"joy": "", "neutral": "" if row["anger"] or row["fear"] else 1} for row in ROWS]
    assert {r["label"] for r in shares(rows).rows if r["method"] == "model"} == {"joy", "neutral"}


def changed(row, **cells):
    return [*ROWS[:row], ROWS[row] | cells, *ROWS[row + 1 :]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:5] + ROWS[7:], "rows were deleted.* row 7, row 8\\."),
        (by_text(ROWS)[:120] + emptied(by_text(ROWS)[120:]), "sorted and then filled in part"),
        (changed(9, **dict.fromkeys(MARKS, "")), f"line 11 \\(position {ROWS[9]['position']}\\)"),
        (changed(9, anger="maybe"), "'maybe' or the like under anger: line 11"),
        (changed(9, anger=1, neutral=1), "both an emotion and neutral: line 11"),
        (changed(9, text="Another"), "another text than these results in line 11"),
        (changed(9, draw="draw1x"), "was changed: line 11"),
        (changed(9, position=""), "no position in line 11"),
        ([*ROWS, ROWS[3]], "a post twice: line 242"),
        (without(ROWS, "draw"), "a column named draw, restore that"),
        (ROWS[:19], "19 labelled posts, and 20 are needed"),
        (filled(no=0)[:50] + emptied(filled(no=0)[50:], ["joy"]), "joy filled only in part"),
        (ROWS[:50] + [row | dict.fromkeys(MARKS, 0) for row in ROWS[50:]], "rows of only zeros"),
    ],
)
def test_an_invalid_sheet_is_refused(shares, monkeypatch, rows, message):
    monkeypatch.setattr("emoglot.statistics.old_samples._SHUFFLED_POSTS", 0)
    with pytest.raises(InputError, match=message):
        shares(rows)


def test_a_corpus_that_grew_needs_a_sample_of_its_new_posts(shares):
    events = TABLE.cells("event")
    earlier = table_of(TRUTH[:2000], event=events[:2000])
    grown, old = table_of(TRUTH, event=events), filled(Study(earlier, by="event").sample(120).posts)
    with pytest.raises(InputError, match="had 2,000 posts, so it says nothing of the 1,000 added"):
        shares(old, table=grown)
    assert shares(old, table=grown, where="position<=2000").rows == shares(old, table=earlier).rows
    new = filled(Study(grown, by="event", where="position>2000").sample(60).posts)
    rows = shares(old, new, table=grown).rows
    assert {(row["method"], row["checked"]) for row in rows} == {("corrected", 60)}
    with pytest.raises(InputError, match="drawn from 3,000 posts, and these results have 2,000"):
        shares(ROWS, table=earlier)


def test_a_sample_is_refused_once_its_groups_have_changed(shares):
    with pytest.raises(InputError, match="their groups have changed"):
        shares(ROWS, table=table_of(TRUTH, event=TABLE.cells("event").reverse()))


def test_a_group_that_the_sample_was_not_drawn_from_stays_the_models(shares):
    rows = shares(filled(Study(TABLE, where="event=b").sample(60).posts)).rows
    assert {(row["event"], row["method"]) for row in rows} == {
        ("a", "model"),
        ("b", "corrected"),
        ("c", "model"),
    }


def drawn_by_the_first_release(seed):
    order = np.random.default_rng(seed).permutation(len(TRUTH))[:200].tolist()
    post = SAMPLE.posts[0]
    posts = [post.__replace__(position=n + 1, text=TABLE.cells("text")[n]) for n in order]
    return without(filled(posts), "draw")


def test_a_sheet_of_the_first_release_is_verified_by_finding_its_seed(shares):
    rows = drawn_by_the_first_release(317)
    found = shares(by_text(rows), by=())
    assert "seed 317" in found.methods
    assert found.rows[0]["low"] < TRUTH[:, 0].mean() < found.rows[0]["high"]
    assert shares(rows[:50] + emptied(rows[50:]), by=()).rows[0]["checked"] == 50
    with pytest.raises(InputError, match="sorted and then filled in part"):
        shares(by_text(rows)[:100] + emptied(by_text(rows)[100:]))
    with pytest.raises(InputError, match="rows were deleted"):
        shares(rows[3:])
    named = [row | {"seed": 20260105} for row in drawn_by_the_first_release(20260105)]
    assert "seed 20260105" in shares(named).methods


def test_several_coders_are_joined_by_majority_and_their_agreement_is_given():
    wrong = TRUTH ^ (np.random.default_rng(1).random(TRUTH.shape) < 0.1)
    sheets = [coded(SAMPLE, TRUTH, "Ada"), coded(SAMPLE, wrong, "Bo", slice(100))]
    anger = Study(TABLE, checked=sheets).shares().agreement[0]
    positions = [post.position - 1 for post in SAMPLE.posts]
    both = np.r_[wrong[positions[:100], 0], TRUTH[positions[100:], 0]]
    assert anger.marked == (TRUTH[positions, 0].sum() + both.sum()) / 2
    assert anger.shared == 100
    assert anger.model_alpha < anger.coders_alpha < 1
    found = Study(TABLE, by="event", checked=[*sheets, replace(sheets[0], name="Cy")]).shares()
    assert found.rows == RIGHT
    assert "Krippendorff's alpha" in found.methods


def test_a_sheet_that_the_first_release_really_drew_is_accepted(tmp_path):
    released = Path(__file__).parents[1] / "released"
    with tarfile.open(released / "files.tar.xz") as archive:
        archive.extractall(tmp_path)
    book = openpyxl.load_workbook(released / "check.xlsx")
    header, *rows = book.active.rows
    names = [cell.value for cell in header]
    for number, row in enumerate(rows[:40]):
        row[names.index("neutral" if number % 4 else "joy")].value = "✓"
    book.save(tmp_path / "check.xlsx")
    found = Study(tmp_path / "exports" / "1.csv", checked=tmp_path / "check.xlsx").shares("joy")
    assert [(row["method"], row["checked"]) for row in found.rows] == [("corrected", 40)]
    assert found.rows[0]["share"] == pytest.approx(0.25, abs=0.03)
    assert "seed 17" in found.methods


@pytest.mark.parametrize("seed", range(10))
def test_in_any_order_a_sheet_is_valid_if_and_only_if_its_first_draws_are_labelled(shares, seed):
    rng = random.Random(seed)
    stop = rng.randrange(60, 240)
    rows = ROWS[:stop] + emptied(ROWS[stop:])
    assert shares(rng.sample(rows, len(rows))).rows == shares(ROWS[:stop]).rows
    skipped = rng.randrange(stop - 1)
    rows[skipped] = emptied(rows)[skipped]
    with pytest.raises(InputError, match=rf"\(position {ROWS[skipped]['position']}\)\. Label"):
        shares(rng.sample(rows, len(rows)))
