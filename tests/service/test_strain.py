"""The service under strain: restarts of Postgres, clean-ups, and one owner's heavy use."""

import socket
import threading
import time
from datetime import timedelta

import httpx
import psycopg
import pytest
import sqlalchemy as sa
import uvicorn
from fastapi.testclient import TestClient

from emoglot import Client
from emoglot.corpus import Reader
from emoglot.errors import NotFoundError
from emoglot.exports import write_export
from emoglot.reports.page import build
from emoglot.statistics.study import Study
from emoglot_api import turns
from emoglot_api.app import create_app
from emoglot_api.routes import results as result_routes
from emoglot_cli import labelling
from emoglot_cli.stack.connection import Stack
from emoglot_db import corpora, ingest, job_corpus, jobs, reclaim, results, schedules, tick, tokens
from emoglot_db.engine import driver, run
from emoglot_db.tokens import OPERATOR
from tests.service.support import sentences, until, write_posts


def cut_connections(engine, database_url, event, is_due):
    """End the session, as a restart does, at each event that is due. Return the list of cuts."""
    cuts = []

    def cut(db, *arguments):
        if is_due(cuts, *arguments):
            cuts.append(pid := driver(db).info.backend_pid)
            if event == "commit":
                driver(db).commit()  # so that the commit works, and only its answer is lost
                driver(db).execute("SELECT 1")
            with psycopg.connect(database_url) as other:
                other.execute("SELECT pg_terminate_backend(%s, 10000)", [pid])

    sa.event.listen(engine, event, cut)
    return cuts


@pytest.fixture
def restarts(queue, database_url):
    """`restarts(2, 5)` breaks the second and the fifth transaction from now on."""

    def at(*numbers, event="begin"):
        counter = iter(range(1, 10**9))
        return cut_connections(
            queue.engine, database_url, event, lambda _: next(counter) in numbers
        )

    return at


@pytest.fixture
def done(queue):
    """The results of a done job of several pages."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(results, "PAGE_POSTS", 10)
        queue.finish(job_id := queue.submit(queue.corpus(sentences(50, 0))))
        yield queue.do(results.snapshot, OPERATOR, job_id)


def test_reading_files_in_outlasts_a_restart(queue, restarts, tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_POSTS", 10)
    texts, cuts = sentences(100, 0), restarts(10, 22)
    with (
        Reader([write_posts(tmp_path / "posts.csv", texts)]) as reader,
        labelling.stored_posts(Stack(queue.engine, None), reader) as upload,
    ):
        assert len(cuts) == 2
    assert [row.post.text for row in queue.finish(queue.submit(upload.corpus_id))] == texts


def test_an_export_and_a_report_outlast_restarts(queue, done, restarts):
    expected, cuts = queue.rows(1), restarts(*range(2, 100, 2))
    assert list(results.stream(queue.engine, done)) == expected
    assert build(Study(job_corpus.job_table(queue.engine, done)))
    assert len(cuts) >= 8


def test_reclaim_outlasts_restarts(queue, done, restarts):
    queue.do(corpora.delete, OPERATOR, queue.corpus(["gone"]))
    queue.do(jobs.delete, OPERATOR, 1)
    cuts = restarts(*range(1, 30, 3))
    assert reclaim.collect(queue.engine)["scores"] == 50
    assert (len(cuts), queue.count("texts")) == (10, 50)


@pytest.mark.parametrize("kind", ["corpora", "jobs", "schedules"])
def test_a_deletion_whose_answer_is_lost_succeeds(queue, done, restarts, kind):
    queue.do(schedules.add, OPERATOR, 1, "tiny", "0 3 * * *", "UTC")
    token = queue.do(tokens.create, tokens.Caller("root", admin=True))
    http = TestClient(create_app(queue.engine), headers={"Authorization": f"Bearer {token}"})
    cuts = restarts(2, event="commit")  # the first transaction checks the token
    assert http.delete(f"/v1/{kind}/1").status_code == 204
    assert (len(cuts), queue.count(kind)) == (1, 0)
    assert http.delete(f"/v1/{kind}/1").status_code == 404


def test_the_client_takes_a_deletion_whose_answer_was_lost_as_done():
    answers = [httpx.ReadError("The API was killed."), *[httpx.Response(404)] * 2]

    def answer(_):
        if isinstance(outcome := answers.pop(0), Exception):
            raise outcome
        return outcome

    with Client("http://127.0.0.1", "token") as client:
        client._api._http = httpx.Client(transport=httpx.MockTransport(answer), base_url="http://a")
        client._api._reached = True
        client.delete_corpus(1)
        with pytest.raises(NotFoundError):
            client.delete_corpus(1)


def reclaim_everything(queue):
    count = queue.do(reclaim.forget_jobs, timedelta(0))
    reclaim.collect(queue.engine)
    return count


def test_reclaim_leaves_a_job_until_its_export_ends(queue, done):
    rows = results.stream(queue.engine, done)
    next(rows)
    assert reclaim_everything(queue) == 0
    assert len(list(rows)) == 49
    assert reclaim_everything(queue) == 1


def test_reclaim_leaves_the_posts_that_label_has_just_stored(queue, tmp_path):
    with (
        Reader([write_posts(tmp_path / "posts.csv", ["hello"])]) as reader,
        labelling.stored_posts(Stack(queue.engine, None), reader) as upload,
    ):
        reclaim_everything(queue)
        assert len(queue.finish(queue.submit(upload.corpus_id))) == 1
        assert reclaim_everything(queue) == 0


def test_the_tick_leaves_a_long_transaction_that_only_reads(queue, done, monkeypatch):
    monkeypatch.setattr(tick, "STALLED_SECONDS", 0)
    with queue.engine.begin() as report:
        results.page(report, done, 0, 10)
        queue.do(tick.end_stalled_sessions)
        time.sleep(0.1)
        assert run(report, "SELECT count(*) FROM posts").scalar() == 50


def test_reclaim_returns_space_that_lies_before_rows_in_use(queue):
    def size():
        return queue.sql("SELECT pg_table_size('texts') + pg_table_size('posts')")[0][0]

    old = queue.corpus([f"{n} {'word ' * 300}" for n in range(12_000)])
    kept = queue.finish(job_id := queue.submit(queue.corpus(sentences(50, 0))))
    before = size()
    queue.do(corpora.delete, OPERATOR, old)
    reclaim.collect(queue.engine)
    assert size() < before / 10
    assert queue.rows(job_id) == kept


@pytest.fixture
def url(queue):
    """The API on a real socket, which a client can abandon."""
    server = uvicorn.Server(uvicorn.Config(create_app(queue.engine), log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield httpx.URL(f"http://127.0.0.1:{listener.getsockname()[1]}")
        server.should_exit = True
        thread.join()


def test_one_owners_exports_delay_no_other_and_stop_when_abandoned(
    queue, url, tmp_path, monkeypatch
):
    eve, ada = (queue.do(tokens.create, tokens.Caller(name)) for name in ("eve", "ada"))
    row, *_ = queue.finish(job_id := queue.submit(queue.corpus(["hello"], "eve")))
    started, ended = [], []

    def endless(*_):
        for _ in range(6000):
            time.sleep(0.01)
            yield row

    def watched(*arguments, **options):
        started.append(time.monotonic())
        try:
            return write_export(*arguments, **options)
        finally:
            ended.append(time.monotonic())

    monkeypatch.setattr(results, "stream", endless)
    monkeypatch.setattr(result_routes, "write_export", watched)
    request = (
        f"GET /v1/jobs/{job_id}/export HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {eve}\r\n\r\n"
    )
    connections = [socket.create_connection((url.host, url.port)) for _ in range(12)]
    for connection in connections:
        connection.sendall(request.encode())
    until(lambda: len(started) >= turns.THREADS_PER_OWNER)
    with Client(str(url), ada) as client:
        posts = write_posts(tmp_path / "small.csv", ["hello"])
        assert client.upload(client.create_corpus("small").id, posts).posts == 1
    assert (len(started), ended) == (turns.THREADS_PER_OWNER, [])

    for connection in connections:
        connection.close()
    until(lambda: len(ended) == len(started), 30)
