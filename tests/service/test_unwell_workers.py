"""Faults of a worker's machine, and its loaded models, with the queue stepped by hand."""

from pathlib import Path

import pytest

from emoglot import stages
from emoglot_db import heartbeats, jobs
from emoglot_db.tokens import OPERATOR
from emoglot_workers import loading, work
from tests.service.support import sentences
from tests.tiny import tiny_pipeline

NO_MEMORY = RuntimeError(
    "DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes"
)
UNFORESEEN = ValueError("an error that nobody foresaw")


@pytest.fixture(autouse=True)
def _fresh_process(monkeypatch):
    monkeypatch.setattr(loading, "_loaded", {})
    monkeypatch.setattr(work, "ASIDE_SECONDS", 0)


def break_stage(patch, stage, error, spares=lambda items: False):
    load = stage._load

    def broken_load(*arguments):
        compute = load(*arguments)

        def broken(items):
            if spares(items):
                return compute(items)
            raise error

        return broken

    patch.setattr(stage, "_load", broken_load)


@pytest.mark.parametrize(
    ("stage", "error", "posts"),
    [
        ("embed", NO_MEMORY, 1),
        ("translate", UNFORESEEN, 40),
        ("embed", UNFORESEEN, 40),
        ("classify", UNFORESEEN, 1),
    ],
)
def test_a_machine_that_fails_every_post_fails_the_job_and_no_post(queue, stage, error, posts):
    job_id = queue.submit(queue.corpus(sentences(posts, 0)))
    with pytest.MonkeyPatch.context() as patch:
        break_stage(patch, stages.BY_NAME[stage], error)
        assert queue.finish(job_id) == []
    assert str(error) in queue.job(job_id).error
    assert queue.count("failures") == 0
    queue.do(jobs.retry, OPERATOR, job_id)
    assert [row.status for row in queue.finish(job_id)] == ["ok"] * posts


def test_a_machine_with_memory_for_only_the_probe_blames_no_post(queue, monkeypatch):
    break_stage(monkeypatch, stages.EMBED, NO_MEMORY, lambda items: "lovely" in items[0].text)
    job_id = queue.submit(queue.corpus(sentences(40, 0)))
    assert queue.finish(job_id) == []
    assert "allocate memory" in queue.job(job_id).error


def test_a_post_that_breaks_the_device_fails_alone(queue, monkeypatch):
    error = RuntimeError("CUDA error: device-side assert triggered")
    break_stage(monkeypatch, stages.EMBED, error, lambda items: all(i.text != "x" for i in items))
    rows = queue.finish(queue.submit(queue.corpus([*sentences(20, 0), "x"])))
    assert [row.status for row in rows] == ["ok"] * 20 + ["failed"]


@pytest.fixture
def stepped_aside(queue):
    """A job on which one of two translate workers has failed to load the model."""
    for name in "broken", "worker":
        queue.do(heartbeats.beat, name, "translate", 1)
    queue.sql("UPDATE heartbeats SET seen_at = now() + interval '1 hour'")
    job_id, outcomes = queue.submit(queue.corpus(sentences(10, 0))), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages.TRANSLATE, "_load", lambda *_: Path("/no/such/weights").read_bytes())
        for _ in range(4):
            queue.tick()
            outcomes.append(queue.deliver(worker="broken"))
    assert outcomes == ["replaced", "replaced", None, None]
    return job_id


def test_a_worker_that_cannot_load_leaves_the_job_to_another(queue, stepped_aside):
    (unwell,) = queue.do(heartbeats.unwell)
    assert (unwell.name, "/no/such/weights" in unwell.cause) == ("broken", True)
    assert [row.status for row in queue.finish(stepped_aside)] == ["ok"] * 10


def test_the_job_fails_when_the_last_well_worker_has_gone(queue, stepped_aside):
    queue.do(heartbeats.leave, "worker")
    queue.tick()
    queue.deliver(worker="broken")
    assert "/no/such/weights" in queue.job(stepped_aside).error


def test_an_unwell_worker_tries_again_later(queue, stepped_aside):
    queue.sql("UPDATE faults SET seen_at = seen_at - interval '2 minutes'")
    queue.tick()
    assert queue.deliver(worker="broken") == "10 posts, 10 computed, 0 failed"
    assert queue.do(heartbeats.unwell) == []


def test_jobs_on_several_pipelines_load_each_model_once(queue, tmp_path, monkeypatch):
    loads, load = [], stages.CLASSIFY._load
    monkeypatch.setattr(stages.CLASSIFY, "_load", lambda *a: loads.append(1) or load(*a))
    corpus_id, job_ids = queue.corpus(sentences(8, 0)), []
    for seed in range(5):
        queue.pipeline_id = queue.register(tiny_pipeline(tmp_path / str(seed), seed))
        job_ids.append(queue.submit(corpus_id, shard_size=2))
    assert [len(queue.finish(job_id)) for job_id in job_ids] == [8] * 5
    assert len(loads) == 5

    queue.finish(queue.submit(queue.corpus(["another"])))
    assert len(loading._loaded["classify"]) == loading.KEPT_MODELS
