"""Schedules that watch one folder and deliver to another."""

import gzip
import json
import os
import random
import shutil
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from emoglot.errors import InputError
from emoglot_api.app import create_app
from emoglot_db import errands, ingest, jobs, schedules, tokens
from emoglot_workers.courier import delivery, watched_folder
from emoglot_workers.courier.loop import do_one_errand
from tests.service.support import read_lines, sentences, until, write_posts

HOUR = 3600


class Study:
    """Ada's schedule, stepped by hand. Her files seem `age_seconds` older than they are."""

    def __init__(self, queue, root):
        self.queue, self.root, self.age_seconds = queue, root, 60
        self.inbox, self.results = root / "ada" / "inbox", root / "ada" / "results"
        for folder in self.inbox, self.results, root / "eve" / "own":
            folder.mkdir(parents=True)
        self.http = self.sign_in("ada")
        self.corpus_id = self.http.post("/v1/corpora", json={"name": "posts"}).json()["id"]

    def sign_in(self, owner, admin=False):
        token = self.queue.do(tokens.create, tokens.Caller(owner, admin))
        headers = {"Authorization": f"Bearer {token}"}
        return TestClient(create_app(self.queue.engine), headers=headers)

    def add(self, http=None, **changes):
        new = {"corpus_id": self.corpus_id, "pipeline": "tiny", "watch": {"folder": "inbox"}}
        return (http or self.http).post("/v1/schedules", json=new | changes)

    def last_run(self):
        return SimpleNamespace(**self.http.get("/v1/schedules").json()[-1]["last_run"])

    def start(self):
        self.queue.sql("UPDATE schedules SET next_run_at = now()")
        assert self.queue.do(schedules.run_one_due)

    def finish(self):
        while (run := self.last_run()).finished_at is None:
            if run.state == "labelling":
                self.queue.finish(run.job_id)
                self.queue.tick()
            else:
                self.queue.sql(
                    "UPDATE runs SET started_at = now() - interval '1 s', due_at = now()"
                )
                do_one_errand(self.queue.engine)
        return run

    def night(self):
        self.start()
        return self.finish()

    def take_in(self):
        """Do a run's reading only, and return the run."""
        self.queue.sql("DELETE FROM runs")
        self.start()
        assert do_one_errand(self.queue.engine)
        return self.last_run()

    def posts(self, field="text"):
        listed = self.http.get(f"/v1/corpora/{self.corpus_id}/posts", params={"limit": 1000})
        return [post[field] for post in listed.json()]

    def health(self):
        lines = self.sign_in("root", admin=True).get("/metrics").text.splitlines()
        (counted,) = (n for n in lines if n.startswith("emoglot_schedules") and n.endswith("1.0"))
        health = self.http.get("/v1/schedules/1").json()["health"]
        assert f'health="{health}"' in counted
        return health


@pytest.fixture
def study(queue, tmp_path, monkeypatch):
    monkeypatch.setenv("EMOGLOT_SCHEDULE_FOLDER", str(tmp_path / "folders"))
    study = Study(queue, tmp_path / "folders")
    clock = SimpleNamespace(time=lambda: time.time() + study.age_seconds)
    monkeypatch.setattr(watched_folder, "time", clock)
    return study


@pytest.fixture
def watching(study):
    assert study.add().status_code == 201
    return study


@pytest.fixture
def delivering(study):
    assert study.add(delivery={"folder": "results", "format": "jsonl"}).status_code == 201
    return study


def table(texts):
    return "".join(f"{line}\n" for line in ["text", *texts]).encode()


def tweets(numbers):
    rows = (
        {"id": str(10**18 + n), "text": "so happy", "date": f"2024-01-01T00:00:{n:02}Z"}
        for n in numbers
    )
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def test_a_night_takes_in_labels_and_delivers(study):
    wanted = {"folder": "results", "format": "jsonl", "pseudonymise": True, "by": ["source"]}
    study.add(delivery=wanted)
    assert (study.night().state, list(study.results.iterdir())) == ("done", [])

    write_posts(study.inbox / "1.csv", sentences(6, 0))
    (study.inbox / "later").mkdir()
    (study.inbox / "later" / "2.jsonl.gz").write_bytes(gzip.compress(tweets(range(3))))
    run = study.night()
    assert (run.state, run.posts_added, run.problems) == ("done", 9, [])
    names = ["schedule-1.jsonl", "schedule-1.jsonl.provenance.json", "schedule-1.html"]
    assert run.delivered == [f"results/{name}" for name in names]
    assert {path.name for path in study.results.iterdir()} == set(names)
    options = {"format": "jsonl", "pseudonymise": True}
    download = study.http.get(f"/v1/jobs/{run.job_id}/export", params=options)
    assert (study.results / names[0]).read_bytes() == download.content
    page = (study.results / names[2]).read_text()
    assert "keyed hashes" in page
    assert "2.jsonl.gz" not in page

    (study.results / names[0]).unlink()
    again = study.night()
    assert (again.state, again.posts_added, again.job_id) == ("done", 0, run.job_id)
    assert len(read_lines(study.results / names[0])) == 9
    history = study.http.get("/v1/schedules/1/runs").json()
    assert [past["posts_added"] for past in history] == [0, 9, 0]


A, B, C = sentences(6, "a"), sentences(2, "b"), sentences(6, "c")
HISTORIES = {
    "grown": ([{"a.csv": A}, {"a.csv": A + B}, {"a.csv": A + B + B}], A + B + B),
    "grown at the top": ([{"a.csv": A}, {"a.csv": B + A}], A + B),
    "replaced": ([{"a.csv": [*A, "ok"]}, {"a.csv": ["ok", *C]}], [*A, "ok", "ok", *C]),
    "corrected": ([{"a.csv": A}, {"a.csv": [*A[:-1], "ok"]}], [*A, "ok"]),
    "shortened": ([{"a.csv": A + C + B}, {"a.csv": A}], A + C + B),
    "renamed": ([{"a.csv": B}, {"b.csv": B}], B),
    "copied": ([{"a.csv": A, "a (1).csv": A}], A),
    "rotated": ([{"a.csv": A}, {"a.csv": A + B}, {"a.csv.1": A + B + C}], A + B + C),
    "small and rotated": ([{"a.csv": B}, {"a.csv.1": B + A}], B + A),
    "alike by chance": ([{"a.csv": ["ok"]}, {"b.csv": [*B, "ok"]}], ["ok", *B, "ok"]),
}


@pytest.mark.parametrize(("nights", "expected"), HISTORIES.values(), ids=HISTORIES)
def test_each_post_is_taken_once(watching, nights, expected):
    for files in nights:
        for path in watching.inbox.iterdir():
            path.unlink()
        for name, texts in files.items():
            (watching.inbox / name).write_bytes(table(texts))
        assert watching.take_in().problems == []
    assert watching.posts() == expected
    assert watching.posts("id") == [str(n + 1) for n in range(len(expected))]


@pytest.mark.parametrize("seed", range(3))
def test_a_collector_that_appends_rotates_and_compresses_loses_and_repeats_nothing(watching, seed):
    rng, current = random.Random(seed), watching.inbox / "stream.csv"
    written, held = [], []
    for night in range(12):
        new = [*sentences(rng.randint(1, 4), night), *["ok"] * rng.randint(0, 1)]
        written += new
        held += new
        current.write_bytes(table(held))
        if rng.random() < 0.3:
            (watching.inbox / f"old-{night}.csv.gz").write_bytes(gzip.compress(table(held)))
            current.unlink()
            held = []
        if rng.random() < 0.7:
            watching.take_in()
    watching.take_in()
    assert sorted(watching.posts()) == sorted(written)


def test_overlapping_collections_and_earlier_uploads_are_not_repeated(watching):
    upload = {"file": ("first.jsonl", tweets(range(20)))}
    watching.http.post(f"/v1/corpora/{watching.corpus_id}/posts", files=upload)
    (watching.inbox / "second.jsonl").write_bytes(tweets(range(18, 40)))
    run = watching.take_in()
    assert watching.posts("id") == [str(10**18 + n) for n in range(40)]
    assert "second.jsonl: left out 2 posts that the corpus has." in run.notes


def test_a_file_that_completes_another_is_read_with_it(watching):
    tweet = {"id": "1", "text": "so happy", "author_id": "7", "created_at": "2024-01-01T00:00:00Z"}
    (watching.inbox / "data_1.json").write_text(json.dumps([tweet]))
    (watching.inbox / "users_1.json").write_text('{"users": [{"id": "7", "username": "ada"}]}')
    (watching.inbox / "errors_1.json").write_text('[{"title": "Not Found Error"}]')
    assert (watching.take_in().problems, watching.posts("author")) == ([], ["ada"])


def test_a_run_waits_once_for_a_fresh_file_and_leaves_one_that_is_still_written(watching):
    watching.age_seconds = 0
    write_posts(watching.inbox / "a.csv", A)
    assert watching.take_in().state == "reading"
    assert not do_one_errand(watching.queue.engine)
    run = watching.finish()
    assert (run.state, watching.posts()) == ("done", [])
    assert run.notes == ["a.csv is still being written. It is left for a later run."]
    watching.age_seconds = 60
    assert watching.night().posts_added == len(A)


@pytest.mark.parametrize(
    ("name", "content", "hours"),
    [
        ("a.csv", b"text\nso happy\nso hap", 1),
        ("a.csv", b"text\n" + b"so happy\n" * 454 + b"so ha", 24),
        ("a.jsonl", b'{"text": "so happy"}\n' * 3 + b'{"text": "so ha', 24),
        ("a.csv", b'id,text\n1,so happy\n2,"so happy\n', 24),
    ],
    ids=["no line end", "a full buffer", "half a record", "an open quote"],
)
def test_a_file_that_may_end_in_mid_row_waits_longer(watching, name, content, hours):
    (watching.inbox / name).write_bytes(content)
    watching.age_seconds = hours * HOUR - 60
    assert "may end in mid-row" in watching.take_in().notes[0]
    assert watching.posts() == []
    watching.age_seconds = hours * HOUR
    assert watching.take_in().posts_added > 0


def test_a_file_that_changes_while_it_is_read_is_left(watching, monkeypatch):
    path, append = write_posts(watching.inbox / "a.csv", A), ingest.Appender.append

    def overwrite_first(*arguments):
        write_posts(path, C)
        return append(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(ingest.Appender, "append", overwrite_first)
        assert "changed while it was read" in watching.take_in().notes[0]
    assert watching.posts() == []
    watching.take_in()
    assert watching.posts() == C


def test_a_bad_file_fails_the_night_until_it_is_mended_and_holds_up_no_other(delivering):
    study, whole = delivering, gzip.compress(table(sentences(900, 0)))
    (study.inbox / "cut.csv.gz").write_bytes(whole[:-200])
    (study.inbox / "numbers.csv").write_text("a,b\n1,2\n")
    (study.inbox / "photo.png").write_bytes(b"\x89PNG")
    (study.inbox / "empty.csv").touch()
    os.mkfifo(study.inbox / "pipe.csv")
    write_posts(study.inbox / "good.csv", A)
    assert study.health() == "ok"
    for _ in range(2):
        run = study.night()
        assert (run.state, study.health(), study.posts()) == ("failed", "failed", A)
        assert run.problems[0] == "cut.csv.gz is truncated. Nothing of the file was taken in."
        assert "Name one with the option “text column”." in run.problems[1]
        assert all(name in str(run.notes) for name in ("photo.png", "empty.csv", "pipe.csv"))
    assert len(read_lines(study.results / "schedule-1.jsonl")) == len(A)

    (study.inbox / "cut.csv.gz").write_bytes(gzip.compress(table(C)))
    (study.inbox / "numbers.csv").unlink()
    study.start()
    assert study.health() == "failed"
    assert (study.finish().state, study.health()) == ("done", "ok")
    assert [row["text"] for row in read_lines(study.results / "schedule-1.jsonl")] == A + C


def test_a_schedules_reading_options_are_used(study):
    assert study.add(watch={"folder": "inbox", "options": {"timezone": "Mars"}}).status_code == 422
    study.add(watch={"folder": "inbox", "options": {"text_column": "b"}})
    (study.inbox / "a.csv").write_text("a,b\nnot this one,so happy\n")
    study.take_in()
    assert study.posts() == ["so happy"]


def test_a_file_that_an_upload_could_not_read_is_still_taken(study):
    content = b"a,b\nnot this one,so happy\n"
    files = [("found", ("a.csv", content)), ("found", ("b.csv", table(B)))]
    assert study.http.post(f"/v1/corpora/{study.corpus_id}/posts", files=files).json()["problems"]
    study.add(watch={"folder": "inbox", "options": {"text_column": "b"}})
    (study.inbox / "a.csv").write_bytes(content)
    study.take_in()
    assert study.posts() == [*B, "so happy"]


def test_a_file_that_exhausts_memory_holds_up_no_other(watching, monkeypatch):
    (watching.inbox / "a.csv").write_bytes(table(A))
    (watching.inbox / "b.csv").write_bytes(table(B))
    append = ingest.Appender.append

    def fail_on_a(corpus, reader):
        if reader.inputs[0].name == "a.csv":
            raise MemoryError
        return append(corpus, reader)

    monkeypatch.setattr(ingest.Appender, "append", fail_on_a)
    assert watching.take_in().problems == ["a.csv could not be read: MemoryError."]
    assert watching.posts() == B


@contextmanager
def without_privileges():
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_what_may_not_be_read_is_named(tmp_path):
    (inbox := tmp_path / "inbox").mkdir(0o755)
    (inbox / "shut").mkdir(0)
    write_posts(inbox / "a.csv", A).chmod(0)
    with ExitStack() as cleanup:
        cleanup.callback((inbox / "shut").rmdir)
        cleanup.callback(os.close, descriptor := os.open(inbox, os.O_RDONLY))
        cleanup.enter_context(without_privileges())
        folder = watched_folder.WatchedFolder(descriptor, "inbox")
        (arrival,) = folder.arrivals()
        assert folder.problems == ["The folder shut cannot be opened: Permission denied."]
        with pytest.raises(InputError, match=r"a\.csv cannot be read: Permission denied"):
            folder.open(arrival, cleanup)


def test_a_failed_job_or_a_missing_folder_is_made_up_by_the_next_night(delivering):
    study = delivering
    write_posts(study.inbox / "a.csv", A)
    job_id = study.take_in().job_id
    study.queue.do(jobs.stop, job_id, "No memory.")
    study.queue.tick()
    assert (study.last_run().note, study.health()) == (f"Job {job_id} failed. No memory.", "failed")

    study.results.rmdir()
    assert "could not be delivered. ada has no folder 'results'" in study.night().note
    study.results.mkdir()
    assert (study.night().job_id, study.health()) == (job_id, "ok")
    assert len(read_lines(study.results / "schedule-1.jsonl")) == len(A)


def test_a_failed_delivery_leaves_the_last_nights_files(study):
    study.add(delivery={"folder": "results", "by": ["party"]})
    (study.results / "schedule-1.csv").write_text("last night's")
    write_posts(study.inbox / "a.csv", A)
    assert "no column 'party'" in study.night().note
    assert [path.read_text() for path in study.results.iterdir()] == ["last night's"]


def test_a_schedule_that_nothing_serves_says_so(watching):
    run = watching.http.post("/v1/schedules/1/run").json()
    assert (run["state"], run["waiting"]) == ("reading", "no courier is running")
    watching.queue.sql("UPDATE schedules SET next_run_at = now() - interval '1 hour'")
    assert watching.health() == "late"


def die(*_, **__):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    "step",
    [
        "emoglot_db.ingest.Appender._publish",
        "emoglot_db.errands.count_posts",
        "emoglot_db.errands.end_reading",
        "emoglot_workers.courier.delivery.os.replace",
        "emoglot_db.errands.end_writing",
    ],
)
def test_another_courier_goes_on_where_one_died(delivering, monkeypatch, step):
    (delivering.inbox / "a.csv").write_bytes(table(A))
    (delivering.inbox / "b.csv").write_bytes(table(A + C))
    delivering.start()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(delivery, "_remove_staged", lambda *_: None)  # nor would a killed process
        patch.setattr(delivery, "os", SimpleNamespace(**vars(os)))
        patch.setattr(step, die)
        delivering.finish()
    assert delivering.finish().state == "done"
    assert [row["text"] for row in read_lines(delivering.results / "schedule-1.jsonl")] == A + C
    assert len(list(delivering.results.iterdir())) == 3


def test_a_file_that_kills_every_courier_fails_the_night_by_name(watching, monkeypatch):
    write_posts(watching.inbox / "a.csv", A)
    monkeypatch.setattr(ingest.Appender, "append", die)
    watching.start()
    for _ in range(errands.MAX_ATTEMPTS):
        with pytest.raises(KeyboardInterrupt):
            watching.finish()
    assert watching.finish().note == "The courier stopped 3 times while reading. Reading a.csv."


def test_two_couriers_do_not_share_an_errand(watching):
    watching.start()
    with errands.claimed(watching.queue.engine) as errand:
        assert errand
        assert not do_one_errand(watching.queue.engine)
    assert until(lambda: do_one_errand(watching.queue.engine))


def test_an_owner_has_only_the_folders_made_for_them(study):
    (study.root / "ada" / "eves").symlink_to(study.root / "eve" / "own")
    admin = study.sign_in("root", admin=True)
    assert study.http.get("/v1/schedules/folders").json() == ["inbox", "results"]
    assert admin.get("/v1/schedules/folders?corpus_id=1").json() == ["inbox", "results"]
    assert study.sign_in("eve").get("/v1/schedules/folders?corpus_id=1").status_code == 404
    for owner in "root", ".", "..":
        assert study.sign_in(owner).get("/v1/schedules/folders").json() == []
    for name in "own", "eves", "../eve/own", str(study.root / "eve" / "own"), ".":
        for use in "watch", "delivery":
            assert study.add(**{use: {"folder": name}}).status_code == 422


def test_no_link_leads_out_of_a_folder(delivering):
    study, eves = delivering, delivering.root / "eve" / "own"
    secret = write_posts(eves / "secret.csv", C)
    before = secret.read_bytes()
    write_posts(study.inbox / "a.csv", A)
    (study.inbox / "latest.csv").symlink_to("a.csv")
    (study.inbox / "file.csv").symlink_to(secret)
    (study.inbox / "folder").symlink_to("../../eve/own")
    (study.results / "schedule-1.jsonl").symlink_to(secret)
    run = study.night()
    assert sorted(problem.split()[0] for problem in run.problems) == ["file.csv", "folder"]
    assert (study.posts(), secret.read_bytes()) == (A, before)
    assert len(read_lines(study.results / "schedule-1.jsonl")) == len(A)

    shutil.rmtree(study.inbox)
    study.inbox.symlink_to(eves)
    assert (study.night().state, study.posts()) == ("failed", A)


def test_a_link_that_takes_a_listed_files_place_is_not_followed(watching, monkeypatch):
    secret = write_posts(watching.root / "eve" / "own" / "a.csv", C)
    (watching.inbox / "day").mkdir()
    write_posts(watching.inbox / "day" / "a.csv", A)
    open_files = watched_folder.WatchedFolder.open

    def swap_first(*arguments):
        shutil.rmtree(watching.inbox / "day")
        (watching.inbox / "day").symlink_to(secret.parent)
        return open_files(*arguments)

    monkeypatch.setattr(watched_folder.WatchedFolder, "open", swap_first)
    run = watching.take_in()
    assert (watching.posts(), len(run.notes + run.problems)) == ([], 1)


def test_no_folder_is_both_watched_and_delivered_to(study):
    assert study.add(delivery={"folder": "inbox"}).status_code == 422
    assert [study.add(delivery={"folder": "results"}).json()["id"] for _ in range(2)] == [1, 1]
    assert study.add().status_code == 409
    assert study.add(cron="0 4 * * *", watch={"folder": "results"}).status_code == 422


def test_times_are_given_in_words(study):
    times = {"cron": "30 2 * * 1", "timezone": "Asia/Tokyo"}
    preview, added = study.http.get("/v1/schedules/times", params=times).json(), study.add(**times)
    assert preview["when"] == added.json()["when"] == "At 02:30 on Monday (Asia/Tokyo)"
    assert preview["next_runs"][0] == added.json()["next_run_at"]
    assert [moment[11:16] for moment in set(preview["next_runs"])] == ["17:30"] * 3


def test_the_commands_run_a_night_whose_pseudonyms_join_the_accounts_own(service, tmp_path):
    own = service.folder / "folders" / "local"
    assert service.run("schedule", "folders")[0] == "inbox\nresults\n"
    before = service.client.corpora()
    service.run("schedule", "add", "--watch", "missing", status=1)
    assert service.client.corpora() == before

    options = "--watch", "inbox", "--deliver-to", "results", "--pseudonymise", "--pipeline", "tiny"
    schedule_id = int(service.run("schedule", "add", *options)[0])
    job_id, told = service.run("schedule", "run", schedule_id, "--wait")
    assert "a.csv: 3 posts" in told
    service.run("export", job_id, "--pseudonymise", "-o", tmp_path / "own.csv")
    delivered = own / "results" / f"schedule-{schedule_id}.csv"
    assert delivered.read_bytes() == (tmp_path / "own.csv").read_bytes()
    assert f"Wrote results/{delivered.name}" in service.run("schedule", "runs", schedule_id)[0]
    service.run("schedule", "remove", schedule_id)
