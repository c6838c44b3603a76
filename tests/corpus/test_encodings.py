import pytest

from emoglot.corpus import Reader
from emoglot.errors import InputError

PLAIN = f"1,{'plain words ' * 100}\n" * 1000  # more than is looked at to tell the encoding


def table(text, before="1,hello there\n"):
    return f'id,text\n{before}2,"{text}"\n'


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Я очень рад этому", "cp1251"),
        ("Jestem wściekły, to żałosne", "cp1250"),
        ("Otobüs yine geç kaldı, sinirden çıldıracağım", "cp1254"),
        ("أنا سعيد جدا اليوم", "cp1256"),
        ("今日はとても嬉しい", "cp932"),
        ("今天我很高兴", "gbk"),
        ("It’s great – really…", "cp1252"),
        ("Schöne Grüße aus Köln, wir müssen früh zurück", "cp1252"),
        ("Schöne Grüße aus Köln, wir müssen früh zurück", "mac-roman"),
        ("Schöne Grüße aus Köln, wir müssen früh zurück", "cp850"),
    ],
)
def test_a_clear_code_page_is_found(read, text, encoding):
    content = table(text, before=f'1,"{text}"\n' * 8).encode(encoding)
    assert read("posts.csv", content)[-1].text == text


@pytest.mark.parametrize(("text", "encoding"), [("Я рад", "cp1251"), ("è così", "cp1252")])
def test_a_few_words_in_a_code_page_are_refused(read, text, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read("posts.csv", table(text).encode(encoding))


@pytest.mark.parametrize(
    "text",
    ["¡Qué asco!", "perché è così", "så glad i dag", "£5 for a tea", "não", "déçu", "für", "año"],
)
def test_a_short_western_file_is_read_rightly_or_refused(read, text):
    content = table(text).encode("cp1252")
    try:
        assert read("posts.csv", content)[-1].text == text
    except InputError as error:
        assert "--encoding" in str(error)
    assert read("posts.csv", content, encoding="cp1252")[-1].text == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table("café").encode() + b"3,caf\xe9\n"),
        ("a.csv", b"id,text\n3,caf\xe9\n" + "4,Qué alegría\n".encode() * 50),
        ("a.csv", (table("café") + PLAIN).encode() + b"3,caf\xe9\n"),
        ("a.csv", table("café", PLAIN).encode("cp1252")),
        ("a.jsonl", '{"text": "é"}\n'.encode() + b'{"text": "caf\xe9"}\n'),
        ("a.json", b'[{"text": "caf\xe9"}]'),
    ],
    ids=["soon", "first", "after 1 MB", "after ASCII", "JSON lines", "JSON"],
)
def test_a_byte_that_does_not_fit_stops_the_reading(read, name, content):
    with pytest.raises(InputError, match=r"caf'.*--encoding"):
        read(name, content)
    posts = read(name, content, encoding="utf-8")
    assert "caf\ufffd" in posts.texts
    assert "could not be decoded" in posts.said


def test_a_file_cut_inside_a_character_keeps_the_posts_before(read):
    posts = read("a.jsonl", '{"text": "é"}\n{"text": "😭'.encode()[:-1])
    assert posts.texts == ["é"]
    assert "truncated" in posts.summary.problems[0]


def test_a_corpus_stored_by_the_first_release_is_not_found_again(write):
    with Reader([write("a.csv", "text,date\nhi,24-03-2021 11.35\n")]) as reader:
        assert reader.digest() != "2b183bfe8def772938fdfee0b70b6ff60f07d33f88a5477948462618498c1725"


@pytest.mark.parametrize("text", ["a\0b", "\0\x01\x1b", "a\0\ufffd"])
def test_utf8_with_a_stray_nul_is_still_utf8(read, text):
    assert read("posts.csv", table(text).encode())[-1].text == text.replace("\0", "")
