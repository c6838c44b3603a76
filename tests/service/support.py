"""Running the real command, and watching its real processes."""

import csv
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import msgspec
import psutil
import sqlalchemy as sa

from emoglot import Client
from emoglot.client.local_service import Credentials
from emoglot_cli.stack.home import Home
from emoglot_db.engine import make_engine

EMOGLOT = str(Path(sys.executable).with_name("emoglot"))
WORDS = ["happy", "train", "awful", "tomorrow", "love", "the", "is", "very", "rain", "why", "good"]
TOLERANCE = 0.02
MARKUP = '<img src=x onerror="document.title=1"><b>so happy</b>'
ARABIC = "RT @somebody_with_a_long_name: أنا سعيد جدا"
HEBREW = "@dana https://example.org/a אני שמח מאוד"


def sentences(count, seed):
    rng = random.Random(seed)
    return [f"{' '.join(rng.choices(WORDS, k=6))} {seed} {n}" for n in range(count)]


def write_posts(path, texts):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *((f"p{n}", t) for n, t in enumerate(texts))])
    return path


def write_study(path, count):
    texts = [MARKUP, ARABIC, HEBREW, "Это ПРЕКРАСНЫЙ день", *sentences(count - 4, "study")]
    rows = [
        (f"p{n}", text, f"2026-05-{1 + n % 28:02} 23:30:00", f"user{n}", ("flood", "final")[n % 2])
        for n, text in enumerate(texts)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text", "date", "author", "event"), *rows])
    return path


def read_lines(path):
    return [msgspec.json.decode(line) for line in path.read_bytes().split(b"\n") if line]


def assert_same(rows, expected):
    """The same posts with the same results, but for the rounding that a batch's shape brings."""
    fields = "text", "status", "language"
    assert [[r[f] for f in fields] for r in rows] == [[r[f] for f in fields] for r in expected]
    for row, other in zip(rows, expected, strict=True):
        for label in "anger", "disgust", "fear", "joy", "sadness", "surprise":
            a, b = row[label], other[label]
            assert (a is None and b is None) or abs(a - b) <= TOLERANCE


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Machine:
    """One `EMOGLOT_HOME`, whose workers can be sabotaged."""

    def __init__(self, folder):
        self.folder = folder
        self.sabotage = folder / "sabotage"
        self.sabotage.mkdir()
        self.env = os.environ | {
            "EMOGLOT_HOME": str(folder / "home"),
            "PYTHONPATH": str(Path(__file__).with_name("sabotage")),
            "SABOTAGE": str(self.sabotage),
        }
        self.home = Home.open(folder / "home")
        self.engine = make_engine(self.home.database_url)

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.env} | options
        return subprocess.Popen([EMOGLOT, *map(str, arguments)], text=True, **options)

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=400)
        assert process.returncode == status, err
        assert "Traceback" not in err
        return out, err

    def sql(self, statement, **parameters):
        with self.engine.begin() as db:
            result = db.execute(sa.text(statement), parameters)
            return result.all() if result.returns_rows else None

    def computed(self, stage):
        log = self.sabotage / stage
        return [int(line) for line in log.read_text().split()] if log.exists() else []

    def calm(self):
        for file in self.sabotage.iterdir():
            file.unlink()

    def processes(self):
        """Every live process that was started for this home, with its descendants."""
        found = set()
        data = str((self.home.folder / "postgres").resolve())
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = process.environ().get("EMOGLOT_HOME") == str(self.home.folder)
                # The servers write their titles over their environments.
                if ours or process.cwd().startswith((data, str(self.home.folder))):
                    found.add(process)
        return found

    def find(self, words):
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                if words in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def remove(self):
        self.engine.dispose()
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        for folder in (self.home.folder / "postgres").resolve(), self.home.sockets:
            shutil.rmtree(folder, ignore_errors=True)


class Service(Machine):
    """A machine with `emoglot up` running."""

    @contextmanager
    def up(self, **environment):
        port, self.flower_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{port}"
        arguments = "up", "--port", port, "--flower-port", self.flower_port
        with self.start(*arguments, stderr=None, env=self.env | environment) as process:
            try:
                assert "emoglot is up" in process.stdout.readline()
                saved = (self.home.folder / "service.json").read_bytes()
                self.credentials = msgspec.json.decode(saved, type=Credentials)
                with Client(self.url, self.credentials.token) as self.client:
                    yield self
            finally:
                process.send_signal(signal.SIGINT)
                assert process.wait(90) == 0
        until(lambda: not self.processes(), 10)

    def http(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def flower(self, path):
        login = "emoglot", self.credentials.flower_password
        return httpx.get(f"http://127.0.0.1:{self.flower_port}{path}", auth=login, trust_env=False)

    def submit(self, texts, **options):
        path = write_posts(self.folder / "posts.csv", texts)
        return self.client.submit(path, **{"pipeline": "tiny"} | options)

    def finish(self, job):
        until(lambda: not self.client.job(job.id).active, 300)
        job = self.client.job(job.id)
        assert job.state == "done", job.error
        rows = list(self.client.results(job.id))
        assert job.statuses == {s: sum(r["status"] == s for r in rows) for s in job.statuses}
        assert set(job.stages.values()) == {job.posts} == {len(rows)}
        return rows
