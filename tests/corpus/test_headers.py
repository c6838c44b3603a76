import csv
import io

import openpyxl
import pytest

from emoglot.errors import InputError

ROWS = [
    ["0", "801", "Wed Mar 24 10:00:00 PDT 2021", "tweet", "ana", "café closed again, gutted"],
    ["4", "802", "Wed Mar 24 10:05:00 PDT 2021", "tweet", "ivo", "sun is out at last"],
]
NAMES = ["StartDate", "RecordedDate", "ResponseId", "Q1"]
LABELS = ["Start Date", "Recorded Date", "Response ID", "What frightens you most about floods?"]
ANSWER = ["2021-03-24 10:00:00", "2021-03-24 10:03:00", "R_aaa111", "Nothing, we live on a hill"]


def saved(name, rows):
    if name.endswith(".csv"):
        file = io.StringIO()
        csv.writer(file).writerows(rows)
        return file.getvalue()
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_table_with_no_header_is_read_by_its_columns_numbers(read, name):
    with pytest.raises(InputError, match=r"no header.*number.*6: café closed"):
        read(name, saved(name, ROWS))
    posts = read(name, saved(name, ROWS), text_column="6", id_column="2", date_column="column 3")
    assert (posts.ids, posts.texts) == (["801", "802"], [row[5] for row in ROWS])
    assert posts.dates == ["2021-03-24T17:00:00", "2021-03-24T17:05:00"]
    assert posts[0].extra["column 5"] == "ana"
    assert "has no header" in posts.said


@pytest.mark.parametrize(
    ("content", "number"),
    [
        ("id,msg\na,So sad\nb,So glad\n", "2"),
        ("nr,msg\n7,So sad\n8,So glad\n", "2"),
        (";Beitrag\n0;So sad\n1;So glad\n", "2"),
        ("0,1\na,So sad\nb,So glad\n", "1"),
        ("So sad\nSo glad\n", "1"),
        ("# Exported today\n# By me\n7,So sad\n8,So glad\n", "2"),
        ("My study,\n,\n7, So sad\n8, So glad\n", "2"),
        ("NA,So sad\n8,So glad\n", "2"),
        ("tweet,So sad\ntweet,So glad\n", "2"),
    ],
)
def test_a_columns_number_neither_scores_a_header_nor_drops_a_post(read, content, number):
    assert read("a.csv", content, text_column=number).texts == ["So sad", "So glad"]


def test_a_header_may_leave_its_first_column_unnamed(read):
    content = ";Beitrag;Ort\n0;Der Bus kommt nicht, ich stehe im Regen.;Köln\n1;Endlich, ja!;Bonn\n"
    with pytest.raises(InputError, match="columns are: column 1, Beitrag, Ort"):
        read("a.csv", content)
    assert read("a.csv", content, text_column="Beitrag").texts[1] == "Endlich, ja!"


@pytest.mark.parametrize(
    ("name", "third", "time"),
    [
        ("a.csv", '{"ImportId":"x"}', "10:03"),
        ("a.csv", '{"ImportId":"x","timeZone":"America/Denver"}', "16:03"),
        ("a.xlsx", None, "10:03"),
    ],
)
def test_qualtrics_further_header_rows_are_not_posts(read, name, third, time):
    rows = [NAMES, LABELS, *([[third] * 4] if third else []), ANSWER]
    posts = read(name, saved(name, rows), text_column="Q1")
    assert (posts.ids, posts.texts) == (["R_aaa111"], ANSWER[3:])
    assert posts.dates == [f"2021-03-24T{time}:00"]


def test_surveymonkeys_second_header_row_is_not_a_post(read):
    content = "Respondent ID,Why?\n,Open-Ended Response\n7,So sad\n"
    assert read("a.csv", content, text_column="Why?").texts == ["So sad"]
