"""Stored samples and their coders, through the API."""

import csv
import io
from datetime import timedelta

import pytest

from emoglot.posts import EMOTIONS
from emoglot_db import reclaim
from tests.reports.test_side_labels import HEADS
from tests.service.coding import code, draw, truth
from tests.service.support import write_study
from tests.tiny import tiny_pipeline


@pytest.fixture
def http(api, queue, tmp_path):
    """Ada, with a done job, and a sample of 60 that is drawn within its two events."""
    queue.pipeline_id = queue.register(tiny_pipeline(tmp_path / "sided", side_heads=HEADS))
    queue.finish(queue.submit(queue.corpus(write_study(tmp_path / "study.csv", 120), "ada")))
    http = api()
    draw(http, 60, further=["sentiment"])
    return http


def test_labels_from_the_page_correct_as_the_same_labels_in_sheets_do(http):
    sheets = [
        ("file", (f"{name}.csv", http.get(f"/v1/coders/{code(http, name, count)}/sheet").content))
        for name, count in [("Ada", 50), ("Bo", 30)]
    ]
    http.post("/v1/samples/1/coders", json={"name": "Not begun"})
    uploaded = [sheet["id"] for sheet in http.post("/v1/jobs/1/sheets", files=sheets).json()]
    for route in "shares", "compare":
        path = f"/v1/jobs/1/{route}"
        found = http.get(path, params={"by": "event", "sample": 1}).json()
        assert {row["method"] for row in found["rows"] if row["label"] in EMOTIONS} == {"corrected"}
        for other in (
            http.post(path, params={"by": "event"}, files=sheets),
            http.get(path, params={"by": "event", "sample": uploaded}),
        ):
            assert other.json()["rows"] == found["rows"]
    joy = next(own for own in found["agreement"] if own["label"] == "joy")
    assert (joy["checked"], joy["shared"], joy["coders_alpha"]) == (50, 30, 1)
    assert http.get("/v1/jobs/1/report?sample=1").text != http.get("/v1/jobs/1/report").text
    again = http.post("/v1/jobs/1/sheets", files={"file": ("copy.csv", sheets[0][1][1])})
    assert again.status_code == 409


def test_a_pipeline_is_listed_with_its_side_heads(http):
    (listed,) = http.get("/v1/pipelines").json()
    assert (listed["labels"], listed["side_heads"]) == ([*EMOTIONS], ["sentiment", "hope"])


def test_a_coder_skips_no_post_and_may_change_an_earlier_one(http):
    coder = code(http, "Ada", 2)
    answers = [
        http.put(f"/v1/coders/{coder}/posts/{number}", json={"marks": marks}).status_code
        for number, marks in [
            (4, truth("")),
            (61, truth("")),
            (3, {"joy": True}),
            (3, truth("") | {"glee": True}),
            (3, truth("") | {"joy": "much"}),
            (1, {"fear": True, "sentiment": "negative"}),
        ]
    ]
    assert answers == [409, 404, 422, 422, 422, 204]
    first, _ = csv.DictReader(io.StringIO(http.get(f"/v1/coders/{coder}/sheet").text))
    assert first.items() >= {"fear": "1", "neutral": "0", "sentiment": "negative"}.items()


def test_a_key_opens_one_coders_posts_and_nothing_else(http, api):
    ada, bo = code(http, "Ada", 1), code(http, "Bo", 0)
    old, key = (http.post(f"/v1/coders/{bo}/key").json()["key"] for _ in range(2))
    guest = {"headers": {"Authorization": f"Bearer {key}"}}
    seen = http.get(f"/v1/coders/{bo}/posts", **guest)
    assert (seen.json()["marks"], seen.json()["codebook"]["pride"]) == ([], "Being proud")
    assert "draw1" not in seen.text  # a ticket would tell what the model thinks
    assert http.put(f"/v1/coders/{bo}/posts/1", json={"marks": truth("")}, **guest).is_success
    for path in f"coders/{ada}/posts", f"coders/{bo}/sheet", "jobs/1/posts", "corpora", "me":
        assert http.get(f"/v1/{path}", **guest).status_code == 401
    stale = {"Authorization": f"Bearer {old}"}
    assert http.get(f"/v1/coders/{bo}/posts", headers=stale).status_code == 401

    eve = api("eve")
    for path in f"coders/{bo}/posts", "samples/1/sheet", "corpora/1/samples":
        assert eve.get(f"/v1/{path}").status_code == 404
    assert eve.post("/v1/adaptations?name=x&pipeline=tiny&sample=1").status_code == 404
    http.delete("/v1/corpora/1")
    assert http.get(f"/v1/coders/{bo}/posts", **guest).status_code in (401, 404)


def test_peoples_labels_outlast_reclaiming_and_their_job(http, queue):
    code(http, "Ada", 45)
    before = http.get("/v1/jobs/1/shares?sample=1").json()["rows"]
    assert queue.do(reclaim.forget_jobs, timedelta(0)) == 0
    http.delete("/v1/jobs/1")
    queue.finish(queue.submit(1))
    assert http.get("/v1/jobs/2/shares?sample=1").json()["rows"] == before


def test_a_sample_refuses_columns_that_its_sheet_could_not_have(http):
    for new in {"own": {"Joy": "x"}}, {"own": {"=1": "x"}}, {"further": ["glee"]}:
        assert http.post("/v1/jobs/1/samples", json={"name": "Second"} | new).status_code == 422
