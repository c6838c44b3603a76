import json
from contextlib import suppress

import pytest

from emoglot.errors import InputError

ROWS = [{"id": 2**70, "text": "a\u2028b"}, {"id": 2, "text": "null"}]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2).encode("utf-16"),
        "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS).encode("utf-8-sig"),
        "".join(json.dumps(row, indent=1) for row in ROWS),
        "".join(map(json.dumps, ROWS)),
        json.dumps({"message": "OK", "data": ROWS}),
        json.dumps({"title": "My study", "anything": ROWS}),
        json.dumps(COLUMNS),
        json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}),
        json.dumps(dict(enumerate(ROWS))),
        json.dumps({"columns": list(COLUMNS), "data": [list(row.values()) for row in ROWS]}),
    ],
)
def test_json_reads_the_same_in_any_layout(read, name, content):
    posts = read(name, content)
    assert (posts.ids, posts.texts) == ([str(2**70), "2"], COLUMNS["text"])


def test_a_list_of_strings_is_a_list_of_posts(read):
    assert read("a.json", '["one", null, "two"]').texts == ["one", "", "two"]


def test_nested_fields_go_by_dotted_path(read):
    record = {"post": {"id": 5, "body": "hi"}, "user": {"name": "ada", "text": "a bio"}, "x": ["y"]}
    (post,) = read("a.jsonl", [record])
    assert (post.id, post.text, post.author) == ("5", "hi", "ada")
    assert read("a.jsonl", [record], text_column="user.text").texts == ["a bio"]
    assert read("a.jsonl", [record], text_column="x.0").texts == ["y"]


def test_a_post_keeps_its_row_whatever_lists_it_has(read):
    records = [
        {"id": 1, "body": None, "comments": []},
        {"id": 2, "body": "post", "comments": [{"body": "a reply"}]},
        {"id": 3},
    ]
    assert read("a.jsonl", records).texts == ["", "post", ""]


@pytest.mark.parametrize("layout", ["{}\n{}\n", "[{},\n{}]"])
def test_what_postgres_refuses_is_cleaned_and_nothing_else(read, layout):
    first = r'{"text": "a\u0000b \ud83d c \ud83d\ude00 \u001b", "k\u0000": ["\udc00"], "n": NaN}'
    posts = read("a.json", layout.format(first, '{"text": "raw\ttab\0"}'))
    assert posts.texts == ["ab \ufffd c 😀 \x1b", "raw\ttab"]
    assert posts[0].extra == {"k": ["\ufffd"], "n": None}


@pytest.mark.parametrize(
    "layout", ["{}\n{}\n{}\n", "[{},\n{},\n{}]", '{{"posts": [{},\n{},\n{}]}}']
)
@pytest.mark.parametrize("bad", ['{"text": oops}', '{"text": "a" "b"}', "12", '{"text": {"a": 1}}'])
def test_a_broken_record_is_a_failed_row(read, layout, bad):
    posts = read("a.json", layout.format('{"text": "a"}', bad, '{"text": "c"}'))
    assert posts.texts == ["a", "", "c"]
    assert posts[1].error.startswith("a.json, line ")
    assert not posts.summary.problems


def test_half_a_line_is_a_failed_row_that_names_its_line(read):
    posts = read("a.jsonl", '{"text": "é"}\n{"text": "cut\n{"text": "a"}\n')
    assert posts.texts == ["é", "", "a"]
    assert [post.error and post.error[:15] for post in posts] == [None, "a.jsonl, line 2", None]


def test_json_lines_that_begin_in_half_a_line_are_not_plain_text(read):
    assert read("xab", 'lf a line"}\n{"text": "a"}\n{"text": "b"}\n').texts == ["", "a", "b"]


def test_a_file_of_only_broken_lines_is_an_error(read):
    with pytest.raises(InputError, match=r"holds no posts.*not valid JSON"):
        read("a.jsonl", "{'text': 'a'}\n{'text': 'b'}\n")


@pytest.mark.parametrize("start", ["[", '{"posts": ['])
def test_a_truncated_document_keeps_its_whole_records(read, start):
    posts = read("a.json", start + '{"text": "a"}, {"text": "b"}, {"text": "c')
    assert [post.text for post in posts if not post.error] == ["a", "b"]
    assert "truncated" in posts.summary.problems[0]


def test_a_document_cut_anywhere_is_never_taken_for_whole(read):
    whole = json.dumps({"name": "chat", "n": 12, "chats": {"list": [{"messages": ROWS}]}})
    for end in range(1, len(whole)):
        with suppress(InputError):
            assert read("a.json", whole[:end]).summary.problems


def test_a_document_past_the_record_limit_loses_no_list(read):
    many = [{"text": f"{number} " + "x" * 4000} for number in range(2500)]
    posts = read("a.json", json.dumps({"2023": [{"text": "early"}], "2024": many}))
    assert posts.texts == ["early"] + [row["text"] for row in many]


def test_extra_columns_get_the_narrowest_type(read):
    first = {"text": "a", "i": 1, "n": 1, "l": 1, "s": 2**60, "b": True, "j": [], "z": None}
    second = {"text": "b", "i": None, "n": 0.5, "l": 2**60, "s": 0.5, "huge": 2**70}
    summary = read("a.jsonl", [first, second]).summary
    types = ["integer", "number", "long", "string", "boolean", "json", "null", "string"]
    assert [column.type for column in summary.extras] == types
    merged = summary.merge(read("b.jsonl", [{"text": "c", "new": 1, "i": "x"}]).summary)
    assert [column.type for column in merged.extras] == ["string", *types[1:], "integer"]
    assert [file.name for file in merged.inputs] == ["a.jsonl", "b.jsonl"]
