import gzip
import re
import signal
from contextlib import suppress

import psutil
import pytest

from emoglot.posts import MAX_POST_CHARS
from tests.service.support import assert_same, read_lines, sentences, until, write_posts


@pytest.fixture
def label(machine, tiny, tmp_path):
    def start(source, out="out.jsonl", *options):
        return "label", source, "-o", tmp_path / out, "--pipeline", tiny, *options

    return start


def test_every_post_gets_the_row_that_python_gives(machine, label, tmp_path, undisturbed):
    texts = [*sentences(300, 0), "", "😡😡", "x" * (MAX_POST_CHARS + 1), 'a,"b"\nc', "NA", "NA"]
    _, err = machine.run(*label(write_posts(tmp_path / "posts.csv", texts)))
    rows = read_lines(tmp_path / "out.jsonl")
    assert_same(rows, undisturbed(texts))
    assert [row["id"] for row in rows] == [f"p{n}" for n in range(len(texts))]
    assert [row["status"] for row in rows[300:]] == ["empty", "ok", "too_long", "ok", "ok", "ok"]
    assert "Wrote 306 rows" in err
    assert "The encoder ran on cpu int8 (" in err
    assert not machine.processes()
    assert not machine.home.sockets.exists()


def test_a_rerun_computes_nothing_and_a_changed_file_is_read_anew(service, tiny, tmp_path):
    path, out = tmp_path / "posts.csv", tmp_path / "out.jsonl"
    for texts, computed in (
        (["one 1", "two 2"], 2),
        (["one 1", "two 2"], 2),
        (["one 1", "owt 2"], 3),
    ):
        service.run("label", write_posts(path, texts), "-o", out, "--pipeline", tiny)
        assert [row["text"] for row in read_lines(out)] == texts
        assert sum(service.computed("embed")) == computed
    assert service.client.jobs()  # the stack that it found is still running


def test_shard_size_one_gives_each_post_a_chain_of_its_own(service, tiny, tmp_path):
    path = write_posts(tmp_path / "posts.csv", sentences(9, "chain"))
    service.run("label", path, "-o", tmp_path / "out.csv", "--pipeline", tiny, "--shard-size", 1)
    for stage in "translate", "embed", "classify":
        assert service.computed(stage) == [1] * 9


@pytest.mark.parametrize("blow", ["ctrl-c", "kill", "kill with supervisor", "power cut"])
def test_the_same_command_goes_on_where_it_stopped(machine, label, tmp_path, undisturbed, blow):
    texts = sentences(400, 1)
    command = label(write_posts(tmp_path / "posts.csv", texts), "out.jsonl", "--shard-size", 20)
    (machine.sabotage / "delay").write_text("0.3")
    with machine.start(*command) as process:
        until(lambda: len(machine.computed("classify")) >= 5)
        victims = {
            "kill with supervisor": machine.find("stack.supervisor"),
            "power cut": sorted(machine.processes(), key=lambda p: p.pid),
        }.get(blow, [])
        assert process.poll() is None
        assert victims or blow in ("ctrl-c", "kill")
        for blow_signal in signal.SIGSTOP, signal.SIGKILL:
            for victim in victims:
                with suppress(psutil.Error):
                    victim.send_signal(blow_signal)
        process.send_signal(signal.SIGINT if blow == "ctrl-c" else signal.SIGKILL)
        assert "Traceback" not in process.communicate()[1]
    until(lambda: not machine.processes(), 30)
    assert not (tmp_path / "out.jsonl").exists()

    machine.calm()
    assert 0 < int(re.search(r"(\d+) of 400 posts are labelled", machine.run(*command)[1])[1]) < 400
    assert_same(read_lines(tmp_path / "out.jsonl"), undisturbed(texts))
    assert sum(machine.computed("embed")) <= 400 - 80
    assert not machine.processes()


def test_runs_at_once_do_not_harm_each_other(machine, label, tmp_path, undisturbed):
    short, long = sentences(5, 2), sentences(600, 3)
    paths = [write_posts(tmp_path / f"{len(texts)}.csv", texts) for texts in (short, long)]
    (machine.sabotage / "delay").write_text("0.3")
    runs = [machine.start(*label(paths[min(n, 1)], f"{n}.jsonl")) for n in range(3)]
    for n, process in enumerate(runs):
        err = process.communicate()[1]
        assert process.returncode == 0, err
        assert_same(read_lines(tmp_path / f"{n}.jsonl"), undisturbed(long if n else short))
    until(lambda: not machine.processes(), 30)


def test_a_cut_archive_keeps_its_posts_and_fails_every_time(service, tiny, tmp_path):
    whole = gzip.compress(write_posts(tmp_path / "posts.csv", sentences(3000, 4)).read_bytes())
    (tmp_path / "cut.csv.gz").write_bytes(whole[: len(whole) // 2])
    for _ in range(2):
        arguments = tmp_path / "cut.csv.gz", "-o", tmp_path / "out.jsonl", "--pipeline", tiny
        assert "cut.csv.gz" in service.run("label", *arguments, status=1)[1].splitlines()[-1]
        assert 1000 < len(read_lines(tmp_path / "out.jsonl")) < 3000


@pytest.mark.parametrize("source", ["posts.csv", ".", "*.csv"])
def test_an_export_never_replaces_its_input(machine, tiny, tmp_path, source):
    folder = tmp_path / "corpus"
    folder.mkdir()
    before = write_posts(folder / "posts.csv", ["hello"]).read_bytes()
    arguments = folder / source, "-o", folder / "posts.csv", "--pipeline", tiny
    assert "is also an input" in machine.run("label", *arguments, status=1)[1]
    assert (folder / "posts.csv").read_bytes() == before


def test_a_file_without_posts_is_refused_before_any_server_starts(machine, label, tmp_path):
    (tmp_path / "numbers.csv").write_text("a,b\n1,2\n")
    assert "--text-column" in machine.run(*label(tmp_path / "numbers.csv"), status=1)[1]
    assert not (machine.home.folder / "postgres").exists()
