"""The text that is scored is all that the author wrote, and nothing else."""

import json

import pytest

from emoglot.errors import InputError


def test_a_title_goes_with_its_body(read):
    content = (
        "title,body,sentiment\nTerrified of tomorrow,,negative\n"
        "My dog died,Any advice on vets?,negative\nComment,Glad it went well,positive\n"
    )
    posts = read("a.csv", content)
    assert posts.texts == [
        "Terrified of tomorrow",
        "My dog died\n\nAny advice on vets?",
        "Glad it went well",
    ]
    assert "text: title + body" in posts.said
    assert read("a.csv", content, text_column="body").texts[:2] == ["", "Any advice on vets?"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("headline,text\nGone,So sad\n", ["Gone\n\nSo sad"]),
        ("title,description\nGone,So sad\n", ["Gone\n\nSo sad"]),
        ("title,body,subreddit\nGone,So sad,x\nAlone,[removed],x\n", ["Gone\n\nSo sad", "Alone"]),
        ("title,selftext\nGone,NA\n", ["Gone"]),
        ("id,subject,body,unix_timestamp\n1,Gone,So sad,\n", ["Gone\n\nSo sad"]),
        ("title,text\nSo sad ab…,So sad about it\n", ["So sad about it"]),
        ("review_title,review_text\nGone,So sad\n", ["Gone\n\nSo sad"]),
        ("post_title,text\nA thread,So sad\n", ["So sad"]),
        ("comment_id,title,body\n1,A thread,So sad\n", ["So sad"]),
        ("title,comment\nA video,So sad\n", ["So sad"]),
        ("title,text\nA video,So sad\nA video,So glad\n", ["So sad", "So glad"]),
        ("text,full_text\nShort,\nCut…,Cut no more\n", ["Short", "Cut no more"]),
        ("text,extended_tweet.full_text\nShort,\nCut…,Whole\n", ["Short", "Whole"]),
        ("text,retweet_text\nOwn,NA\nRT @bo: Cut…,Whole\n", ["Own", "Whole"]),
        ("caption,description\nnews.example.org,So sad\n", ["So sad"]),
        ("title,comments\nGone,1.2K\nAlone,3 comments\n", ["Gone", "Alone"]),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_the_whole_text_is_taken_from_its_columns(read, content, texts):
    assert read("a.csv", content).texts == texts


def test_a_body_is_not_lost_when_the_first_posts_have_none(read):
    rows = "".join(f"Link {number},\n" for number in range(600))
    assert read("a.csv", f"title,body\n{rows}Gone,So sad\n")[-1].text == "Gone\n\nSo sad"
    records = [{"title": "Gone", "body": "So sad"}, {"title": "Alone"}]
    assert read("a.jsonl", records).texts == ["Gone\n\nSo sad", "Alone"]


def test_a_nested_retweet_is_whole(read):
    record = {"rawContent": "RT @bo: Cut…", "retweetedTweet": {"rawContent": "Whole"}}
    assert read("a.jsonl", [record]).texts == ["Whole"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "day,comments,likes\nMonday,12,40\nTuesday,7,31\n"),
        ("a.csv", "id,tweet\n1,https://example.org/1\n"),
        ("a.jsonl", [{"day": "Monday", "tweets": 12}]),
        ("ids.txt", "1440716895355764743\n1440716895355764744\n"),
    ],
)
def test_a_file_with_no_words_is_refused(read, name, content):
    with pytest.raises(InputError, match=r"no words.*--text-column"):
        read(name, content)


@pytest.mark.parametrize(
    ("line", "number"),
    [("10001:\t{}\t:: sadness", "2"), ("{};joy", "1"), ("{},0", "1"), ("joy|{}", "2")],
)
def test_a_label_is_not_scored_with_its_text(read, line, number):
    texts = ["the bus leaves at ten", "the shop opens on monday", "meeting moved to room four"]
    content = "".join(line.format(text) + "\n" for text in texts)
    with pytest.raises(InputError, match=r"no header.*--text-column"):
        read("a.txt", content)
    assert read("a.txt", content, text_column=number).texts == texts
    assert read("a.txt", content, text_column="0").texts == content.splitlines()


def test_fasttexts_labels_become_a_column(read):
    (post,) = read("a.txt", "__label__joy __label__fear the bus came\n")
    assert (post.text, post.extra) == ("the bus came", {"label": "joy|fear"})


@pytest.mark.parametrize(
    "written",
    [
        "<U+0001F62D>",
        "<U+D83D><U+DE2D>",
        "<f0><9f><98><ad>",
        "<f0><U+009F><U+0098><U+00AD>",
        "<ed><a0><bd><ed><b8><ad>",
        "<ed><U+00A0><U+00BD><ed><U+00B8><U+00AD>",
    ],
)
def test_rs_escapes_are_the_character(read, written):
    assert read("a.csv", f'"","text"\n"1","bus at nine {written}"\n').texts == ["bus at nine 😭"]
    assert read("a.txt", f"bus at nine {written}\n").texts == ["bus at nine 😭"]


def test_what_only_looks_like_an_escape_stays(read):
    texts = ["<3 <b> <U+12> <ed> <ff><aa> <U+00110000>", "b'cause it's late", "cafÃ©"]
    assert read("a.json", json.dumps(texts)).texts == texts


def test_an_export_gives_back_its_text_unchanged(read):
    content = "id,text,status,note,language,created_at,source,title\n1,<U+00E9>,ok,,,,a.csv,Gone\n"
    assert read("a.csv", content).texts == ["<U+00E9>"]


def test_a_folders_query_and_accounts_are_not_posts(write, read_paths, tmp_path):
    write("study/posts.csv", "text\nSo sad\n")
    write("study/query.txt", "footbridge OR canal\n")
    write("study/users.json", '[{"id": 1, "description": "Walks a lot"}]')
    write("study/people.csv", "id,description,followers_count\n1,Cycles,5\n")
    posts = read_paths(tmp_path / "study")
    assert (posts.texts, posts.summary.problems) == (["So sad"], [])
    assert all(name in posts.said for name in ("query.txt", "users.json", "people.csv"))
    assert read_paths(tmp_path / "study/people.csv").texts == ["Cycles"]
