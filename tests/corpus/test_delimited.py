import pytest

from emoglot.errors import InputError

TEXTS = ["Qué alegría, por fin llegó mañana", 'She said "no"\nand left', "NA", "null"]
CLEAN = (
    'id,text\n1,"Qué alegría, por fin llegó mañana"\n2,"She said ""no""\nand left"\n3,NA\n4,null\n'
)


def delimited(mark):
    return CLEAN.replace(",", mark).replace(f"alegría{mark}", "alegría,")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        delimited(";"),
        delimited("\t"),
        delimited("|"),
        delimited(", "),
        "sep=;\n" + delimited(";"),
        CLEAN.encode("utf-8-sig"),
        delimited("\t").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("id,text", "ID, Text "),
        "Comments\nExported:,2024-01-05\n\n" + CLEAN,
        CLEAN.replace("3,NA\n", ",\n\n3,NA\n") + "\n\n",
        CLEAN.replace("3,NA\n", "id,text\n3,NA,,\n"),
        CLEAN.replace("NA", "N\0A").rstrip(),
        CLEAN + "Total,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    posts = read("posts.csv", content)
    assert (posts.ids, posts.texts) == (["1", "2", "3", "4"], TEXTS)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("Title,Snippet,Full Text\nA,B,Whole\n", "Whole"),
        ("title,comments\nOnly a title,12\n", "Only a title"),
        ("tweet,text\n1234,Words\n", "Words"),
        ("kind,role,text\ncomment,user,Words\n", "Words"),
        (",text\n0,comment\n", "comment"),
        ("Comments\n\nsent,text\nx,Words\n", "Words"),
        ("text\nPlease, comment\n", "Please, comment"),
        ("text\nOne, with a comma\n", "One, with a comma"),
        ('"id"\t"text"\n"1"\t7\t"From R"\n', "From R"),
        ('id,text\n1,"She said \\"no\\", twice"\n', 'She said "no", twice'),
        ('id\ttext\n1\t"Never" again\n', '"Never" again'),
        ("id,text\n1," + "x" * 300_000 + "\n", "x" * 300_000),
    ],
    ids=lambda value: value[:20],
)
def test_the_text_is_found(read, content, text):
    assert read("posts.csv", content).texts == [text]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "id,msg,sent\n1,hi,x\n",
            "no text column. Its columns are: id, msg, sent. .*--text-column",
        ),
        ("id,kind,msg\n1,comment,hi\n", "no text column"),
        ("tweet,comment\nhi,there\n", "tweet or comment.*--text-column"),
        ("What a day it was\t4\nOne, two, three, four\t2\n", "seems to have no header"),
        ("id,text\n", "no rows"),
        ("", "is empty"),
        ("<!DOCTYPE html><html>Sign in</html>", "web page"),
    ],
)
def test_a_file_without_clear_posts_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read("posts.csv", content)


def test_named_columns_win_and_the_others_come_along(read):
    posts = read("a.csv", "key,msg,text,text,\nk,hi,b,c,d\n", text_column="MSG", id_column="key")
    assert (posts.ids, posts.texts) == (["k"], ["hi"])
    assert posts[0].extra == {"text": "b", "text (2)": "c", "column 5": "d"}
    assert [column.name for column in posts.summary.extras] == list(posts[0].extra)
    assert "text: msg, id: key" in posts.said
    with pytest.raises(InputError, match="no column 'key' for --id-column"):
        read("a.csv", "text\nhi\n", id_column="key")


def test_ids_keep_every_digit_and_every_row(read):
    long = "1440716895355764743"
    posts = read("a.csv", f"id,text\n{long},a\n{long},b\n,c\n007,d\n1.2316E+18,e\n")
    assert posts.ids == [long, long, "3", "007", "1.2316E+18"]
    assert "line 6: the id was rounded" in posts.said


@pytest.mark.parametrize("last", ["4,d", '4,"d"'])
def test_an_unclosed_quote_costs_only_its_own_line(read, last):
    posts = read("a.csv", f'id,text\n1,a\n2,"open\n3,c\n{last}\n')
    assert posts.texts == ["a", "", "c", "d"]
    assert posts[1].error.startswith("a.csv, line 3: a quote is not closed")


def test_two_stray_quotes_that_pair_up_are_pointed_out(read):
    assert "line 2: a quoted cell holds lines" in read("a.csv", 'id,text\n1,"a\n2,b\n3,c"\n').said


def test_a_row_with_too_many_cells_fails_and_is_not_cut(read):
    posts = read("a.csv", 'id,text\n1,"a\nb"\n2,one, two\n3,c\n')
    assert posts.texts == ["a\nb", "", "c"]
    assert posts[1].error.startswith("a.csv, line 4")


def test_plain_text_has_a_post_a_line(read):
    lines = ["[music] hi, there", 'one "quote', "a\u2028b\x0cc", "NA", "comment,please"]
    assert read("a.txt", "\r\n\r\n".join(lines)).texts == lines


def test_a_table_may_be_named_txt(read):
    assert read("a.txt", "ID\tTweet\n7\thi\n").ids == ["7"]
    assert read("stdin", "text\none, two\nthree, four\n").texts == ["one, two", "three, four"]
    with pytest.raises(InputError, match="columns are: n, msg"):
        read("stdin", "n,msg\n1,hi\n2,ho\n")
