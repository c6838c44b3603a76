import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from emoglot import Client
from emoglot.corpus import Reader
from emoglot.errors import ConflictError, InputError, NotFoundError, ServiceError
from emoglot_db import ingest, jobs, pipelines, tokens
from tests.service.support import assert_same, read_lines, sentences, until, write_posts

CSV = b"id,text\n1,hello there\n2,so very happy\n"


def new_corpus(http, content=CSV):
    corpus_id = http.post("/v1/corpora", json={"name": "posts"}).json()["id"]
    assert http.post(
        f"/v1/corpora/{corpus_id}/posts", files={"file": ("a.csv", content)}
    ).is_success
    return corpus_id


def new_job(http, corpus_id, **headers):
    return http.post("/v1/jobs", json={"corpus_id": corpus_id, "pipeline": "tiny"}, headers=headers)


def operations(http):
    paths = http.get("/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def example_body(http, method, path):
    """The JSON that `/docs` offers to send, if the route takes any."""
    spec = http.app.openapi()
    content = spec["paths"][path][method].get("requestBody", {}).get("content", {})
    if "application/json" not in content:
        return None
    name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
    return spec["components"]["schemas"][name]["examples"][0]


def test_every_route_but_the_health_check_needs_a_token(api):
    http = api()
    del http.headers["Authorization"]
    assert len(operations(http)) > 20
    for method, path in operations(http):
        for headers in {}, {"Authorization": "Bearer wrong"}:
            status = http.request(method, re.sub(r"{\w+}", "1", path), headers=headers).status_code
            assert status == (200 if path == "/healthz" else 401), path


def test_no_route_shows_or_changes_another_owners_things(api, queue):
    ada, eve = api("ada"), api("eve")
    corpus_id = new_corpus(ada)
    queue.finish(new_job(ada, corpus_id).json()["id"])
    order = {"corpus_id": corpus_id, "pipeline": "tiny"}
    ada.post("/v1/schedules", json=order)
    lists = "/v1/corpora", "/v1/jobs", "/v1/schedules"
    before = [ada.get(path).json() for path in lists]
    assert [[item["id"] for item in items] for items in before] == [[1]] * 3

    for method, path in operations(eve):
        if "{" in path:
            body = example_body(eve, method, path)
            assert eve.request(method, re.sub(r"{\w+}", "1", path), json=body).status_code == 404
    assert [eve.post(path, json=order).status_code for path in lists[1:]] == [404, 404]
    assert [eve.get(path).json() for path in lists] == [[]] * 3
    own = new_job(eve, new_corpus(eve)).json()["id"]
    assert eve.get(f"/v1/jobs/{own}/diff/1").status_code == 404
    assert eve.get("/metrics").status_code == 403
    assert [ada.get(path).json() for path in lists] == before

    admin = api("root", admin=True)
    assert len(admin.get("/v1/jobs").json()) == 2
    assert 'emoglot_jobs{state="done"} 1.0' in admin.get("/metrics").text


def test_repeated_requests_with_a_key_do_nothing(api):
    http, key = api(), {"Idempotency-Key": "once"}
    for _ in range(2):
        corpus = http.post("/v1/corpora", json={"name": "posts"}, headers=key).json()
        files = {"file": ("a.csv", CSV)}
        upload = http.post(f"/v1/corpora/{corpus['id']}/posts", files=files, headers=key).json()
        job = new_job(http, corpus["id"], **key).json()
        assert (corpus["id"], upload["posts"], job["id"], job["posts"]) == (1, 2, 1, 2)
    assert http.post("/v1/corpora", json={"name": "other"}, headers=key).status_code == 409
    assert api("eve").post("/v1/corpora", json={"name": "posts"}, headers=key).json()["id"] != 1


def test_an_upload_with_one_bad_file_adds_nothing(api):
    http = api()
    corpus_id = new_corpus(http)
    files = [("file", ("good.csv", CSV)), ("file", ("bad.csv", b"a,b\n1,2\n"))]
    refusal = http.post(f"/v1/corpora/{corpus_id}/posts", files=files)
    assert (refusal.status_code, "bad.csv" in refusal.json()["detail"]) == (422, True)
    assert http.get(f"/v1/corpora/{corpus_id}").json()["posts"] == 2


def test_appended_posts_without_ids_go_on_counting(api, queue):
    http = api()
    corpus_id = new_corpus(http, b"text\none\ntwo\n")
    http.post(f"/v1/corpora/{corpus_id}/posts", files={"file": ("b.csv", b"text,topic\nthree,x\n")})
    queue.finish(job_id := new_job(http, corpus_id).json()["id"])
    rows = http.get(f"/v1/jobs/{job_id}/results").json()["rows"]
    assert [(row["id"], row["topic"]) for row in rows] == [("1", None), ("2", None), ("3", "x")]


def test_imports_stay_inside_the_import_folder(api, tmp_path, monkeypatch):
    http = api()
    route = f"/v1/corpora/{new_corpus(http)}/imports"
    assert http.post(route, json={"paths": ["a.csv"]}).status_code == 403
    (folder := tmp_path / "imports").mkdir()
    monkeypatch.setenv("EMOGLOT_IMPORT_FOLDER", str(folder))
    write_posts(folder / "a.csv", ["inside"])
    outside = write_posts(tmp_path / "outside.csv", ["outside"])
    (folder / "link.csv").symlink_to(outside)
    assert http.post(route, json={"paths": ["a.csv"]}).json()["posts"] == 1
    for path in "../outside.csv", str(outside), "link.csv", ".", "-":
        assert http.post(route, json={"paths": [path]}).status_code == 422


def test_clients_choose_only_registered_pipelines(api, tiny):
    http = api()
    refusal = http.post("/v1/jobs", json={"corpus_id": new_corpus(http), "pipeline": str(tiny)})
    assert (refusal.status_code, "Registered: tiny" in refusal.json()["detail"]) == (404, True)


def test_requests_past_the_limits_are_refused(api, monkeypatch):
    monkeypatch.setenv("EMOGLOT_MAX_UPLOAD_BYTES", "1000")
    monkeypatch.setenv("EMOGLOT_REQUESTS_PER_MINUTE", "5")
    http = api()
    route = f"/v1/corpora/{new_corpus(http)}/posts"
    refusal = http.post(route, files={"file": ("a.csv", CSV * 100)})
    assert (refusal.status_code, "1,000 bytes" in refusal.json()["detail"]) == (413, True)
    undeclared = iter([b'{"name": "', b"x" * 100_000, b'"}'])
    assert http.post("/v1/corpora", content=undeclared).status_code == 413
    answers = [http.get("/v1/jobs") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 60


def test_paging_never_skips_a_row_that_is_still_to_come(api, queue):
    http = api()
    corpus_id = new_corpus(http, "\n".join(["text", *sentences(30, 0)]).encode())
    job_id = queue.submit(corpus_id, shard_size=10)
    queue.tick()
    del queue.queue[1]
    while queue.queue:
        queue.deliver()

    def page(start):
        found = http.get(f"/v1/jobs/{job_id}/results", params={"start": start, "limit": 7}).json()
        return [int(row["id"]) for row in found["rows"]], found["next"]

    assert [page(7), page(10)] == [([8, 9, 10], 10), ([], 10)]
    assert http.get(f"/v1/jobs/{job_id}/results/stream").status_code == 409
    queue.do(jobs.cancel, tokens.OPERATOR, job_id)
    assert [page(10), page(27)] == [(list(range(21, 28)), 27), ([28, 29, 30], None)]
    partial = http.get(f"/v1/jobs/{job_id}/results/stream", params={"partial": True})
    assert partial.text.count("\n") == int(partial.headers["Emoglot-Rows"]) == 20


def test_the_examples_in_the_documentation_work(api, queue, tmp_path, monkeypatch):
    monkeypatch.setenv("EMOGLOT_IMPORT_FOLDER", str(tmp_path))
    queue.do(pipelines.point_name, "default", queue.pipeline_id)
    http = api()
    queue.finish(new_job(http, queue.corpus(sentences(400, "docs"), "ada")).json()["id"])
    assert '"pattern"' not in http.get("/openapi.json").text  # `/docs` would fill it at random
    for method, path in operations(http):
        if body := example_body(http, method, path):
            answer = http.request(method, re.sub(r"{\w+}", "1", path), json=body)
            assert answer.is_success, (path, answer.text)


def test_a_browser_may_keep_no_post(api, queue):
    http = api()
    queue.finish(queue.submit(queue.corpus(["a secret"], "ada")))
    for path in "corpora/1/posts", "jobs/1/posts", "jobs/1/export", "jobs/1/results/stream":
        answer = http.get(f"/v1/{path}")
        assert ("a secret" in answer.text, answer.headers["Cache-Control"]) == (True, "no-store")


def test_every_download_has_a_name(api, queue):
    http = api()
    queue.finish(new_job(http, queue.corpus(sentences(30, "names"), "ada")).json()["id"])
    names = {}
    for method, path in operations(http):
        answer = method == "get" and http.get(re.sub(r"{\w+}", "1", path))
        if answer and answer.is_success and answer.headers["Content-Type"] != "application/json":
            names[path] = answer.headers["Content-Disposition"]
    assert all(re.fullmatch(r'attachment; filename="[\w-]+\.\w+"', name) for name in names.values())
    assert names["/v1/jobs/{job_id}/report"].endswith('"job-1-report.html"')


def test_submit_and_export_give_what_label_gives(service, tiny, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    write_posts(folder / "a.csv", ["line\u2028separator", "=1+1", "", *sentences(50, "same")])
    (folder / "b.jsonl").write_text('{"text": "hola amigo", "likes": 3, "user": "añ"}\n')
    (folder / "settings.json").write_text('{"theme": "dark"}')
    job_id, err = service.run("submit", folder, "--pipeline", "tiny", status=1)
    assert "settings.json has no text column" in err
    assert re.fullmatch(r"\d+\n", job_id)
    service.run("export", job_id, "--wait", "-o", tmp_path / "served.csv")
    service.run("label", folder, "--pipeline", tiny, "-o", tmp_path / "labelled.csv", status=1)
    with service.http(service.credentials.token) as http:
        downloaded = http.get(f"/v1/jobs/{int(job_id)}/export").content
    assert downloaded == (tmp_path / "served.csv").read_bytes()
    assert downloaded == (tmp_path / "labelled.csv").read_bytes()
    assert "54 of 54 posts" in service.run("watch", job_id)[0]
    assert re.search(rf"^{int(job_id)} .* done ", service.run("jobs")[0], re.MULTILINE)


def test_a_cancelled_job_keeps_its_rows_and_can_go_on(service, tmp_path, undisturbed):
    (service.sabotage / "delay").write_text("0.5")
    texts = sentences(30_000, "cancel")
    job = service.submit(texts)
    running = until(lambda: (j := service.client.job(job.id)).finished and j)
    assert running.state == "running"
    assert running.posts_per_second > 0 < running.seconds_left
    service.run("cancel", job.id)
    out = tmp_path / "out.jsonl"
    assert "posts are missing" in service.run("export", job.id, "-o", out, status=1)[1]
    assert 0 < len(read_lines(out)) == service.client.job(job.id).finished < len(texts)
    with pytest.raises(ConflictError):
        service.client.export(job.id, out)
    service.calm()
    assert service.run("retry", job.id)[0] == f"{job.id}\n"
    assert_same(service.finish(job)[::100], undisturbed(texts[::100]))


def test_a_connection_that_drops_in_mid_upload_adds_nothing(service):
    corpus = service.client.create_corpus("dropped")
    with socket.create_connection(("127.0.0.1", httpx.URL(service.url).port)) as connection:
        connection.sendall(
            f"POST /v1/corpora/{corpus.id}/posts HTTP/1.1\r\nHost: x\r\nContent-Length: 99999\r\n"
            f"Authorization: Bearer {service.credentials.token}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n"
            'Content-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'.encode()
            + CSV
        )
    assert service.submit(["whole"], corpus_id=corpus.id).posts == 1


def test_a_token_works_until_it_is_revoked_and_is_stored_hashed(service, tmp_path):
    token = service.run("token", "create", "grace")[0].strip()
    remote = service.env | {
        "EMOGLOT_HOME": str(tmp_path / "laptop"),
        "EMOGLOT_URL": service.url,
        "EMOGLOT_TOKEN": token,
    }
    assert service.run("jobs", "--json", env=remote)[0].strip() == "[]"
    assert token not in str(service.sql("SELECT * FROM tokens"))
    listing = service.run("token", "list")[0]
    service.run("token", "revoke", re.search(r"(\d+) +grace", listing)[1])
    assert "valid token" in service.run("jobs", env=remote, status=1)[1]


def test_the_client_raises_the_services_errors_and_keeps_no_refused_corpus(service, tmp_path):
    (tmp_path / "numbers.csv").write_text("a,b\n1,2\n")
    before = service.client.corpora()
    with pytest.raises(InputError, match="text column"):
        service.client.submit(tmp_path / "numbers.csv")
    assert service.client.corpora() == before
    with pytest.raises(NotFoundError):
        service.client.job(999_999)
    with pytest.raises(ServiceError, match="emoglot up"):
        Client()


def test_flower_needs_a_login_and_shows_pools_and_shards(service):
    job = service.submit(sentences(3, "flower"))
    service.finish(job)
    for path in "/", "/tasks", "/api/workers", "/metrics":
        url = f"http://127.0.0.1:{service.flower_port}{path}"
        assert httpx.get(url, trust_env=False).status_code in (401, 404)

    def queues():
        workers = service.flower("/api/workers?refresh=1").json().values()
        return {queue["name"] for worker in workers for queue in worker.get("active_queues", [])}

    def tasks():
        seen = service.flower("/api/tasks").json().values()
        return {t["name"] for t in seen if f"'job': {job.id}, 'shard'" in (t["kwargs"] or "")}

    until(lambda: queues() >= {"translate", "embed", "classify"})
    until(lambda: tasks() == {"emoglot.translate", "emoglot.embed", "emoglot.classify"})


def test_the_service_listens_on_loopback_only(service):
    listening = {
        connection.laddr.ip
        for process in service.processes()
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    }
    assert listening == {"127.0.0.1"}
    assert (service.home.folder / "service.json").stat().st_mode & 0o077 == 0


def test_schemathesis_finds_no_server_error(service, tmp_path):
    token = service.run("token", "create", "fuzzer")[0].strip()
    with Client(service.url, token) as client:
        service.finish(client.submit(write_posts(tmp_path / "a.csv", ["hi"]), pipeline="tiny"))
    fuzzing = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {token}", "--checks", "not_a_server_error"),
            *("--seed", "1", "--max-examples", "20", "--phases", "coverage,fuzzing"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert fuzzing.returncode == 0, fuzzing.stdout


@pytest.mark.parametrize("column", ["id", "author", "html"])
def test_budgets_count_every_column(api, queue, tmp_path, column):
    http, posts = api(), 100
    with (tmp_path / "wide.jsonl").open("w") as file:
        for n in range(posts):
            print(json.dumps({"text": f"so happy {n}", column: f"{n}{'x' * 200_000}"}), file=file)
    corpus_id = http.post("/v1/corpora", json={"name": "wide"}).json()["id"]
    read = []
    with ingest.appending(queue.engine, corpus_id) as corpus, Reader([file.name]) as reader:
        corpus.append(reader, progress=read.append)
    assert read == [40, 80, 100]
    queue.finish(job_id := queue.submit(corpus_id))
    assert http.get(f"/v1/jobs/{job_id}/results").json()["next"] == 39
