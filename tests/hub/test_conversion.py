import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from emoglot.errors import ModelError
from emoglot.hub.conversion import converted

CONVERTER = """
import os, time

def convert(folder, log, then=""):
    (folder / "first").write_text("1")
    with open(log, "a") as file:
        print(os.getpid(), file=file)
    if then == "raise":
        raise ValueError("no such\\nlayer")
    if then == "die":
        os.kill(os.getpid(), 9)
    time.sleep(600 if then == "hang" else 0.2)
    (folder / "second").write_text("2")
"""


@pytest.fixture
def log(tmp_path, monkeypatch):
    (tmp_path / "toy.py").write_text(CONVERTER)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{Path(__file__).parents[2]}")
    monkeypatch.setenv("EMOGLOT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "log").touch()
    return tmp_path / "log"


def convert(log, then="", identity=1):
    return converted("toy:convert", identity, lambda: {"log": log, "then": then})


def test_callers_at_once_share_one_conversion_in_another_process(log):
    with ThreadPoolExecutor(4) as callers:
        (folder,) = set(callers.map(convert, [log] * 4))
    assert (folder / "second").exists()
    (pid,) = log.read_text().split()
    assert int(pid) != os.getpid()
    assert convert(log, identity=2) != folder


@pytest.mark.parametrize(("then", "message"), [("raise", "no such layer"), ("die", "signal 9")])
def test_failed_conversion_names_its_cause_and_is_not_cached(log, then, message):
    with pytest.raises(ModelError, match=message):
        convert(log, then)
    assert (convert(log) / "second").exists()


def test_killed_caller_leaves_no_process_and_no_half_model(log):
    script = "import sys, tests.hub.test_conversion as t; t.convert(sys.argv[1], 'hang')"
    with subprocess.Popen([sys.executable, "-c", script, log]) as caller:
        while not log.read_text():
            assert caller.poll() is None
            time.sleep(0.05)
        converter = psutil.Process(int(log.read_text()))
        caller.send_signal(signal.SIGKILL)
    with pytest.raises(psutil.NoSuchProcess):  # a zombie counts as gone
        while converter.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
        raise psutil.ZombieProcess(converter.pid)
    folder = convert(log)
    assert (folder / "second").exists()
    assert not list(folder.parent.glob("partial-*"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: os.truncate(folder / "second", 0),
        lambda folder: (folder / "second").unlink(),
        lambda folder: (folder / "second").write_text("\0"),
        lambda folder: [os.truncate(path, 0) for path in folder.iterdir()],
    ],
)
def test_damaged_folder_is_made_again(log, damage):
    damage(convert(log))
    assert (convert(log) / "second").read_text() == "2"


def test_copied_cache_is_not_made_again(log):
    os.utime(convert(log) / "second", (0, 0))
    convert(log)
    assert len(log.read_text().split()) == 1


def test_unwritable_cache_is_explained(log, monkeypatch):
    monkeypatch.setenv("EMOGLOT_CACHE", str(log))
    with pytest.raises(ModelError, match="EMOGLOT_CACHE"):
        convert(log)
