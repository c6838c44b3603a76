import pytest

from emoglot.errors import InputError


def table(*dates):
    return "text,date\n" + "".join(f'hi,"{date}"\n' for date in dates)


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14T15:30:00Z",
        "2024-03-14 15:30",
        "2024-03-14T15:30:00.000000001Z",
        "2024-03-14T21:00:00+05:30",
        "2024-03-14 11:30:00 EDT",
        "2024/03/14 15:30:00",
        "Thu Mar 14 15:30:00 +0000 2024",
        "Thu, 14 Mar 2024 15:30:00 GMT",
        "Thu Mar 14 2024 17:30:00 GMT+0200 (EET)",
        "March 14, 2024 3:30 PM",
        "3/14/24 3:30 PM",
        "14/03/2024 15:30",
        "14.03.2024, 15:30",
        "1710430200",
        "1710430200.0",
        "1710430200000",
        "45365.6458333",
        "2024-03-14 15.30",
        "2024-03-14T15.30.00Z",
        "14-03-2024 15.30",
        "14.03.2024 klo 15.30",
        "14.03.2024 um 15:30 Uhr",
        "14/03/2024 à 15h30",
        "14/03/2024 3.30 p. m.",
        "15:30, 14/03/2024",
        "Thu, 14/03/2024 15:30",
        "14 March 2024 15.30",
        "14th March 2024 at 3.30pm",
        "3:30 PM · Mar 14, 2024",
        "Mar 14, 2024 · 3:30 PM UTC",
        "14-Mar-24 15:30",
        "Thu Mar 14 08:30:00 PDT 2024",
        "2024年3月14日 下午3:30",
        "2024. 3. 14. 오후 3:30",
        "١٤\u200f/٣\u200f/٢٠٢٤، ٣:٣٠ م",
        "2024-03-14 10:30 (EST)",
        "2024-03-14 22:30 UTC+7",
        "2024-03-14 21:00 GMT+5:30",
        "2024-03-14 21:00:00+05.30",
        "2024-03-14 08:30:00 -0700 PDT",
        "2024-03-14 16:30 Europe/Madrid",
        "2024-03-14T16:30+01:00[Europe/Madrid]",
        "20240314T153000Z",
        "202403141530",
        "20240314153000",
    ],
)
def test_a_time_is_read_as_utc(read, written):
    posts = read("a.csv", table(written))
    assert posts.dates == ["2024-03-14T15:30:00"]
    assert posts[0].created_at.utcoffset().total_seconds() == 0


def test_one_clear_date_anywhere_settles_the_column(read):
    unclear = ["01/02/2024"] * 600
    assert read("a.csv", table(*unclear, "13/02/2024")).dates[0] == "2024-02-01T00:00:00"
    assert read("a.csv", table(*unclear, "02/13/2024")).dates[0] == "2024-01-02T00:00:00"


def test_day_and_month_are_never_guessed(read):
    with pytest.raises(InputError, match=r"01/02/2024.*--date-order"):
        read("a.csv", table("03/03/2024", "01/02/2024"))
    with pytest.raises(InputError, match="day first in some"):
        read("a.csv", table("13/02/2024", "02/13/2024"))
    posts = read("a.csv", table("01/02/2024", "13/02/2024 3:30 PM"), date_order="mdy")
    assert posts.dates == ["2024-01-02T00:00:00", None]


@pytest.mark.parametrize(
    "written",
    [
        *("2 days ago", "March 2024", "2024-13-01", "2024-03-14 9:00 IST", "2024-03-14 9:00 (IST)"),
        *("2024-03-14 11.5", "2024-03-14 11-05", "2024-03-14+02:00", "2024-03-14 15:30 AM"),
        *("14 March 2024 1530", "2024-03-14 9:00 Cuba Standard Time", "2024-03-14 evening"),
        *("2270-01-01T00:00:00Z", "1970-01-01 00:00:00", "0001-01-01", "9999999999"),
    ],
)
def test_an_unreadable_date_is_kept_as_written(read, written):
    posts = read("a.csv", table(written))
    assert (posts.dates, posts[0].extra) == ([None], {"date": written})
    assert "the date cannot be read" in posts.said


def test_the_users_zone_places_times_that_name_none(read):
    posts = read("a.csv", "text,date,time\nhi,2024-07-01,12:00\n", timezone="Europe/Madrid")
    assert posts.dates == ["2024-07-01T10:00:00"]
    with pytest.raises(InputError, match="not a time zone"):
        read("a.csv", "text\nhi\n", timezone="Madrid")


def test_a_clock_may_have_dots_and_one_digit(read):
    posts = read("a.csv", table("24-03-2021 11.35", "24-03-2021 23.59", "25-03-2021 9.42"))
    assert posts.dates == ["2021-03-24T11:35:00", "2021-03-24T23:59:00", "2021-03-25T09:42:00"]


@pytest.mark.parametrize(
    ("clock", "hour"),
    [("12:00 am", 0), ("12:00 PM", 12), ("2:00 nachts", 2), ("晚上11:00", 23), ("中午1:00", 13)],
)
def test_a_part_of_the_day_places_a_twelve_hour_clock(read, clock, hour):
    assert read("a.csv", table(f"2024-03-14 {clock}"))[0].created_at.hour == hour


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("date,time", "14.03.2024,15.30"),
        ("date,time", "2024-03-14T00:00:00,3:30 PM"),
        ("date,time", "45365,0.6458333"),
        ("date,time", "2024-03-14,2024-03-14 15:30"),
        ("date,timestamp", "2024-03-14,15:30:00"),
        ("post_date,post_time", "14 March 2024,15h30"),
        ("Datum,Uhrzeit,Zeitzone", "14.03.2024,16:30,MEZ"),
        ("date,time,timezone", "2024-03-14,22:30,+0700"),
        ("date,time,tz", "2024-03-14,21:00,5.5"),
        ("date,Time Zone", "2024-03-14 11:30,America/New_York"),
        ("date,utc_offset", "2024-03-14 10:30,-05:00"),
        ("date,time_zone", "2024-03-14T15:30:00Z,Quito"),
        ("date,zone", "2024-03-14 15:30,North"),
        ("created_at,date", "last week,2024-03-14 15:30"),
    ],
)
def test_a_time_may_be_spread_over_columns(read, header, cells):
    assert read("a.csv", f"text,{header}\nhi,{cells}\n").dates == ["2024-03-14T15:30:00"]


def test_a_date_is_not_used_without_its_unreadable_clock_or_zone(read):
    content = (
        "text,date,time,timezone\na,2024-03-14,15:30,\nb,2024-03-14,noonish,UTC\n"
        "c,2024-03-14,21:00,India Standard Time\n"
    )
    posts = read("a.csv", content)
    assert posts.dates == ["2024-03-14T15:30:00", None, None]
    assert "line 4: the time zone is not known" in posts.said
    assert read("a.csv", content, timezone="Asia/Kolkata").dates[2] == "2024-03-14T15:30:00"


def test_a_time_column_that_is_not_joined_is_pointed_out(read):
    posts = read("a.csv", "text,date,time\nhi,2024-03-14,wave 2\n")
    assert posts.dates == ["2024-03-14T00:00:00"]
    assert "the column time holds no clock" in posts.said


def test_the_users_zone_explains_an_abbreviation_and_leaves_utc_alone(read):
    for content in (table("2024-03-14 21:00 IST"), "text,created_utc\nhi,2024-03-14 15:30\n"):
        assert read("a.csv", content, timezone="Asia/Kolkata").dates == ["2024-03-14T15:30:00"]


TWINT = "id,created_at,date,time,timezone,username,tweet\n{},{},2021-03-24,03:40:30,{},ana,late\n"


@pytest.mark.parametrize("column", [None, "date", "created_at"])
@pytest.mark.parametrize(
    ("id", "zone"),
    [(701, "+0700"), (701, "700"), ((1616532030000 - 1288834974657) << 22, "+0800")],
    ids=["as written", "saved by pandas", "collected after the clocks changed"],
)
def test_twints_times_are_moved_from_the_collectors_zone(read, id, zone, column):
    content = TWINT.format(id, "2021-03-24 03:40:30 SE Asia Standard Time", zone)
    assert read("a.csv", content, date_column=column).dates == ["2021-03-23T20:40:30"]


@pytest.mark.parametrize("claimed", ["2070-01-01T00:00:00Z", "2024-05-01T15:00:00Z", "1970-01-01"])
def test_a_bluesky_post_is_no_later_than_its_server_received_it(read, claimed):
    uri, received = "at://ada/app.bsky.feed.post/9", "2024-05-01T10:00:01.000Z"
    body = {"text": "hi", "createdAt": claimed}
    commit = {"collection": "app.bsky.feed.post", "rkey": "9", "operation": "create"}
    view = {"uri": uri, "record": body, "indexedAt": received}
    event = {"did": "ada", "time_us": 1714557601000000, "commit": commit | {"record": body}}
    imported = view | {"record": {"text": "hi", "createdAt": "2012-01-01T00:00:00Z"}}
    posts = read("a.jsonl", [view, event, imported])
    assert posts.dates == [received[:19], received[:19], "2012-01-01T00:00:00"]
    assert posts[0].extra == {"indexedAt": received, "created_at": claimed}
    assert "line 1 and 1 more: the post's own date cannot be true" in posts.said
    flat = read("a.csv", f"uri,text,created_at,indexed_at\n{uri},hi,{claimed},{received}\n")
    assert (flat.dates, flat[0].extra["created_at"]) == ([received[:19]], claimed)
