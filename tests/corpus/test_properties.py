import csv
import gzip
import io
import json
import random
import zipfile
from contextlib import suppress

import msgspec
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from emoglot.corpus import Summary, clean_text
from emoglot.corpus.formats import json_cursor
from emoglot.errors import InputError
from emoglot.posts import Post

quick = settings(
    max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
AWKWARD = st.sampled_from([*",;\t\"'\r\n\\[]{} \0\ufeff\u2028", "text", "NA", "😀", "é"])
TEXTS = st.lists(st.lists(AWKWARD | st.text(max_size=5), max_size=6).map("".join), min_size=1)


@quick
@given(TEXTS, st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_what_the_csv_module_writes_is_read_back(read, texts, delimiter, encoding):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    posts = read("a.csv", file.getvalue().encode(encoding))
    assert posts.texts == list(map(clean_text, texts))
    assert not any(post.error for post in posts)


@quick
@given(TEXTS, st.booleans(), st.sampled_from([None, 1]), st.integers(1, 40))
def test_json_is_read_back_wherever_its_chunks_end(read, monkeypatch, texts, ascii, indent, chunk):
    monkeypatch.setattr(json_cursor, "_CHUNK_CHARS", chunk)
    rows = [{"text": text, "number": 1.5e-7, "flag": False} for text in texts]
    lines = "".join(json.dumps(row, ensure_ascii=ascii) + "\n" for row in rows)
    for content in (lines, json.dumps(rows, ensure_ascii=ascii, indent=indent)):
        assert read("a.json", content).texts == list(map(clean_text, texts))


@quick
@given(st.text(st.characters() | st.sampled_from("\0\ud800\udc00")))
def test_cleaning_changes_only_nuls_and_surrogates(text):
    def others(string):
        return [c for c in string if "\0" < c < "\ud800"]

    assert b"\0" not in clean_text(text).encode()
    assert others(clean_text(text)) == others(text)


def sound_files():
    rows = [{"id": n, "text": f'é "post", {n}', "date": "2024-03-14", "u": "x"} for n in range(5)]
    table, parquet, sheet, packed = io.StringIO(), io.BytesIO(), io.BytesIO(), io.BytesIO()
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    csv.writer(table).writerows(cells)
    pq.write_table(pa.Table.from_pylist([row | {"tags": ["a"]} for row in rows]), parquet)
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    book.save(sheet)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("a.csv", "b.csv"):
            archive.writestr(zipfile.ZipInfo(name), table.getvalue(), zipfile.ZIP_DEFLATED)
    return {
        "a.csv": table.getvalue().encode(),
        "a.jsonl": "\n".join(map(json.dumps, rows)).encode(),
        "a.json": json.dumps({"chats": {"list": [{"messages": rows}]}}, indent=1).encode(),
        "a.csv.gz": gzip.compress(table.getvalue().encode(), mtime=0),
        "a.zip": packed.getvalue(),
        "a.parquet": parquet.getvalue(),
        "a.xlsx": sheet.getvalue(),
    }


FILES = sound_files()


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_clean_posts_or_a_message(read, name, rounds=120):
    chance = random.Random(name)
    for _ in range(rounds):
        data = bytearray(FILES[name])
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            junk = chance.choice([chance.randbytes(1), bytes([chance.choice(b'"\\,{}[]\n\0')])])
            data[at : at + chance.choice([0, 1, 1, 1, 1, 20])] = junk
        with suppress(InputError):
            posts = read(name, bytes(data))
            stored = msgspec.json.encode((list(posts), posts.summary))
            assert b"\\u0000" not in stored.replace(b"\\\\", b"")
            assert len(msgspec.json.decode(stored, type=tuple[list[Post], Summary])[0]) > 0
