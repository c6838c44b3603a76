import pytest
from fastapi.testclient import TestClient

from emoglot import EmotionClassifier, adapt
from emoglot_api.app import create_app
from emoglot_db import adaptations, reclaim, tokens
from emoglot_workers import adapting
from tests.adapting.coders import accuracy, coded
from tests.service.support import assert_same
from tests.training.files import write_csv


@pytest.fixture
def sign_in(queue):
    def sign_in(owner):
        token = queue.do(tokens.create, tokens.Caller(owner))
        return TestClient(create_app(queue.engine), headers={"Authorization": f"Bearer {token}"})

    return sign_in


@pytest.fixture
def send(tmp_path):
    def send(http, rows=None, key=None, **query):
        content = write_csv(tmp_path / "labels.csv", rows or coded(60)).read_bytes()
        return http.post(
            "/v1/adaptations",
            params={"name": "mine", "pipeline": "tiny"} | query,
            files={"file": ("labels.csv", content)},
            headers={"Idempotency-Key": key} if key else {},
        )

    return send


def due(queue):
    queue.sql("UPDATE adaptations SET due_at = now()")
    return queue.do(adaptations.take_due)


def finish(queue, http, started):
    queue.finish(started["job_id"])
    for adaptation_id in due(queue):
        adapting.adapt(adaptation_id)
    return http.get(f"/v1/adaptations/{started['id']}").json()


def test_real_workers_give_the_local_result_and_relabel_without_embedding(service, tiny, tmp_path):
    rows, fresh = coded(120), coded(60, seed=1)
    path, texts = write_csv(tmp_path / "labels.csv", rows), [row["text"] for row in fresh]
    service.finish(job := service.submit(texts))
    adaptation = service.client.adapt(path, "study", pipeline="tiny")
    local = adapt(path, tmp_path / "study", pipeline=tiny)
    assert [own.outcome for own in adaptation.labels] == [own.outcome for own in local.labels]

    service.calm()
    results = service.finish(service.client.create_job(job.corpus_id, adaptation.pipeline))
    assert (service.computed("embed"), sum(service.computed("classify"))) == ([], 60)
    assert_same(results, EmotionClassifier(tmp_path / "study").predict(texts))
    assert accuracy(results, fresh, "pride") > 0.9
    assert service.client.adaptations() == [adaptation]
    service.client.delete_adaptation(adaptation.id)
    assert adaptation.pipeline not in [own.name for own in service.client.pipelines()]


def test_the_pipeline_is_its_owners_alone(queue, sign_in, send):
    ada, other = sign_in("ada"), sign_in("ad")
    done = finish(queue, ada, send(ada).json())
    assert (done["state"], done["pipeline"]) == ("done", "ada/mine")
    for http, owner, allowed in (ada, "ada", True), (other, "ad", False):
        order = {"corpus_id": queue.corpus(["a post"], owner), "pipeline": "ada/mine"}
        assert http.post("/v1/jobs", json=order).is_success == allowed
        assert http.post("/v1/schedules", json=order).is_success == allowed
        assert http.get(f"/v1/adaptations/{done['id']}").is_success == allowed
        assert ("ada/mine" in http.get("/v1/pipelines").text) == allowed
        assert ("ada/mine" in http.get("/v1/adaptations").text) == allowed
        assert ("ada/mine" in send(http, pipeline="none").text) == allowed
    assert other.delete(f"/v1/adaptations/{done['id']}").status_code == 404
    assert ada.delete(f"/v1/adaptations/{done['id']}").status_code == 409  # a schedule uses it
    assert send(other).status_code == 201


def test_the_posts_go_at_the_end_and_the_pipeline_stays(queue, sign_in, send):
    http = sign_in("ada")
    rows = [*coded(60), {"text": "a" * 200_001, "anger": 1, "pride": 0}]
    done = finish(queue, http, send(http, rows, model_labelled=True).json())
    assert (done["model_labelled"], done["left_out"]) == (True, {"too long": 1})
    queue.sql("UPDATE pipelines SET used_at = now() - interval '1 day'")
    reclaim.collect(queue.engine)
    assert [queue.count(table) for table in ("corpora", "texts", "pipelines")] == [0, 0, 2]
    assert queue.sql("SELECT marks FROM adaptations") == [(None,)]


def test_a_name_is_taken_once_and_a_resent_request_does_nothing(queue, sign_in, send):
    http = sign_in("ada")
    assert send(http, key="a").json() == send(http, key="a").json()
    assert send(http, key="b").status_code == 409
    assert len(http.get("/v1/corpora").json()) == 1


def test_a_lost_task_is_sent_again_and_a_repeated_one_does_nothing(queue, sign_in, send):
    http = sign_in("ada")
    started = send(http).json()
    assert due(queue) == []
    queue.finish(started["job_id"])
    assert due(queue) == [started["id"]]
    assert queue.do(adaptations.take_due) == []
    done = finish(queue, http, started)
    adapting.adapt(started["id"])
    assert http.get("/v1/adaptations").json() == [done]
    assert done["state"] == "done"


@pytest.mark.parametrize("cause", ["cancelled", "died", "at least 20"])
def test_one_that_cannot_finish_fails_with_the_cause_and_frees_its_name(
    queue, sign_in, send, cause
):
    http = sign_in("ada")
    started = send(http, coded(5) * 6).json()
    if cause == "cancelled":
        http.post(f"/v1/jobs/{started['job_id']}/cancel")
    else:
        queue.finish(started["job_id"])
    for _ in range(adaptations.MAX_ATTEMPTS * (cause == "died")):
        queue.do(adaptations.claim, started["id"])
    for adaptation_id in due(queue):
        adapting.adapt(adaptation_id)
    (failed,) = http.get("/v1/adaptations").json()
    assert (failed["state"], cause in failed["error"]) == ("failed", True)
    assert http.get("/v1/corpora").json() == []
    assert send(http).status_code == 201


@pytest.mark.parametrize(
    ("rows", "query"),
    [
        (coded(5), {}),
        ([{"text": "a post here", "mood": "glad"}], {}),
        ([{"text": "a post here", "joy": "0.7"}], {}),
        ([{"text": "a post here", "label": "glad"}], {"labels": "joy"}),
        (None, {"name": "a/b"}),
        (None, {"label_map": "map.json"}),
    ],
)
def test_bad_labels_are_refused_at_once_in_words_for_any_client(sign_in, send, rows, query):
    http = sign_in("ada")
    refusal = send(http, rows, **query)
    assert (refusal.status_code, "--" in refusal.text) == (422, False)
    assert http.get("/v1/corpora").json() == []
