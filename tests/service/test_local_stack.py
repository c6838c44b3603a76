"""The local stack on a full disk, under a frozen supervisor, and copied or restored."""

import os
import signal
import subprocess

from emoglot_cli.stack.connection import connected, using
from emoglot_db.disk import MIN_FREE_BYTES
from emoglot_db.engine import run
from tests.service.support import Machine, assert_same, read_lines, sentences, until, write_posts
from tests.service.test_faults import assert_in_mid_job, start_held_job


def fill_disk(machine):
    """Shrink the disk that the stack sees until it is 1 MB short of what jobs need."""
    files = (machine.home.database_folder.resolve()).rglob("*")
    used = sum(f.stat().st_size for f in files if f.is_file() and "pg_wal" not in f.parts)
    (machine.sabotage / "disk").write_text(str(used + MIN_FREE_BYTES - (1 << 20)))


def test_a_full_disk_is_named_and_the_job_goes_on_after_reclaim(
    service, tiny, tmp_path, undisturbed
):
    for part in range(4):  # 15 MB for reclaim to find
        texts = [f"{part} {n} {'word ' * 300}" for n in range(2500)]
        corpus = service.client.create_corpus("old")
        service.client.upload(corpus.id, write_posts(tmp_path / "old.csv", texts))
    texts = sentences(800, "full")
    job = start_held_job(service, texts)
    fill_disk(service)
    (service.sabotage / "hold").unlink()

    full = f"The disk that holds {service.home.database_folder.resolve()} is full"
    assert full in service.client.job(job.id).waiting
    small = write_posts(tmp_path / "small.csv", ["no room for this"])
    assert full in service.run("submit", small, "--pipeline", "tiny", status=1)[1]
    assert full in service.run("label", small, "-o", "-", "--pipeline", tiny, status=1)[1]
    assert_in_mid_job(service, job)

    service.sql(
        "UPDATE corpora SET owner = '(label)', created_at = '2000-01-01' WHERE name = 'old'"
    )
    service.run("reclaim", "--older-than", 365)
    assert_same(service.finish(job), undisturbed(texts))
    until((service.home.database_folder / "reserve").exists)


def test_label_outlasts_a_frozen_supervisor_and_a_restart_and_is_restored(
    machine, tiny, tmp_path, undisturbed
):
    texts, dump = sentences(100, 0), tmp_path / "emoglot.dump"
    posts = write_posts(tmp_path / "posts.csv", texts)
    label = "label", posts, "--pipeline", tiny, "--shard-size", 10, "-o"
    (machine.sabotage / "hold").write_text("embed")
    with machine.start(*label, tmp_path / "first.jsonl") as process:
        until((machine.sabotage / "held").exists)
        (supervisor,), (postgres,) = machine.find("stack.supervisor"), machine.find("postgres -D")
        supervisor.suspend()
        postgres.send_signal(signal.SIGINT)  # only the supervisor can start it again
        machine.run("backup", dump)
        supervisor.suspend()
        machine.calm()
        assert process.wait(120) == 0, process.stderr.read()
    assert_same(read_lines(tmp_path / "first.jsonl"), undisturbed(texts))
    assert not machine.processes()

    (tmp_path / "elsewhere").mkdir()
    restored = Machine(tmp_path / "elsewhere")
    try:
        with connected(home=restored.home):
            assert "pg_restore" in restored.run("restore", posts, status=1)[1]
            restored.run("restore", dump)
            assert "is not new" in restored.run("restore", dump, status=1)[1]
            restored.run(*label, tmp_path / "second.jsonl")
            assert restored.sql("SELECT id, state FROM jobs") == [(1, "done")]
    finally:
        restored.remove()
    assert_same(read_lines(tmp_path / "second.jsonl"), undisturbed(texts))
    assert sum(restored.computed("embed")) <= 80


def test_a_home_that_postgres_cannot_use_is_refused_with_the_cause(machine, tmp_path):
    def refusal(home):
        return machine.run(
            "token", "list", env=machine.env | {"EMOGLOT_HOME": str(home)}, status=1
        )[1]

    with using(home=machine.home) as stack:
        (linked := tmp_path / "linked").mkdir()
        (linked / "postgres").symlink_to(machine.home.database_folder.resolve())
        assert "in use by another" in refusal(linked)
        assert stack.transact(lambda db: run(db, "SELECT 1").scalar()) == 1
    if os.geteuid() == 0:  # for other accounts, a copy simply works
        subprocess.run(["cp", "-aL", machine.home.folder, tmp_path / "copy"], check=True)
        assert "emoglot backup" in refusal(tmp_path / "copy")
    (machine.home.database_folder / "data" / "global" / "pg_control").unlink()
    assert "Postgres does not start: postgres: could not find" in refusal(machine.home.folder)
