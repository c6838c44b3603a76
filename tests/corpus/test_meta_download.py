import json

import pytest

UNIX, WHEN, TEXT = 1710430200, "2024-03-14T15:30:00", "Мне грустно 😡 难过"


def saved(text):
    return text.encode().decode("latin-1")


MESSAGE = {"sender_name": saved("Zoë"), "timestamp_ms": UNIX * 1000, "content": saved(TEXT)}
PHOTO = {"uri": "media/1.jpg", "creation_timestamp": UNIX, "title": saved(TEXT)}
POST = {"timestamp": UNIX, "data": [{"post": saved(TEXT)}, {"update_timestamp": 1}], "title": "x"}
FIELDS = {"Kommentar": {"value": saved(TEXT)}, "Zeit": {"timestamp": UNIX}}
FILES = {
    "Messenger": {"participants": [{"name": "Bo"}], "messages": [MESSAGE], "title": "Bo"},
    "encrypted chat": {
        "threadName": "Bo",
        "messages": [{"senderName": "Zoë", "text": TEXT, "timestamp": UNIX, "isUnsent": False}],
    },
    "Facebook post": [POST],
    "Facebook photo": [
        {
            "timestamp": UNIX,
            "attachments": [{"data": [{"media": {"title": "Album", "description": saved(TEXT)}}]}],
        }
    ],
    "Facebook comment": {
        "comments_v2": [{"timestamp": UNIX, "data": [{"comment": {"comment": saved(TEXT)}}]}]
    },
    "Instagram post": [{"media": [PHOTO]}],
    "Instagram album": [{"media": [PHOTO | {"title": ""}] * 2, "title": saved(TEXT)}],
    "Instagram story": {"ig_stories": [PHOTO]},
    "Instagram comment": [{"string_map_data": FIELDS}],
    "old Instagram comment": {
        "comments_media_comments": [
            {"title": "bo", "string_list_data": [{"value": saved(TEXT), "timestamp": UNIX}]}
        ]
    },
}


@pytest.mark.parametrize("name", FILES)
def test_each_file_gives_the_real_text(read, name):
    posts = read("a.json", json.dumps(FILES[name], indent=2))
    assert (posts.texts, posts.dates) == ([TEXT], [WHEN])


def test_a_message_is_decoded_however_it_is_reached(read):
    content = json.dumps(FILES["Messenger"])
    table = ",".join(MESSAGE) + "\n" + ",".join(map(str, MESSAGE.values())) + "\n"
    named = read("a.json", content, text_column="content")
    for posts in (read("a.json", content), named, read("a.csv", table)):
        assert (posts.texts, posts.dates, posts[0].author) == ([TEXT], [WHEN], "Zoë")


def test_calls_joins_and_reactions_are_counted_and_not_scored(read):
    events = [
        {"type": "Subscribe"},
        {"call_duration": 0},
        {"content": saved("Reacted 😡 to your message ")},
        {"content": "Bo pinned a message."},
    ]
    posts = read("a.json", json.dumps({"messages": [MESSAGE | e for e in [{}, *events]]}))
    assert posts.texts == [TEXT]
    assert "and 3 more: passed over a service message" in posts.said


def test_a_whole_download_gives_messages_only_if_it_has_no_posts(write, read_paths, tmp_path):
    private = {"messages": [MESSAGE | {"content": "private"}]}
    write("fb/your_facebook_activity/messages/inbox/bo_1/message_1.json", json.dumps(private))
    write("fb/ads_information/ads.json", '[{"title": "Clicked an advert"}]')
    assert read_paths(tmp_path / "fb").texts == ["private"]
    write("fb/your_facebook_activity/posts/your_posts_1.json", json.dumps([POST]))
    posts = read_paths(tmp_path / "fb")
    assert (posts.texts, posts.summary.problems) == ([TEXT], [])
    assert "message_1.json" in posts.said
    assert read_paths(tmp_path / "fb/your_facebook_activity/messages").texts == ["private"]
