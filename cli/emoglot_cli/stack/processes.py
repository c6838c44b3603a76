"""Child processes that are restarted when they die or freeze, and that end with their parent."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from emoglot_cli.stack.home import Home

FROZEN_SECONDS = 4
MAX_LOG_BYTES = 10 << 20
# Each part has this shell script beside it, reading a pipe from the parent. The pipe closes when
# the parent ends, even by `kill -9`, and the script then stops the part's process group.
_GUARD = 'read _; kill -s "$2" "$1"; kill -s TERM -- "-$1"; sleep 1; kill -s KILL -- "-$1"'


@dataclass
class Part:
    home: Home
    name: str
    command: Sequence[str | Path]
    stop_signal: signal.Signals = signal.SIGKILL
    options: dict[str, Any] = field(default_factory=dict)
    _processes: tuple[subprocess.Popen[bytes], subprocess.Popen[bytes]] | None = None
    _started_at: float = float("-inf")
    _pause_seconds: float = 0

    @property
    def pid(self) -> int | None:
        return self._processes[0].pid if self._processes else None

    def keep_running(self) -> bool:
        """Start the part unless it runs. Return whether it was found dead."""
        died = self._processes is not None and self._processes[0].poll() is not None
        if died:
            self.stop()
            brief = time.monotonic() - self._started_at < 10
            self._pause_seconds = min(2 * self._pause_seconds + 0.5, 8) if brief else 0
        if self._processes is None and time.monotonic() - self._started_at >= self._pause_seconds:
            self._start()
        return died

    def _start(self) -> None:
        log = self.home.log(self.name)
        if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
            log.replace(log.with_suffix(".old"))
        options: dict[str, Any] = {"cwd": self.home.folder, "env": self.home.environment()}
        options |= self.options
        with log.open("ab") as output:
            streams: dict[str, Any] = {"stdout": output, "stderr": subprocess.STDOUT}
            process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, start_new_session=True, **streams, **options
            )
            guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "guard", str(process.pid), self.stop_signal.name[3:]],
                stdin=subprocess.PIPE,
                start_new_session=True,
                **streams,
            )
        self._processes, self._started_at = (process, guard), time.monotonic()

    def stop(self) -> None:
        if self._processes is None:
            return
        (process, guard), self._processes = self._processes, None
        process.send_signal(self.stop_signal)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        with suppress(ProcessLookupError, PermissionError):
            # SIGTERM first, so that a pool's resource tracker can remove its files from /dev/shm.
            os.killpg(process.pid, signal.SIGTERM)
            deadline = time.monotonic() + 1
            while _members({process.pid}) and time.monotonic() < deadline:
                time.sleep(0.01)
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        guard.kill()
        guard.communicate()


def emoglot_part(home: Home, name: str, *arguments: str, **environment: str) -> Part:
    """A part that is an `emoglot` command. Its state is in Postgres, so it is simply killed."""
    command = [sys.executable, "-P", "-m", "emoglot_cli", *arguments]
    return Part(home, name, command, options={"env": home.environment() | environment})


class FreezeWatch:
    """Kills the parts' processes that stay stopped, as by SIGSTOP, so that they are replaced."""

    def __init__(self) -> None:
        self._stopped: set[psutil.Process] = set()
        self._checked_at = time.monotonic()

    def check(self, parts: Iterable[Part]) -> None:
        if time.monotonic() - self._checked_at < FROZEN_SECONDS:
            return
        self._checked_at = time.monotonic()
        members = _members({part.pid for part in parts})
        stopped = {process for process, status in members if status == psutil.STATUS_STOPPED}
        for process in stopped & self._stopped:
            with suppress(psutil.Error):
                process.kill()
        self._stopped = stopped


def _members(groups: set[int | None]) -> list[tuple[psutil.Process, str]]:
    """Return the living processes of these process groups, with their statuses."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) in groups and (status := process.status()) != "zombie":
                found.append((process, str(status)))
    return found
