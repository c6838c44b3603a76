import gzip
from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emoglot.errors import InputError

MOMENT = datetime(2024, 3, 14, 15, 30)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_sheet_of_posts_is_read(read_paths, tmp_path):
    path = workbook(
        tmp_path / "a.xlsx",
        about=[["Collected in March"]],
        one=[["Export"], [], ["ID", "Text", "Date"], [7, "a_x000D_\nb", MOMENT], [], [8.0, 42]],
        two=[["comment"], ["NA"], ["=) nice"]],
        three=[["text"]],
    )
    posts = read_paths(path)
    assert (posts.ids, posts.texts) == (["7", "8", "3", "4"], ["a\r\nb", "42", "NA", "=) nice"])
    assert (posts.dates[0], posts[2].source) == (MOMENT.isoformat(), "a.xlsx/two")
    assert "passed over the sheet 'about'" in posts.said


def test_a_workbook_without_posts_names_the_cause(read, read_paths, tmp_path):
    path = workbook(tmp_path / "a.xlsx", one=[["id", "msg"], [1, "hi"]])
    with pytest.raises(InputError, match="columns are: id, msg"):
        read_paths(path)
    with pytest.raises(InputError, match="truncated"):
        read("b.xlsx", path.read_bytes()[:-100])


def test_parquet_keeps_ids_zones_and_nested_fields(read, read_paths, tmp_path):
    table = pa.table(
        {
            "id": [2**62 + 1, None],
            "text": pa.array(["a\0b", None]).dictionary_encode(),
            "date": pa.array([1710430200 * 10**9 + 1, None], pa.timestamp("ns", "Asia/Tokyo")),
            "user": [{"name": "ada", "tags": ["x"]}, None],
            "price": [Decimal("1.50"), None],
            "ratio": [float("nan"), 0.5],
            "pairs": pa.array([[("k", "v")], None], pa.map_(pa.string(), pa.string())),
        }
    )
    pq.write_table(table, path := tmp_path / "a.parquet")
    for posts in (read_paths(path), read("a.parquet.gz", gzip.compress(path.read_bytes()))):
        assert (posts.ids, posts.texts) == ([str(2**62 + 1), "2"], ["ab", ""])
        assert (posts.dates, posts[0].author) == ([MOMENT.isoformat(), None], "ada")
        assert [posts[0].extra[name] for name in ("price", "ratio")] == ["1.50", None]
    with pytest.raises(InputError, match="truncated"):
        read("b.parquet", path.read_bytes()[:-20])


def test_parquet_whose_dictionaries_overflow_is_read_whole(read_paths, tmp_path):
    texts = [f"post {number}" for number in range(9000)]
    table = pa.table({"text": texts, "tags": [[text] for text in texts]})
    options = {"dictionary_pagesize_limit": 2000, "data_page_size": 1000, "row_group_size": 5000}
    pq.write_table(table, tmp_path / "a.parquet", **options)
    posts = read_paths(tmp_path / "a.parquet")
    assert posts.texts == texts == [post.extra["tags"][0] for post in posts]
