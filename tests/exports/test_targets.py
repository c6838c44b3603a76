import os
import subprocess
import sys
import threading

import pytest

from emoglot.corpus import Summary
from emoglot.errors import InputError
from emoglot.exports import FORMATS, Layout, check_target, write_export
from emoglot.posts import Labelled, Post
from tests.service.support import until

LAYOUT = Layout(("joy",), False, False, Summary())
ROW = Labelled(Post("1", "new"), "empty")
# Exports as the commands do, and in mid-export sends a signal to itself or to its children too.
KILLED = """
import click, os, psutil
from emoglot.corpus import Summary
from emoglot.exports import Layout, write_export
from emoglot.posts import Labelled, Post
from emoglot_cli.commands.file_options import export_options

@click.command()
@export_options
@click.option("--signal", type=int)
@click.option("--children", is_flag=True)
def export(output, format, pseudonym_key, signal, children):
    def rows():
        yield from [Labelled(Post("1", "a"), "empty")] * 600
        for child in psutil.Process().children() if children else ():
            child.send_signal(signal)
        os.kill(os.getpid(), signal)

    write_export(rows(), output, Layout(("joy",), False, False, Summary()), {}, format=format)

export()
"""


def killed_export(folder, *arguments):
    command = [sys.executable, "-c", KILLED, *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}).returncode


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.pdf", "extension"), ("no/a.csv", "does not exist"), ("a.xlsx.gz", "compressed already")],
)
def test_a_bad_target_is_refused_before_any_work(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_target(str(tmp_path / name))


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_export_leaves_the_old_file_and_nothing_else(tmp_path, format):
    def rows():
        yield from [ROW] * 600
        raise KeyboardInterrupt

    (path := tmp_path / f"a.{format}").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_export(rows(), str(path), LAYOUT, {})
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", [path.name])  # noqa: PTH208


@pytest.mark.parametrize("output", ["-", "a.xlsx"])
def test_sigterm_leaves_no_post_on_disk(tmp_path, output):
    assert killed_export(tmp_path, "-o", output, "--format=xlsx", "--signal=15") == 143
    assert not list(tmp_path.iterdir())


def test_what_a_killed_export_wrote_is_removed_at_once(tmp_path):
    assert killed_export(tmp_path, "-o", "-", "--format=xlsx", "--signal=9") == -9
    until(lambda: not list(tmp_path.iterdir()))


def test_a_rerun_clears_what_is_left_when_all_processes_are_killed(tmp_path):
    path = tmp_path / "a.csv"
    assert killed_export(tmp_path, "-o", path, "--signal=9", "--children") == -9
    assert list(tmp_path.iterdir())
    assert not path.exists()
    write_export([ROW], str(path), LAYOUT, {})
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "a.csv.provenance.json"]


def test_two_exports_to_one_name_do_not_harm_each_other(tmp_path):
    def rows():
        yield ROW
        write_export([ROW], str(tmp_path / "a.jsonl"), LAYOUT, {})
        yield ROW

    write_export(rows(), str(tmp_path / "a.jsonl"), LAYOUT, {})
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 2


def test_a_link_a_private_mode_and_a_pipe_stay_what_they_are(tmp_path):
    real, link, pipe = tmp_path / "real.csv", tmp_path / "link.csv", tmp_path / "pipe"
    real.touch(0o600)
    link.symlink_to(real)
    write_export([ROW], str(link), LAYOUT, {})
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    os.mkfifo(pipe)
    options = {"format": "csv"}
    threading.Thread(
        target=write_export, args=([ROW], str(pipe), LAYOUT, {}), kwargs=options
    ).start()
    assert pipe.read_bytes() == real.read_bytes()
