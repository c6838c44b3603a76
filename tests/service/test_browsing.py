"""Previewing files and searching a job's posts, through the API."""

import gzip

import pytest

from emoglot_db import browsing, jobs
from emoglot_db.tokens import OPERATOR
from tests.reports.test_side_labels import HEADS
from tests.service.support import sentences
from tests.tiny import tiny_pipeline


def preview(http, name, content, **options):
    return http.post("/v1/preview", files={"file": (name, content)}, params=options).json()


def search(http, **conditions):
    found, start = [], 0
    while start is not None:
        page = http.get("/v1/jobs/1/posts", params=conditions | {"start": start, "limit": 4}).json()
        found, start = found + page["posts"], page["next"]
    return found


@pytest.mark.parametrize("name", ["posts.csv", "posts.txt"])
def test_a_table_with_no_header_offers_its_columns_by_number(api, name):
    http, content = api(), b"17\tso very happy\n18\tawful rain today\n19\twhy not\n"
    refused = preview(http, name, content)
    assert "no header" in refused["refusal"]
    assert refused["columns"][1] == ["column 2", "so very happy"]
    assert len(preview(http, name, content, text_column="column 2")["posts"]) == 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", ("text\n" + '"día, uno"\n' * 9000).encode()),
        ("a.json", b"[" + b'{"text": "d\\u00eda, uno"},' * 9000 + b"{}]"),
        ("a.gz", gzip.compress("".join(f"día, uno\n{n} x\n" for n in range(90_000)).encode())),
    ],
    ids=["csv", "json", "gzip"],
)
def test_the_start_of_a_file_previews_as_the_whole_does(api, queue, name, content):
    http = api()
    whole = preview(http, name, content)
    assert whole["posts"][0]["text"] == "día, uno"
    for size in range(len(content) * 3 // 4, len(content) * 3 // 4 + 12):
        assert preview(http, name, content[:size]) == whole
    assert queue.count("posts") == 0


def test_words_are_found_literally_and_in_any_case(api, queue):
    texts = ["ΟΔΟΣ café", "100% (sure) a.b\\c", "so  very\nHAPPY", "very so happy", "今天很开心"]
    queue.finish(queue.submit(queue.corpus(texts, "ada")))
    http = api()
    expected = {"οδος CAFÉ": [0], "% (sure) .b\\": [1], "a_b": [], "开心": [4], "[": []}
    expected |= {"happy so": [2, 3], '"so very happy"': [2], "café happy": []}
    assert {w: [p["position"] for p in search(http, words=w)] for w in expected} == expected


def test_a_search_by_label_agrees_with_the_export(api, queue, tmp_path, monkeypatch):
    monkeypatch.setattr(browsing, "STEP_POSTS", 9)
    queue.pipeline_id = queue.register(tiny_pipeline(tmp_path / "sided", side_heads=HEADS))
    queue.finish(queue.submit(queue.corpus(["", *sentences(40, "labels")], "ada")))
    http = api()
    rows = http.get("/v1/jobs/1/results").json()["rows"]
    expected = {
        row["id"]: {*(row["emotions"] or ["neutral"]), f"sentiment_{row['sentiment']}"}
        | ({"hope"} if row["has_hope"] else set())
        for row in rows[1:]
    }
    assert {p["post"]["id"]: set(p["labels"]) for p in search(http, status="ok")} == expected
    for label in http.get("/v1/jobs/1/choices").json()["labels"]:
        found = [p["post"]["id"] for p in search(http, label=label)]
        assert found == [post_id for post_id, labels in expected.items() if label in labels]
    assert [p["position"] for p in search(http, status="empty")] == [0]
    for wrong in {"label": "glee"}, {"column": "wave"}, {"value": "1"}:
        assert http.get("/v1/jobs/1/posts", params=wrong).status_code == 422


def test_a_search_of_a_stopped_job_finds_only_its_finished_posts(api, queue):
    job_id = queue.submit(queue.corpus(sentences(30, 0), "ada"), shard_size=10)
    queue.tick()
    del queue.queue[1]
    while queue.queue:
        queue.deliver()
    queue.do(jobs.cancel, OPERATOR, job_id)
    assert [p["position"] for p in search(api())] == [*range(10), *range(20, 30)]


def test_searches_and_findings_know_a_column_by_its_name_in_an_export(api, queue, tmp_path):
    (tmp_path / "named.csv").write_text("text,joy,100% wave\nso happy,yes,1\nawful rain,no,2\n")
    queue.finish(queue.submit(queue.corpus(tmp_path / "named.csv", "ada")))
    http = api()
    choices = http.get("/v1/jobs/1/choices").json()
    assert list(choices["columns"]) == ["input_joy", "100% wave", "author", "source"]
    assert choices["numbers"] == ["100% wave"]
    assert [p["position"] for p in search(http, column="100% wave", value="2")] == [1]
    shares = http.get("/v1/jobs/1/shares", params={"by": "input_joy", "label": "fear"}).json()
    assert [row["input_joy"] for row in shares["rows"]] == ["no", "yes"]
