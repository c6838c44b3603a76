import gzip
import json
import tracemalloc
import zipfile
from collections import deque
from compression import zstd

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emoglot.corpus import Reader, limits
from emoglot.errors import InputError

LAYOUTS = {
    "a.csv": "id,text\n1,a\n2,{}\n3,c\n",
    "a.txt": "a\n{}\nc\n",
    "a.jsonl": '{{"text": "a"}}\n{{"text": "{}"}}\n{{"text": "c"}}\n',
    "a.json": '[{{"text": "a"}}, {{"text": "{}"}}, {{"text": "c"}}]',
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_record_past_the_limit_is_one_failed_row(read, name):
    posts = read(name, LAYOUTS[name].format("x" * (limits.MAX_RECORD_CHARS + 1)))
    assert posts.texts == ["a", "", "c"]
    assert "longer than the limit" in posts[1].error


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize("depth", [100, 900, 50_000])
def test_nesting_past_the_limit_is_one_failed_row(read, name, depth):
    posts = read(name, LAYOUTS[name].format('b", "x": ' + "[" * depth + "]" * depth + ', "y": "'))
    assert [post.text for post in posts if not post.error] == ["a", "c"]
    assert "nested deeper" in posts[1].error
    assert posts[1].extra == {}


def test_a_bomb_is_refused_before_its_first_post(tmp_path):
    with zstd.open(tmp_path / "a.txt.zst", "wb") as file:
        for _ in range(100):
            file.write(b"a\n" * 2**19)
    with (
        zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.txt", "w") as file,
    ):
        for _ in range(100):
            file.write(b"a\n" * 2**19)
    for name in ("a.txt.zst", "a.zip"):
        with pytest.raises(InputError, match="expands past the limit"):
            next(iter(Reader([tmp_path / name])))


@pytest.mark.parametrize("nested", [False, True])
def test_one_stored_string_cannot_fill_the_memory(tmp_path, nested):
    column = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * 1_000_000])
    column = pa.ListArray.from_arrays(range(2001), column) if nested else column
    table = pa.table({"text": ["a"] * 2000, "other": column})
    pq.write_table(table, tmp_path / "a.parquet", store_schema=False, write_statistics=False)
    with pytest.raises(InputError, match="expands past the limit"):
        next(iter(Reader([tmp_path / "a.parquet"])))


def test_one_long_list_cannot_fill_the_memory(tmp_path):
    column = pa.ListArray.from_arrays([0, 10**7], pa.nulls(10**7, pa.int8()))
    pq.write_table(pa.table({"text": ["a"], "other": column}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="expands past the limit"):
        next(iter(Reader([tmp_path / "a.parquet"])))


def test_layers_and_columns_are_limited(read):
    content = b"text\nhi\n"
    for _ in range(limits.MAX_CONTAINERS + 1):
        content = gzip.compress(content)
    with pytest.raises(InputError, match="layers"):
        read("a.csv.gz", content)
    with pytest.raises(InputError, match="2,000 columns"):
        read("a.jsonl", [{"text": "a", f"key{number}": 1} for number in range(2001)])


def test_quotes_that_open_on_every_line_are_refused(read):
    with pytest.raises(InputError, match="too many unclosed quotes"):
        read("a.csv", "id,text\n" + 'a","b\n' * 20_000)


@pytest.mark.parametrize("layout", ["[{}]", '{{"name": "chat", "messages": [{}]}}'])
def test_a_longer_document_takes_no_more_memory(write, layout):
    def peak(count):
        path = write("a.json", layout.format(",".join([json.dumps({"text": "x" * 9999})] * count)))
        tracemalloc.start()
        try:
            deque(Reader([path]), 0)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4000) < 1.2 * peak(1000)
