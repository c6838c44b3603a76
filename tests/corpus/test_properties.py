import csv
import gzip
import io
import json
import random
import zipfile
from contextlib import suppress
from datetime import datetime

import msgspec
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, example, given, settings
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
@example([",;;text"], ",", "utf-8")
@example([",;;text", ""], ",", "utf-8")
@example(["a|id|text|date"], ";", "utf-8")
@example(["a\n\ufeffb", "\r\ufeff"], ",", "utf-8-sig")
def test_what_the_csv_module_writes_is_read_back(read, texts, delimiter, encoding):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    posts = read("a.csv", file.getvalue().encode(encoding), text_column="text")
    assert posts.texts == list(map(clean_text, texts))
    assert not any(post.error for post in posts)


@quick
@given(TEXTS, st.booleans(), st.sampled_from([None, 1]), st.integers(1, 40))
def test_json_is_read_back_wherever_its_chunks_end(read, monkeypatch, texts, ascii, indent, chunk):
    monkeypatch.setattr(json_cursor, "_CHUNK_CHARS", chunk)
    rows = [{"text": text, "number": 1.5e-7, "flag": False} for text in texts]
    lines = "".join(json.dumps(row, ensure_ascii=ascii) + "\n" for row in rows)
    for content in (lines, json.dumps(rows, ensure_ascii=ascii, indent=indent)):
        assert read("a.json", content, text_column="text").texts == list(map(clean_text, texts))


@quick
@given(st.text(st.characters() | st.sampled_from("\0\ud800\udc00")))
def test_cleaning_changes_only_nuls_and_surrogates(text):
    def others(string):
        return [c for c in string if "\0" < c < "\ud800"]

    assert b"\0" not in clean_text(text).encode()
    assert others(clean_text(text)) == others(text)


WORDS = st.lists(
    st.sampled_from(["so", "sad:", "😭", "день", "-", "12:30", "\n", "[ok]"]), max_size=6
)
MESSAGES = st.lists(
    st.tuples(
        st.datetimes(datetime(2012, 1, 1), datetime(2024, 1, 1)),
        st.sampled_from(["Ana Example", "+44 7700 900123", "小明", "Jo - work"]),
        WORDS.map(lambda words: " ".join(["well", *words, "then"])),
    ),
    min_size=1,
    max_size=5,
)


@quick
@given(
    MESSAGES,
    st.sampled_from(["%d/%m/%Y, ", "%d.%m.%y, ", "%d-%m-%Y ", "%Y/%m/%d "]),
    st.sampled_from(["%H:%M", "%H.%M", "%I:%M\u202f%p", "%H:%M:00", "%I.%M.00 %p"]),
    st.sampled_from(["{} - ", "[{}] "]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_whatsapp_chat_is_read_back(read, messages, day, clock, start, newline):
    lines = [
        f"{start.format(at.strftime(day + clock))}{who}: {text}\n" for at, who, text in messages
    ]
    posts = read("a.txt", "".join(lines).replace("\n", newline), date_order="dmy")
    assert [(post.author, post.text) for post in posts] == [message[1:] for message in messages]
    assert posts.dates == [f"{at:%Y-%m-%dT%H:%M}:00" for at, _, _ in messages]


@quick
@given(st.text(st.characters(codec="utf-8", min_codepoint=32, exclude_characters="<"), max_size=20))
def test_a_text_comes_back_from_each_collectors_escapes(read, rest):
    text = f"so 😭 {rest}"
    by_r = "".join(
        c if c.isascii() else f"<U+{ord(c):0{4 if c < '\U00010000' else 8}X}>" for c in text
    )
    by_byte = "".join(chr(byte) if byte < 128 else f"<{byte:x}>" for byte in text.encode())
    by_meta = {"sender_name": "A", "timestamp_ms": 0, "content": text.encode().decode("latin-1")}
    rows = [{"text": written} for written in (by_r, by_byte, repr(text.encode()))]
    assert read("a.jsonl", rows).texts + read("b.jsonl", [by_meta]).texts == [text] * 4


@quick
@given(st.lists(st.tuples(st.integers(2, 10**18), WORDS), min_size=1), st.sampled_from(",;\t"))
def test_a_table_with_no_header_loses_no_row(read, rows, delimiter):
    cells = [(str(id), " ".join(["well,", *words])) for id, words in rows]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(cells)
    posts = read("a.csv", file.getvalue(), text_column="2", id_column="1")
    assert [(post.id, post.text) for post in posts] == cells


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
        "a.txt": "[14.03.24, 15:30:00] Ana: é, so\n  sad\n".encode() * 5,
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
