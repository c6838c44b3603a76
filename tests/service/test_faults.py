"""Faults in mid-job, on the real processes of `emoglot up`."""

import os
import random
import signal
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest
import redis

from emoglot.pipeline.definition import STAGES
from tests.service.support import assert_same, sentences, until

RESUME_SECONDS = 60


def broker(service):
    return redis.Redis(unix_socket_path=str(service.home.sockets / "redis.sock"))


def hit(words, blow=signal.SIGKILL, children=False):
    """Each fault returns whether it struck. It may find nothing just after another fault."""

    def strike(service):
        struck = False
        for victim in service.find(words):
            with suppress(psutil.Error):
                for process in victim.children() if children else [victim]:
                    if not children or "--billiard-fork" in process.cmdline():
                        process.send_signal(blow)
                        struck = True
        return struck

    return strike


def flush(service):
    with suppress(redis.RedisError), broker(service) as queues:
        return any(map(queues.llen, STAGES)) and queues.flushall()


def duplicate(service):
    with suppress(redis.RedisError), broker(service) as queues:
        waiting = [(stage, message) for stage in STAGES for message in queues.lrange(stage, 0, -1)]
        return [queues.lpush(stage, message, message) for stage, message in waiting]


FAULTS = {
    **{
        f"{name} {stage} {'process' if children else 'pool'}": hit(
            f"worker {stage}", blow, children
        )
        for stage in STAGES
        for name, blow in (("kill", signal.SIGKILL), ("freeze", signal.SIGSTOP))
        for children in (True, False)
    },
    "kill dispatcher": hit("emoglot_cli dispatcher"),
    "freeze dispatcher": hit("emoglot_cli dispatcher", signal.SIGSTOP),
    "kill api": hit("emoglot_cli api"),
    "kill redis": hit("-server"),
    "kill postgres": hit("postgres -D"),
    "kill supervisor": hit("stack.supervisor"),
    "flush redis": flush,
    "duplicate messages": duplicate,
}


def start_slow_job(service, texts, shard_size=10):
    (service.sabotage / "delay").write_text("0.25")
    job = service.submit(texts)
    service.sql("UPDATE jobs SET shard_size = :size WHERE id = :id", size=shard_size, id=job.id)
    until(lambda: service.client.job(job.id).finished)
    return job


def start_held_job(service, texts, stage="embed"):
    """Return a job that has finished rows, and whose later shards are stuck inside `stage`."""
    (service.sabotage / "hold").write_text(stage)
    job = service.submit(texts)
    until(lambda: service.client.job(job.id).finished and (service.sabotage / "held").exists())
    return job


def assert_in_mid_job(service, job):
    now = service.client.job(job.id)
    assert now.state == "running"
    assert 0 < now.finished < now.posts


def await_progress(service, job):
    """Wait for more rows than the shards under way at the fault could bring."""
    goal = min(job.posts, service.client.job(job.id).finished + 70)
    until(lambda: service.client.job(job.id).finished >= goal, RESUME_SECONDS)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_job_survives(service, undisturbed, fault):
    texts = sentences(800, fault)
    job = start_held_job(service, texts, next((s for s in STAGES if s in fault), "embed"))
    until(lambda: FAULTS[fault](service))
    assert_in_mid_job(service, job)
    service.calm()
    until(lambda: not service.client.job(job.id).active, RESUME_SECONDS)
    assert_same(service.finish(job), undisturbed(texts))


def test_a_soak_of_random_faults(service, undisturbed):
    """SOAK_FAULTS and SOAK_SEED make it longer, or different."""
    count, seed = int(os.environ.get("SOAK_FAULTS", 6)), int(os.environ.get("SOAK_SEED", 0))
    rng = random.Random(seed)
    texts = sentences(800 + 250 * count, f"soak {seed}")
    job = start_slow_job(service, texts)
    for _ in range(count):
        until(partial(FAULTS[rng.choice(sorted(FAULTS))], service))
        assert_in_mid_job(service, job)
        time.sleep(rng.uniform(0, 5))
    await_progress(service, job)
    service.calm()
    assert_same(service.finish(job), undisturbed(texts))


def test_poison_posts_fail_alone_and_stay_out_of_logs_and_flower(service, undisturbed):
    texts = sentences(60, "poison")
    texts[7] = texts[50] = "confidential RAISE"
    texts[23] = "confidential KILL"
    (service.sabotage / "poison").touch()
    job = service.submit(texts)
    rows = service.finish(job)

    failed = {n: row["note"] for n, row in enumerate(rows) if row["status"] == "failed"}
    assert list(failed) == [7, 23, 50]
    assert "ValueError" in failed[7]
    assert "died 3 times" in failed[23]
    sound = [row for n, row in enumerate(rows) if n not in failed]
    assert_same(sound, undisturbed([row["text"] for row in sound]))
    for log in service.home.log("api").parent.iterdir():
        assert b"confidential" not in log.read_bytes()
    tasks = service.flower("/api/tasks").text
    assert "WorkerLostError" in tasks
    assert "confidential" not in tasks

    service.calm()
    assert_same(service.finish(service.client.retry(job.id)), undisturbed(texts))
    assert list(service.client.results(job.id)) == rows


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("unloadable", "The weights are unreadable"), ("deadly-load", "while loading its model")],
)
def test_a_model_that_will_not_load_fails_the_job_with_the_cause(
    service, undisturbed, fault, cause
):
    (service.sabotage / fault).touch()
    hit("worker embed", children=True)(service)  # they may have the model loaded
    texts = sentences(300, fault)
    job = service.submit(texts)
    assert cause in service.run("watch", job.id, status=1)[1]
    assert cause in service.run("health", "embed", status=1)[1]
    service.calm()
    assert_same(service.finish(service.client.retry(job.id)), undisturbed(texts))
    service.run("health", "embed")


def test_a_process_whose_device_has_failed_is_replaced(service, undisturbed):
    texts = sentences(800, "sticky")
    job = start_held_job(service, texts)
    assert_in_mid_job(service, job)
    (service.sabotage / "sticky").touch()
    (service.sabotage / "hold").unlink()
    assert_same(service.finish(job), undisturbed(texts))
    (struck,) = service.sabotage.glob("struck-*")
    until(lambda: not psutil.pid_exists(int(struck.name.removeprefix("struck-"))))


def test_a_full_disk_fails_the_job_with_the_cause(service, undisturbed):
    texts = sentences(800, "disk")
    job = start_held_job(service, texts)
    assert_in_mid_job(service, job)
    # The error that Postgres gives when a table cannot grow. Filling a disk would need root.
    service.sql(
        """CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE 'could not extend file: No space left on device' USING ERRCODE = 'disk_full';
        END $$;
        CREATE TRIGGER full_disk BEFORE INSERT ON embeddings EXECUTE FUNCTION full_disk()"""
    )
    try:
        service.calm()
        assert "No space left on device" in service.client.wait(job.id).error
    finally:
        service.sql("DROP FUNCTION full_disk CASCADE")
    service.calm()
    assert_same(service.finish(service.client.retry(job.id)), undisturbed(texts))


def test_a_worker_with_no_shared_disk_joins_in_mid_job(service, tmp_path, undisturbed):
    texts = sentences(6000, "joining")
    job = start_slow_job(service, texts)
    (tmp_path / "log").mkdir()
    elsewhere = service.env | {
        "EMOGLOT_DATABASE_URL": service.home.database_url,
        "EMOGLOT_REDIS_URL": service.home.redis_url,
        "EMOGLOT_HOME": str(tmp_path / "home"),
        "EMOGLOT_CACHE": str(tmp_path / "cache"),
        "SABOTAGE": str(tmp_path / "log"),
    }
    with service.start("worker", "classify", env=elsewhere, stdout=None, stderr=None) as worker:
        try:
            until((tmp_path / "log" / "classify").exists)
            assert_in_mid_job(service, job)
        finally:
            worker.terminate()
        assert worker.wait(60) == 0
    service.calm()
    service.sql("UPDATE jobs SET shard_size = NULL")
    assert_same(service.finish(job), undisturbed(texts))
    assert list((tmp_path / "cache" / "pipelines").glob("*/head.safetensors"))
