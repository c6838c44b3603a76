import gc
import json
import re
import resource
import tempfile
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from fastapi.testclient import TestClient

from emoglot.exports import FORMATS
from emoglot_api.app import create_app
from emoglot_db import tokens


def sign_in(queue, owner="ada", admin=False):
    """Each client has an API of its own, as if the service had restarted."""
    token = queue.do(tokens.create, tokens.Caller(owner, admin))
    return TestClient(create_app(queue.engine), headers={"Authorization": f"Bearer {token}"})


def done_job(queue, http, posts):
    corpus_id = http.post("/v1/corpora", json={"name": "posts"}).json()["id"]
    lines = "".join(json.dumps(post) + "\n" for post in posts)
    http.post(f"/v1/corpora/{corpus_id}/posts", files={"file": ("a.jsonl", lines)})
    job_id = http.post("/v1/jobs", json={"corpus_id": corpus_id, "pipeline": "tiny"}).json()["id"]
    queue.finish(job_id)
    return f"/v1/jobs/{job_id}"


def test_every_format_downloads_and_a_csv_says_what_it_escaped(queue):
    http = sign_in(queue)
    job = done_job(queue, http, [{"text": "@bo so happy", "verified": True}])
    answers = {format: http.get(f"{job}/export?format={format}") for format in FORMATS}
    assert {answer.status_code for answer in answers.values()} == {200}
    notes = {format: json.loads(a.headers["Emoglot-Notes"]) for format, a in answers.items()}
    assert "A ' was put before 1 cell " in notes.pop("csv")[0]
    assert not any(notes.values())


def test_an_owners_pseudonymised_downloads_join_up_and_anothers_do_not(queue):
    posts = [
        {"id": 1440716895355764743 + n, "text": f"so happy, Quokka {n}", "author": "bo", "bio": "x"}
        for n in range(3)
    ] + [{"id": 20, "text": "hello", "author": "quokka"}]
    ada, eve = sign_in(queue), sign_in(queue, "eve")
    job, again, eves = (done_job(queue, http, posts) for http in (ada, ada, eve))

    def download(http, job):
        return http.get(f"{job}/export?format=jsonl&pseudonymise=true")

    def people(answer):
        return [(row["id"], row["author"]) for row in map(json.loads, answer.text.splitlines())]

    first = download(ada, job)
    assert first.text == download(sign_in(queue, "operator", admin=True), job).text
    assert people(first) == people(download(sign_in(queue), again))
    assert not set(people(first)) & set(people(download(eve, eves)))
    assert first.headers["Emoglot-Notes"].endswith('left out: bio."]')

    report = ada.get(f"{job}/report?pseudonymise=true&by=author&format=zip")
    with ZipFile(BytesIO(report.content)) as files:
        assert people(first)[0][1] in files.read("by-1.csv").decode()
        assert not re.search("Quokka|14407168953557647", files.read("report.html").decode())


# The second limit holds a sheet's rows, but not the whole sheet that is made of them at the end.
@pytest.mark.parametrize(("format", "short_bytes"), [("csv", None), ("xlsx", None), ("xlsx", 100)])
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_download_that_overflows_the_disk_gets_507_and_frees_it(
    queue, tmp_path, monkeypatch, format, short_bytes
):
    http = sign_in(queue)
    job = done_job(queue, http, [{"text": "hello", "more": "x" * 30_000}] * 100)
    limit = 2_000_000
    if short_bytes:
        with ZipFile(BytesIO(http.get(f"{job}/export?format=xlsx").content)) as book:
            limit = book.getinfo("xl/worksheets/sheet1.xml").file_size - short_bytes
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))  # filling a disk would need root
    gc.disable()  # the files must not wait for a collection
    try:
        answer = http.get(f"{job}/export?format={format}")
        still_open = [link.readlink() for link in Path("/proc/self/fd").glob("*") if link.exists()]
    finally:
        gc.enable()
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (answer.status_code, "TMPDIR" in answer.json()["detail"]) == (507, True)
    assert not [*folder.iterdir(), *(path for path in still_open if path.is_relative_to(folder))]
