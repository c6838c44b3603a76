import json
import re
import zipfile

import click
import pyarrow.parquet as pq
import pyreadstat
import pytest
from click.testing import CliRunner

from emoglot.corpus import Summary
from emoglot.exports import FORMATS, Layout, Rows, write_export
from emoglot.exports.provenance import read_provenance
from emoglot.posts import Labelled, Post
from emoglot_cli.commands.file_options import export_options

KEY = b"a key of sixteen bytes or more"


def hide(text, author=None, key=KEY, id="1"):
    rows = Rows(Layout(("joy",), False, False, Summary()), pseudonym_key=key)
    return rows.records([Labelled(Post(id, text, author=author), "empty")])[0]


@pytest.mark.parametrize(
    "written",
    [
        "@Quokka_9",
        ".@quokka:",
        "hi@quokka",
        "＠quokka",
        "@quokka@wombat.example",
        "@quokka.bsky.social",
        "quokka.bsky.social",
        "@quokka-wombat",
        "/u/quokka",
        "u/quokka",
        "u/-quokka-",
        "u/quo\\_kka\\_wombat",
        "quokka@wombat.org",
        "https://x.com/quokka/status/1",
        "t.me/quokka",
        "quokka.dev",
        "quokka.co.uk",
        "谢谢@quokka你好",
        "@квокка",
        "@квокка_wombat",
        "@quokkaквокка_wombat",
        "@क्वोका",
    ],
)
def test_a_mention_is_hidden_and_the_words_around_it_stay(written):
    text = hide(f"Thanks {written} for the tea")["text"]
    assert not re.search("quo|kka|wombat|квокка|का", text, re.IGNORECASE)
    assert text.startswith("Thanks ")
    assert text.endswith(" for the tea")


def test_ordinary_text_is_left_alone():
    text = "Meet @ 5, you/me and/or them.It cost 3.50... +1 000, 3.141592653589793238 你好"
    assert hide(text)["text"] == text


@pytest.mark.parametrize("id", ["1440716895355764743", "20", "p17", "1001/52", "k2x9qz1"])
def test_an_id_is_hidden_and_still_joins_two_exports(id):
    assert re.fullmatch("id_[0-9a-f]{16}", hide("", id=id)["id"])
    assert hide("", id=id)["id"] == hide("other", id=id)["id"] != hide("", id=f"{id}0")["id"]


@pytest.mark.parametrize(
    "written",
    [
        "1440716895355764743",
        "<@!1440716895355764743>",
        "t1_k1440z1",
        "[id1440716|Quokka]",
        "+44 7700 901440",
    ],
)
def test_an_id_in_a_text_is_hidden(written):
    assert re.fullmatch(r"see \W*id_[0-9a-f]{16}\W* now", hide(f"see {written} now")["text"])


def hidden_rows(export, posts, summary=None):
    path = export("a.jsonl", posts, summary, pseudonym_key=KEY)
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("author", "written"),
    [
        ("quokka", "Quokka"),
        ("alice", "alice"),
        ("John", "John"),
        ("_night_nell_", "_night_nell_"),
        ("Ana García", "ana garcía"),
        ("Квокка", "квокка"),
        ("王小明", "王小明"),
        ("क्वोका", "क्वोका"),
    ],
)
def test_another_posts_author_is_hidden_however_far_away(export, author, written):
    posts = [Post("1", f"Thanks, {written}!"), *[Post("2", "hi", author="ana")] * 600]
    first, *_, last = hidden_rows(export, [*posts, Post("3", "hi", author=author)])
    assert first["text"] == f"Thanks, {last['author']}!"


@pytest.mark.parametrize("written", ["@Ana García", "@\u2068Ana García\u2069"])
def test_a_mention_with_a_space_in_it_is_hidden_whole(export, written):
    first, last = hidden_rows(export, [Post("1", written), Post("2", "hi", author="Ana García")])
    assert first["text"].rstrip("\u2069") == f"@{last['author']}"


def test_a_handle_is_hidden_where_another_post_drops_its_sign(export):
    posts = [Post("1", "ask wombat_77"), Post("2", "@wombat_77 @quokka, oh quokka")]
    assert not re.search("wombat|quokka", str(hidden_rows(export, posts)))


def test_everyday_words_and_parts_of_words_stay_although_someone_is_called_so(export):
    text = "The banana makes me happy at home in London, I love it. 2024"
    others = [Post("2", "@home", author=name) for name in ("the", "love", "Happy", "ana", "2024")]
    others.append(Post("3", "hi", extra={"user_location": "London"}))
    assert hidden_rows(export, [Post("1", text), *others])[0]["text"] == text


def test_no_other_posts_id_stays_and_what_was_left_out_is_named(corpus, tmp_path):
    record = {
        "text": "hi",
        "reply": 40716,
        "user.bio": "x",
        "quotes": 1440716895355764743,
        "retweet": True,
    }
    record |= {"comments": "by wombat", "likes": "1.2K", "votes": 1440716895355764}
    posts, summary = corpus("in.jsonl", json.dumps(record) + "\n")
    layout, path = Layout(("joy",), False, False, summary), tmp_path / "a.jsonl"
    tally = write_export([Labelled(posts[0], "empty")], str(path), layout, {}, pseudonym_key=KEY)
    assert list(json.loads(path.read_text()).items())[-6:-2] == [
        ("retweet", True),
        ("comments", None),
        ("likes", "1.2K"),
        ("votes", None),
    ]
    assert [note.partition("left out: ")[2] for note in tally.notes] == [
        "reply, user.bio, quotes.",
        "comments, votes.",
    ]
    assert read_provenance(path)["dropped_columns"] == ["reply", "user.bio", "quotes"]


def test_one_person_has_one_pseudonym_under_one_key():
    row = hide("@ADA, u/ada and Ada", "ada")
    name = row["author"]
    assert row["text"] == f"@{name}, u/{name} and {name}"
    assert hide("", "@Ada")["author"] == name != hide("", "ada", KEY + b"!")["author"]


@pytest.mark.parametrize("format", FORMATS)
def test_no_handle_leaves_in_any_column_or_in_the_provenance(corpus, export, format):
    record = {
        "id": "https://wombat.example/users/quokka/1",
        "text": "hi @wombat, it is quokka",
        "user": {"screen_name": "quokka"},
        "reply_to": "wombat",
        "user_id": 987654321,
        "quokka_said": True,
        "quote": "wombat said so",
        "topic": "about @wombat",
        "likes": 12345,
    }
    posts, summary = corpus("quokka_posts.jsonl", json.dumps(record) + "\n{broken\n")
    rows = [
        Labelled(posts[0], "failed", "could not read @wombat", translation="hallo @wombat"),
        Labelled(posts[1], "failed", posts[1].error),
    ]
    given = {"corpus": "wombat", "job": {"from": ["/data/quokka_posts.jsonl"]}, "model": "a/b@1"}
    path = export(f"a.{format}", rows, summary, given, pseudonym_key=KEY)
    if format == "parquet":
        table = pq.read_table(path)
        written = str((table.to_pylist(), table.schema.metadata))
    elif format == "xlsx":
        with zipfile.ZipFile(path) as book:
            written = str([book.read(name) for name in book.namelist()])
    else:
        written = "".join(file.read_text(errors="ignore") for file in path.parent.glob("a.*"))
    if format in ("dta", "sav"):
        written += str(getattr(pyreadstat, f"read_{format}")(path)[0].to_dict())
    assert not re.search("quokka|wombat|987654321", written)
    assert all(kept in written for kept in ("12345", "about @user_", "line 2", "a/b@1"))


def test_a_translation_is_pseudonymised_too():
    rows = Rows(Layout(("joy",), False, True, Summary()), pseudonym_key=KEY)
    row = rows.records([Labelled(Post("1", "hi @bo"), "ok", translation="hi @bo")])[0]
    assert row["translation"] == row["text"] != "hi @bo"


def test_the_default_key_is_private_and_lasts(tmp_path, monkeypatch):
    @click.command()
    @export_options
    def command(output, format, pseudonym_key):
        click.echo(pseudonym_key)

    monkeypatch.setenv("EMOGLOT_HOME", str(tmp_path / "home"))
    first, second = (CliRunner().invoke(command, "-o - --pseudonymise").stdout for _ in range(2))
    (file,) = (tmp_path / "home").iterdir()
    assert first == second == file.read_text() + "\n"
    assert (len(first), file.stat().st_mode & 0o777) == (65, 0o600)
