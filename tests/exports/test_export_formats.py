import csv
import hashlib
import json
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from emoglot.corpus import Reader, Summary, clean_text
from emoglot.corpus.summary import Column
from emoglot.exports import FORMATS, Layout, Rows, write_export
from emoglot.exports.writers import to_xlsx as workbook
from emoglot.posts import Labelled, Post
from emoglot_cli.display import summarise
from tests.corpus.test_meta_download import FILES
from tests.corpus.test_platforms import RECORDS, TABLES
from tests.corpus.test_whatsapp import ANDROID

READ_BACK = [format for format in FORMATS if format not in ("dta", "sav")]
LONG_ID = "1440716895355764743"
FORMULAS = ["=1+1", "+cmd", "-x", "@ada hi", "\t=1", " =1", "＝1", "'=1"]
ROWS = [
    Labelled(Post("1", "a"), "ok", None, "de", "A", [0.75, 0.5], [2, 1]),
    Labelled(Post("2", "b"), "ok", None, "de", "B", [0.0, 0.0001], [0, 0]),
    Labelled(Post("3", ""), "empty", "no text"),
]
LAYOUT = Layout(("anger", "joy"), True, True, Summary())


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_columns_come_in_order_and_unscored_rows_have_no_scores(tmp_path):
    tally = write_export(ROWS, str(tmp_path / "a.csv"), LAYOUT, {})
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "id,text,status,note,language,emotions,anger,joy,anger_intensity,joy_intensity,"
        "translation,created_at,author,source,has_anger,has_joy,has_neutral",
        "1,a,ok,,de,anger|joy,0.75,0.5,2,1,A,,,,1,1,0",
        "2,b,ok,,de,,0.0,0.0001,0,0,B,,,,0,0,1",
        "3,,empty,no text,,,,,,,,,,,,,",
    ]
    assert (tally.total, tally.statuses, tally.languages) == (3, {"ok": 2, "empty": 1}, {"de": 2})
    assert tally.emotions == {"anger": 1, "joy": 1, "neutral": 1}


def test_json_lines_parquet_and_stdout_hold_the_same_rows(tmp_path, capfd):
    expected = Rows(LAYOUT).records(ROWS)
    assert [(row["emotions"], row["joy"]) for row in expected] == [
        (["anger", "joy"], 0.5),
        ([], 0.0001),
        ([], None),
    ]
    write_export(ROWS, "-", LAYOUT, {})
    write_export(ROWS, str(tmp_path / "a.parquet"), LAYOUT, {})
    assert list(map(json.loads, capfd.readouterr().out.splitlines())) == expected
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == expected


def test_a_clash_of_names_loses_nothing(corpus, export):
    table = "text,joy,input_joy,Status,created_at,has_joy\nhi,a,b,c,2024-03-14 16:30+01:00,d\n"
    (row,) = csv_rows(export("out.csv", *corpus("in.csv", table)))
    assert (row["joy"], row["status"], row["created_at"]) == ("0.9", "ok", "2024-03-14T15:30:00Z")
    assert list(row.items())[-8:] == [
        ("input_input_joy", "a"),
        ("input_joy", "b"),
        ("input_Status", "c"),
        ("input_created_at", "2024-03-14 16:30+01:00"),
        ("input_has_joy", "d"),
        ("has_anger", "0"),
        ("has_joy", "1"),
        ("has_neutral", "0"),
    ]


def test_parquet_is_typed(corpus, export):
    lines = (
        '{"text": "a", "date": "2024-03-14", "n": 1, "x": 1, "mixed": 1, "tags": ["é"]}\n'
        f'{{"text": "b", "n": {LONG_ID}, "x": 0.5, "mixed": "one", "flag": true}}\n'
    )
    table = pq.read_table(export("out.parquet", *corpus("in.jsonl", lines))).to_pydict()
    assert table["created_at"] == [datetime(2024, 3, 14, tzinfo=UTC), None]
    assert [table[name] for name in ("n", "x", "mixed", "tags", "flag")] == [
        ["1", LONG_ID],
        [1.0, 0.5],
        ["1", "one"],
        ['["é"]', None],
        [None, True],
    ]


@pytest.mark.parametrize("ids", [[1712345678901234001, 1712345678901234002], [5, -(2**53) - 1]])
def test_long_ids_in_a_column_with_gaps_reach_pandas_exactly(corpus, export, ids):
    lines = "".join(json.dumps({"text": "hi", "reply": id}) + "\n" for id in [*ids, None])
    posts, summary = corpus("in.jsonl", lines)
    assert list(pd.read_parquet(export("a.parquet", posts, summary))["reply"].dropna()) == [
        str(id) for id in ids
    ]
    rows = list(openpyxl.load_workbook(export("a.xlsx", posts, summary)).active.values)
    assert [row[rows[0].index("reply")] for row in rows[1:]] == [*map(str, ids), None]


def test_a_workbook_has_a_cell_of_the_right_type_for_each_json_value(corpus, export):
    values = {"yes": True, "no": False, "n": 3, "x": -0.5, "far": 1e300, "tags": [True], "s": "1"}
    path = export("a.xlsx", *corpus("in.jsonl", json.dumps({"text": "hi"} | values) + "\n"))
    cells = openpyxl.load_workbook(path).active[2][-len(values) - 3 : -3]
    assert [cell.value for cell in cells] == [True, False, 3, -0.5, "1e300", "[true]", "1"]
    assert "".join(cell.data_type for cell in cells) == "bbnnsss"


@pytest.mark.parametrize("format", READ_BACK)
def test_what_every_reader_gives_is_written_by_every_writer(tmp_path, export, format):
    (folder := tmp_path / "in").mkdir()
    own = {"text": "hi", "flag": True, "big": 2**70, "nested": {"a": [1, None]}, "gap": None}
    for name, record in (RECORDS | {"own": own}).items():
        (folder / f"{name}.jsonl").write_text(json.dumps(record | {"sensitive": False}) + "\n")
    for name, table in TABLES.items():
        (folder / f"{name}.csv").write_text(table)
    for name, document in FILES.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
    (folder / "chat.txt").write_text(ANDROID)
    typed = pd.DataFrame({"text": ["hi"], "ok": [True], "seen": [datetime(2024, 3, 14)], "x": 0.5})
    typed.to_parquet(folder / "typed.parquet")
    typed.to_excel(folder / "typed.xlsx", index=False)
    with Reader([folder]) as reader:
        posts = list(reader)
    assert len(posts) == len(RECORDS) + len(TABLES) + len(FILES) + 5

    def core(posts):
        return [(post.id, post.text, post.created_at, post.author) for post in posts]

    assert core(Reader([export(f"a.{format}", posts, reader.summary)])) == core(posts)
    hidden = export(f"b.{format}", posts, reader.summary, pseudonym_key=b"k" * 16)
    assert len(list(Reader([hidden]))) == len(posts)


@pytest.mark.parametrize(
    ("name", "text", "told"), [("a.csv", "@ada hi", 2), ("a.csv", "-5", 0), ("a.jsonl", "@ada", 0)]
)
def test_an_export_that_changes_a_cell_says_so(tmp_path, capsys, name, text, told):
    rows = [Labelled(Post("1", text), "empty")] * 2
    summarise(write_export(rows, str(tmp_path / name), LAYOUT, {}), name)
    said = capsys.readouterr().err
    assert ("A ' was put before 2 cells" in said and ".parquet" in said) == bool(told)
    assert json.loads((tmp_path / f"{name}.provenance.json").read_text())["escaped_cells"] == told


def test_no_cell_runs_in_a_spreadsheet(corpus, export):
    summary = corpus("in.csv", "text,=name,change\na,b,c\n")[1]
    posts = [Post(t, t, author=t, extra={"=name": t, "change": "-1.5"}) for t in FORMULAS]
    for row, text in zip(csv_rows(export("a.csv", posts, summary)), FORMULAS, strict=False):
        assert [row[name] for name in ("id", "text", "author", "'=name")] == ["'" + text] * 4
        assert row["change"] == "-1.5"
    sheet = openpyxl.load_workbook(export("a.xlsx", [Post(LONG_ID, t) for t in FORMULAS])).active
    assert [(cell.value, cell.data_type) for cell in sheet["B"][1:]] == [(t, "s") for t in FORMULAS]
    assert (sheet["A2"].value, sheet["H2"].value) == (LONG_ID, 0.9)


def test_excels_limits_cut_nothing(export, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 8)
    posts = [Post(str(number), f"post {number}") for number in range(20)]
    posts[9].text, posts[10].text = "x" * 70_000 + "end", "😀" * 20_000
    path = export("a.xlsx", posts)
    assert [(post.id, post.text) for post in Reader([path])] == [(p.id, p.text) for p in posts]
    book = openpyxl.load_workbook(path)
    assert {"posts", "posts 2", "posts 3"} < set(book.sheetnames)
    assert max(len(cell.value.encode("utf-16-le")) for cell in book["posts 2"]["B"]) <= 2 * 32_767


PIECES = st.sampled_from([*"=+-@'\",;\t\r\n \x01\ufffe", "_x000D_", "_x005F", "&amp;", "NA", "1"])
STRINGS = st.lists(PIECES | st.text(max_size=4), max_size=5).map("".join).map(clean_text)


@pytest.mark.parametrize("name", [*READ_BACK, "csv.gz", "jsonl.zst"])
@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(STRINGS.map(str.strip).filter(bool), STRINGS), min_size=1))
@example(
    [
        (LONG_ID, text)
        for text in [*FORMULAS, "-5", "'-5", "<r></c></r>", "_x005F_x0041_", "", "#NAME?"]
    ]
)
def test_an_export_reads_back_as_the_same_texts_and_ids(export, name, pairs):
    path = export(f"a.{name}", [Post(id, text) for id, text in pairs])
    assert [(post.id, post.text) for post in Reader([path])] == pairs


@pytest.mark.parametrize("name", READ_BACK)
def test_an_export_is_not_taken_for_the_platform_that_its_columns_came_from(export, name):
    extra = {"id_str": "2", "body": "other", "created_utc": "1710430200", "selftext": "s"}
    posts = [Post("1", "a &amp; b", extra=extra)]
    summary = Summary(extras=[Column(name) for name in extra])
    assert [(p.id, p.text) for p in Reader([export(f"a.{name}", posts, summary)])] == [
        ("1", "a &amp; b")
    ]


@pytest.mark.parametrize("name", [*FORMATS, "csv.xz", "jsonl.bz2"])
def test_an_export_carries_its_provenance(corpus, export, name):
    path = export(f"a.{name}", *corpus("in.csv", "text\nhi\n"), {"revision": "abc"})
    if name == "parquet":
        record = json.loads(pq.read_table(path).schema.metadata[b"emoglot"])
    elif name == "xlsx":
        cells = dict(openpyxl.load_workbook(path)["provenance"].values)
        record = cells | {key: json.loads(cells[key]) for key in ("inputs", "statuses")}
    else:
        record = json.loads(path.with_name(f"a.{name}.provenance.json").read_text())
        assert record["export_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (record["revision"], record["statuses"]["ok"]) == ("abc", 1)
    assert record["inputs"][0]["sha256"] == hashlib.sha256(b"text\nhi\n").hexdigest()
