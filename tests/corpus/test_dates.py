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
    "written", ["2 days ago", "March 2024", "2024-13-01", "2024-03-14 9:00 IST"]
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
