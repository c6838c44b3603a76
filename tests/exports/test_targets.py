import os
import subprocess
import sys
import threading

import pytest

from emoglot.corpus import Summary
from emoglot.errors import InputError
from emoglot.exports import FORMATS, Layout, check_target, write_export
from emoglot.posts import Labelled, Post

LAYOUT = Layout(("joy",), False, False, Summary())
ROW = Labelled(Post("1", "new"), "empty")
KILLED = """
import os, sys
from emoglot.corpus import Summary
from emoglot.exports import Layout, write_export
from emoglot.posts import Labelled, Post

def rows():
    yield from [Labelled(Post("1", "a"), "empty")] * 2000
    os.kill(os.getpid(), 9)

write_export(rows(), sys.argv[1], Layout(("joy",), False, False, Summary()), {})
"""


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


def test_a_rerun_clears_what_a_killed_export_left(tmp_path):
    path = tmp_path / "a.csv"
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == -9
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
