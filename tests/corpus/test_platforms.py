import io
import json
import zipfile

import pytest

from emoglot.errors import InputError

WHEN, ISO, UNIX = "2024-03-14T15:30:00", "2024-03-14T15:30:00.000Z", 1710430200
V1_DATE = "Thu Mar 14 15:30:00 +0000 2024"
ESCAPED, TEXT = "Tea &amp; cake &lt;3 x.org/?a&copy=2", "Tea & cake <3 x.org/?a&copy=2"
RETWEET = {"id": "9", "text": "RT @bo: Tea…", "created_at": ISO, "lang": "in", "author_id": "5"}
REFERENCE = {"type": "retweeted", "id": "1"}
INCLUDES = {"tweets": [{"id": "1", "text": ESCAPED}], "users": [{"id": "5", "username": "ada"}]}
V2 = RETWEET | {"referenced_tweets": [REFERENCE]}
NOTE = {"note_tweet_results": {"result": {"text": ESCAPED}}}
ORIGINAL = {"rest_id": "1", "legacy": {"full_text": "Tea…"}, "note_tweet": NOTE}
GRAPHQL = {
    "rest_id": "9",
    "core": {"user_results": {"result": {"core": {"screen_name": "ada"}}}},
    "quoted_status_result": {"result": ORIGINAL},
    "legacy": {
        "full_text": "RT @bo: Tea…",
        "created_at": V1_DATE,
        "retweeted_status_result": {"result": {"tweet": ORIGINAL}},
    },
}
URI = "at://ada/app.bsky.feed.post/9"
SKEET = {"text": TEXT, "createdAt": ISO, "langs": ["en-GB"]}
COMMIT = {"collection": "app.bsky.feed.post", "rkey": "9", "record": SKEET}
JETSTREAM = {"did": "ada", "kind": "commit", "commit": COMMIT | {"operation": "create"}}
VIEW = {"uri": URI, "author": {"handle": "ada"}, "record": SKEET}
STATUS = {"uri": "9", "created_at": ISO, "account": {"acct": "ada"}, "spoiler_text": ""}
HTML = "<p>Tea &amp; cake &lt;3 <a><span>x.org</span><span>/?a&amp;copy=2</span></a></p>"
SPANS = ["Tea & ", {"type": "bold", "text": "cake"}, TEXT[10:]]
MESSAGE = {"id": 9, "type": "message", "from": "ada", "date": "2024-03-14T18:30:00", "text": SPANS}
SNIPPET = {"textDisplay": ESCAPED.replace("&c", "&amp;c"), "authorDisplayName": "ada"}
ADA = {"unique_id": "ada"}
DISCORD = {"id": "9", "timestamp": ISO, "content": TEXT, "author": {"name": "ada"}}
SLACK = {"type": "message", "ts": f"{UNIX}.0", "user": "ada", "text": ESCAPED}
LINK = {
    "id": "9",
    "platformId": "1_9",
    "platform": "Facebook",
    "date": "2024-03-14 15:30:00",
    "title": "Flood in the valley",
    "caption": "news.example.org",
    "account": {"name": "Ada's", "handle": "ada"},
}
RECORDS = {
    "v1 retweet": {
        "id": 8,
        "id_str": "9",
        "text": "RT @bo: Tea…",
        "created_at": V1_DATE,
        "user": {"screen_name": "ada"},
        "retweeted_status": {"text": "Tea…", "extended_tweet": {"full_text": ESCAPED}},
        "quoted_status": {"id_str": "2", "text": "context"},
    },
    "v2 page": {"data": [V2], "includes": INCLUDES},
    "v2 stream": {"data": V2, "includes": INCLUDES, "matching_rules": []},
    "v2 flat": RETWEET
    | {"author": {"username": "ada"}, "referenced_tweets": [REFERENCE | {"text": ESCAPED}]},
    "v2 long": RETWEET | {"author": {"username": "ada"}, "note_tweet": {"text": ESCAPED}},
    "x api repost": {
        "data": [RETWEET | {"referenced_posts": [REFERENCE]}],
        "includes": {"posts": INCLUDES["tweets"], "users": INCLUDES["users"]},
    },
    "x api long": RETWEET | {"author": {"username": "ada"}, "note_post": {"text": ESCAPED}},
    "tiktok video": {
        "itemList": [{"id": "9", "desc": TEXT, "createTime": UNIX, "author": {"uniqueId": "ada"}}]
    },
    "tiktok comment": {
        "timestamp_collected": 1,
        "data": {"cid": 9, "aweme_id": 1, "text": TEXT, "create_time": UNIX, "user": ADA},
    },
    "tiktok research api": {
        "data": {
            "videos": [{"id": 9, "video_description": TEXT, "create_time": UNIX, "username": "ada"}]
        },
        "error": {"code": "ok", "message": ""},
    },
    "discord export": {
        "guild": {"id": "1"},
        "channel": {"name": "general"},
        "messages": [
            DISCORD | {"type": "GuildMemberJoin", "content": "Joined the server."},
            DISCORD | {"type": "Default"},
            DISCORD | {"type": "ChannelPinnedMessage", "content": "Pinned a message."},
        ],
    },
    "discord api": DISCORD | {"type": 19, "mention_everyone": False},
    "slack": {"messages": [SLACK | {"subtype": "channel_join"}, SLACK]},
    "crowdtangle api": {"result": {"posts": [LINK | {"message": TEXT}]}},
    "zeeschuimer x": {"timestamp_collected": 1, "source_platform": "x.com", "data": GRAPHQL},
    "zeeschuimer tiktok": {
        "timestamp_collected": 1,
        "data": {"id": "9", "desc": TEXT, "createTime": UNIX, "author": {"uniqueId": "ada"}},
    },
    "zeeschuimer instagram": {
        "timestamp_collected": 1,
        "data": {"id": 9, "caption": {"text": TEXT}, "taken_at": UNIX, "user": {"username": "ada"}},
    },
    "x timeline": {"data": {"search": {"entries": [{"tweet_results": {"result": GRAPHQL}}]}}},
    "reddit comment": {"id": "9", "body": ESCAPED, "created_utc": str(UNIX), "author": "ada"},
    "reddit link": {
        "id": "9",
        "title": ESCAPED,
        "selftext": "",
        "created_utc": UNIX,
        "author": "ada",
    },
    "jetstream": JETSTREAM,
    "jetstream envelope": {"payload": JETSTREAM},
    "tap": {"id": 1, "type": "record", "record": COMMIT | {"did": "ada", "action": "create"}},
    "bluesky feed": {"feed": [{"post": VIEW, "reply": {"parent": VIEW}}]},
    "bluesky thread": {"uri": URI, "post": VIEW},
    "mastodon": STATUS | {"content": HTML},
    "mastodon boost": STATUS | {"content": "", "reblog": STATUS | {"content": HTML}},
    "mastodon draft": STATUS | {"text": TEXT},
    "telegram": {
        "messages": [{"type": "service", "actor": "ada"}, MESSAGE | {"date_unixtime": UNIX}]
    },
    "yt-dlp": {
        "id": "video",
        "description": "not a comment",
        "comments": [{"id": "9", "text": TEXT, "author": "ada", "timestamp": UNIX}],
    },
    "youtube downloader": {"cid": "9", "text": TEXT, "author": "ada", "time_parsed": UNIX + 0.0},
    "youtube api": {"items": [{"id": "9", "snippet": SNIPPET | {"publishedAt": ISO}}]},
}
TABLES = {
    "twarc-csv": "id,text,created_at,author_id,author.username,referenced_tweets.retweeted.id\n"
    f"9,{ESCAPED},{ISO},5,ada,\n",
    "4CAT": f"id,author,body,timestamp,unix_timestamp\n9,ada,{TEXT},2024-03-14 16:30:00,{UNIX}\n",
    "CrowdTangle": "Page Name,User Name,Facebook Id,Post Created,URL,Message,Description\n"
    f"Ada's,ada,5,2024-03-14 11:30:00 EDT,9,{TEXT},A link\n",
    "Meta Content Library": f"id,text,creation_time,post_owner.username\n9,{TEXT},{ISO},ada\n",
    "Brandwatch": "Report:,Mentions\nBrand:,Tea\nFrom:,2024\nTo:,2024\n\n"
    f"Query Id,Date,Title,Snippet,Author,Full Text,Resource Id\n1,{WHEN},T,S,ada,{TEXT},9\n",
    "minet": f"id,timestamp_utc,local_time,user_screen_name,text\n9,{UNIX},2024-01-01,ada,{TEXT}\n",
    "weibo-search": f"id,user_id,用户昵称,微博正文,发布时间\n9\t,1,ada,{TEXT},2024-03-14 23:30\n",
    "TikTok": f"video_id,video_timestamp,video_description,author_username\n9,{WHEN},{TEXT},ada\n",
    "Discord": "AuthorID,Author,Date,Content,Attachments,Reactions,id\n"
    f"1,ada,{ISO},Pinned a message.,,,8\n1,ada,{ISO},{TEXT},,,9\n",
    "Reddit": f"id,title,selftext,created_utc,author\n9,{ESCAPED},[removed],{UNIX},ada\n",
}


def assert_is_the_post(posts):
    assert (posts.texts, posts.dates, posts[0].author) == ([TEXT], [WHEN], "ada")
    assert posts.ids in (["9"], [URI], [SLACK["ts"]])


@pytest.mark.parametrize("name", RECORDS)
def test_a_platforms_object_gives_what_its_author_wrote(read, name):
    assert_is_the_post(read("a.jsonl", [RECORDS[name]]))
    assert_is_the_post(read("a.json", json.dumps([RECORDS[name]], indent=1)))


@pytest.mark.parametrize("name", TABLES)
def test_a_tools_table_is_known_by_its_columns(read, name):
    posts = read("a.csv", TABLES[name])
    assert_is_the_post(posts)
    assert name in posts.said


def damaged(value):
    """Yield copies of a record, each with one field of the wrong type."""
    yield from (None, 7, "x", [], [7], {"x": 7})
    if isinstance(value, dict):
        yield from (value | {k: bad} for k, item in value.items() for bad in damaged(item))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], bad] for bad in damaged(value[-1]))


@pytest.mark.parametrize("name", RECORDS)
def test_a_malformed_object_never_stops_the_file(read, name):
    posts = read("a.jsonl", [RECORDS[name], *damaged(RECORDS[name]), RECORDS[name]])
    assert posts[0].text == posts[-1].text == TEXT
    assert all(type(post.id) is type(post.text) is str for post in posts)


@pytest.mark.parametrize(
    "event",
    [
        {"delete": {"status": {"id_str": "1"}}},
        {"limit": {"track": 5}},
        {"errors": [{"title": "Disconnect"}]},
        {"meta": {"result_count": 0}},
        {"data": [{"tweet_count": 4}], "meta": {"total_tweet_count": 4}},
        {"id": "1", "action": "delete", "created_at": ISO, "reason": "deleted"},
        {"did": "ada", "kind": "identity"},
        JETSTREAM | {"commit": COMMIT | {"operation": "delete"}},
        JETSTREAM | {"commit": {"operation": "create", "collection": "app.bsky.feed.like"}},
    ],
)
def test_service_events_are_not_posts(read, event):
    assert read("a.jsonl", [event, JETSTREAM]).texts == [TEXT]
    with pytest.raises(InputError, match=r"holds no posts.*passed over"):
        read("a.jsonl", [event])


def test_a_deleted_post_is_empty_and_a_title_goes_with_its_body(read):
    posts = read(
        "RS.json",
        [
            {"id": "a", "body": "[deleted]", "author": "[deleted]", "created_utc": UNIX},
            {"id": "b", "title": "Title", "selftext": "Body", "created_utc": UNIX},
        ],
    )
    assert (posts.texts, posts[0].author, posts[0].error) == (["", "Title\n\nBody"], None, None)


def test_line_breaks_and_warnings_come_back_as_written(read):
    content = "<p>one<br />two</p><p>&lt;b&gt; <span>@<span>bo</span></span></p>"
    status = STATUS | {"spoiler_text": "Food", "content": content}
    assert read("a.jsonl", [status]).texts == ["Food\n\none\ntwo\n\n<b> @bo"]
    assert read("a.csv", "id,text,referenced_tweets.retweeted.id\n1,a\\nb,\n").texts == ["a\nb"]


def test_a_platforms_language_and_a_researchers_fields_come_along(read):
    (post,) = read("a.jsonl", [RECORDS["v2 flat"] | {"coded": "joy"}])
    assert (post.language, post.extra["coded"], post.extra["repost_of"]) == ("id", "joy", "1")


@pytest.mark.parametrize("padding", [0, 5000])
def test_telegram_ids_name_their_chat_at_any_size(read, padding):
    messages = [MESSAGE | {"id": number, "photo": "x" * padding} for number in range(2000)]
    chats = [{"name": "A", "id": 1, "messages": messages}, {"id": 2, "messages": [MESSAGE]}]
    export = {"contacts": {"list": [{"first_name": "Bo"}]}, "chats": {"about": "", "list": chats}}
    posts = read("result.json", json.dumps(export, indent=1), timezone="Europe/Moscow")
    assert posts.ids == [f"1/{number}" for number in range(2000)] + ["2/9"]
    assert (set(posts.texts), set(posts.dates)) == ({TEXT}, {WHEN})


def test_minets_reddit_posts_have_their_title_body_and_date(read):
    content = f"title,url,author,author_text,published_date\nQuestion,9,bo,So sad,{WHEN}\n"
    posts = read("a.csv", content)
    assert (posts.texts, posts.dates, posts[0].author) == (["Question\n\nSo sad"], [WHEN], "bo")


def test_a_shared_link_is_not_the_sharers_text(read):
    posts = read("a.json", json.dumps(LINK), timezone="Asia/Tokyo")
    assert (posts.texts, posts.dates, posts[0].author) == ([""], [WHEN], "ada")


@pytest.mark.parametrize("path", ["study", "study/*", "study/data_9.json"])
def test_academictwitters_pages_are_joined_to_their_users(write, read_paths, tmp_path, path):
    write("study/data_9.json", json.dumps([V2]))
    write("study/users_9.json", json.dumps({"users": INCLUDES["users"]} | INCLUDES))
    write("study/errors_9.json", '[{"title": "Not Found Error"}]')
    write("study/data_.json", "{}")
    write("study/users_.json", "{}")
    write("study/query", "#footbridge lang:en\n2021-03-01T00:00:00Z\n2021-04-01T00:00:00Z\n")
    posts = read_paths(tmp_path / path)
    assert_is_the_post(posts)
    assert not posts.summary.problems


def x_archive():
    def part(name, *items):
        return f"window.YTD.{name}.part0 = " + json.dumps(items, indent=1)

    def tweet(id, text):
        return {"tweet": {"id_str": id, "full_text": text, "created_at": V1_DATE}}

    def note(text):
        return {"noteTweet": {"createdAt": ISO, "core": {"text": text}}}

    return {
        "data/account.js": part("account", {"account": {"username": "ada"}}),
        "data/direct-messages.js": part("direct_messages", {"text": "private"}),
        "data/direct_messages_media/notes.txt": "private",
        "data/like.js": part("like", {"like": {"fullText": "not mine"}}),
        "data/note-tweet.js": part("note_tweet", note("Other long"), note("Long & whole")),
        "data/tweets-part1.js": part("tweets", tweet("1", ESCAPED)),
        "data/tweets.js": part("tweets", tweet("2", "Long &amp;… https://t.co/x")),
    }


def test_an_x_archive_gives_tweets_and_never_messages(write, read_paths, tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in x_archive().items():
            archive.writestr(name, content)
            write(f"x/{name}", content)
    for path in (write("x.zip", packed.getvalue()), tmp_path / "x"):
        posts = read_paths(path)
        assert sorted(posts.texts) == ["Long & whole", TEXT]
        assert {post.author for post in posts} == {"ada"}
    assert read_paths(tmp_path / "x/data/tweets.js").texts == ["Long & whole"]
    with pytest.raises(InputError, match="no public posts"):
        read_paths(tmp_path / "x/data/direct-messages.js")
