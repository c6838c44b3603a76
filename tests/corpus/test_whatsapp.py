import io
import zipfile

import pytest

from emoglot.errors import InputError

MARK = "\u200e"
ANDROID = """24/03/2021, 09:00 - Ana Example added you
24/03/2021, 09:01 - Joy Happy: the bus leaves at ten
24/03/2021, 09:02 - Ivo Sample: bad news
our dog died last night
24/03/2021, 09:03 - Ana Example: <Media omitted>
"""


def test_a_chat_gives_its_messages_with_their_authors_and_dates(read):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("_chat.txt", ANDROID)
        archive.writestr("IMG-20210324-WA0001.jpg", b"\xff\xd8")
    for posts in (read("a.txt", ANDROID), read("a.zip", packed.getvalue())):
        assert posts.texts == ["the bus leaves at ten", "bad news\nour dog died last night"]
        assert [post.author for post in posts] == ["Joy Happy", "Ivo Sample"]
        assert posts.dates == ["2021-03-24T09:01:00", "2021-03-24T09:02:00"]
        assert "line 5: passed over a notice" in posts.said


@pytest.mark.parametrize(
    "start",
    [
        "3/24/21, 9:01\u202fPM - Ana: ",
        "24.03.21, 21:01 - Ana: ",
        "24.03.21,\xa021:01\xa0-\xa0Ana:\xa0",
        "24.03.21, 9:01 abends - Ana: ",
        "24/03/2021 à 21:01 - Ana\xa0: ",
        "24/3/21, 9:01 p.\xa0m. - Ana: ",
        "24/03/2021 9:01 da noite - Ana: ",
        "24/03/21 21.01 - Ana: ",
        "24-03-2021 21:01 - Ana: ",
        "24.3.2021 klo 21.01 - Ana: ",
        "2021-03-24 21 h 01 - Ana: ",
        "2021/3/24 晚上9:01 - Ana: ",
        "2021. 3. 24. 오후 9:01 - Ana: ",
        "21:01, 24/03/2021 - Ana: ",
        "٢٤\u200f/٣\u200f/٢٠٢١، ٩:٠١ م - Ana: ",
        "[24/03/2021, 21:01:00] Ana: ",
        "[3/24/21, 9:01:00\u202fPM] ~\u202fAna: ",
        "[24.03.2021 ÖS 9:01:00] \u202aAna\u202c: ",
        "[21:01, 24/03/2021] Ana: ",
        "24.03.21, 21:01:00: Ana: ",
    ],
)
def test_each_phone_and_locale_starts_a_message_its_own_way(read, start):
    posts = read("a.txt", f"{start}note: so sad\n" * 2)
    assert [(post.author, post.text) for post in posts] == [("Ana", "note: so sad")] * 2
    assert posts.dates == ["2021-03-24T21:01:00"] * 2


@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("{a}Ana: <Multimedia omitido>", []),
        ("{a}Ana: <Без медиафайлов>\nso sad", ["so sad"]),
        (f"{{a}}Ana: {MARK}IMG-20210324-WA0001.jpg (Datei angehängt)\nso sad", ["so sad"]),
        ("{a}Ana: plan.pdf (file attached)\nplan.pdf", []),
        ("{a}Ana: <Media omitted> \n  ", []),
        ("{a}Ana: Missed voice call", []),
        ("{a}Ana: Ubicación: https://maps.google.com/?q=1.5,-2.5", []),
        ('{a}Ana changed the subject to "Trip: day one"', []),
        ("{a}Ana: Se eliminó este mensaje.", [""]),
        ("{a}Ana: so sad <This message was edited>", ["so sad"]),
        ("{a}Ana: <rolls eyes>", ["<rolls eyes>"]),
        ("{a}Ana: try example.org (so good)", ["try example.org (so good)"]),
        (f"{{i}}Walkers: {MARK}Ana hat Ivo hinzugefügt.", []),
        (f"{MARK}{{i}}Ana: {MARK}Bild weggelassen", []),
        (f"{MARK}{{i}}Ana: so sad {MARK}<attached: 00000012-PHOTO.jpg>", ["so sad"]),
        (f"{MARK}{{i}}Ana: plan.pdf • {MARK}3 pages {MARK}document omitted", []),
        (f"{{i}}Ana: {MARK}This message was deleted.", [""]),
        (f"{{i}}Ana: so sad {MARK}<Ce message a été modifié>", ["so sad"]),
    ],
)
def test_whatsapps_own_words_are_not_scored(read, line, texts):
    starts = {"a": "24/03/2021, 09:00 - ", "i": "[24/03/2021, 09:00:00] "}
    first = starts["a" if "{a}" in line else "i"] + "Ivo: hi\n"
    assert read("a.txt", first + line.format(**starts)).texts == ["hi", *texts]


def test_a_chats_day_and_zone_are_the_users_to_give(read):
    chat = "01/02/2021, 09:00 - Ana: hi\n"
    with pytest.raises(InputError, match="--date-order"):
        read("a.txt", chat)
    posts = read("a.txt", chat, date_order="dmy", timezone="Europe/Madrid")
    assert posts.dates == ["2021-02-01T08:00:00"]


def test_a_chat_that_begins_inside_a_message_has_a_failed_row(read):
    posts = read("a.txt", "last night\n" + ANDROID)
    assert (len(posts), posts[0].error) == (3, "a.txt, line 1: the text belongs to no message")


def test_a_diary_is_not_a_chat(read):
    lines = ["24/03/2021, 09:00 - missed the bus", "24/03/2021, 18:00 - home at last"]
    assert read("a.txt", "\n".join(lines)).texts == lines
