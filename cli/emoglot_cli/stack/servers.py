"""Postgres and Redis, on unix sockets."""

import re
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from emoglot.errors import ServiceError
from emoglot_cli.stack import account, binaries
from emoglot_cli.stack.home import Home
from emoglot_cli.stack.processes import Part

_POSTGRES_SETTINGS = (
    "listen_addresses=",
    "port=5432",
    "shared_buffers=256MB",
    "min_wal_size=32MB",
    # The details of an error, and its statement, can quote a post.
    "log_error_verbosity=terse",
    "log_min_error_statement=panic",
    "log_checkpoints=off",
)
_FAILURE = re.compile(r"FATAL:|PANIC:|^postgres: ")
_PASSING = re.compile(r"the database system is|terminating connection|shared memory block")


def _data_folder(home: Home) -> Path:
    folder = home.database_folder
    if folder.is_symlink() and not folder.exists():
        raise ServiceError(f"The database is gone from {folder.resolve()}. Remove {folder}.")
    if not folder.exists():
        if account.can_reach(home.folder):
            account.make_own_folder(folder)
        else:
            account.make_passage(account.SHARED)
            elsewhere = account.SHARED / home.name
            with suppress(FileExistsError):
                account.make_own_folder(elsewhere)
            folder.symlink_to(elsewhere)
    _check_usable(home, folder.resolve())
    return folder.resolve() / "data"


def _check_usable(home: Home, folder: Path) -> None:
    """Refuse the database of a home that was copied by hand, if Postgres cannot run on it."""
    advice = "To move a database between homes, use `emoglot backup` and `emoglot restore`."
    quoted, link = shlex.quote(str(folder)), shlex.quote(str(home.database_folder))
    if folder.stat().st_uid != account.uid():
        mend = f"chown -R {account.uid()} {quoted}"
        raise ServiceError(f"{folder} belongs to another account. {advice} Or run: {mend}")
    if not account.can_reach(folder):
        moved = account.SHARED / home.name
        mend = f"mkdir -p -m 711 {moved.parent} && mv {quoted} {moved} && ln -sfn {moved} {link}"
        raise ServiceError(f"Postgres's account may not enter {folder}. {advice} Or run: {mend}")
    with suppress(psutil.Error):
        running = _running_postgres(folder / "data")
        if running and str(home.sockets) not in running.cmdline():
            raise ServiceError(f"{folder} is in use by another EMOGLOT_HOME's stack. {advice}")


def prepare(home: Home) -> tuple[Path, Path, Path]:
    """Return Postgres, its data folder and Redis, installing and creating what is missing."""
    data = _data_folder(home)
    major = int((data / "PG_VERSION").read_text()) if data.exists() else None
    programs = binaries.postgres_folder(major)
    if major is None:
        draft = data.with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)
        initdb = subprocess.run(
            [
                programs / "initdb",
                draft,
                "-U",
                "emoglot",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
            ],
            capture_output=True,
            text=True,
            check=False,
            env=home.environment(),
            **account.process_options(),
        )
        if initdb.returncode:
            raise ServiceError(f"Postgres could not make {data}: {initdb.stderr.strip()}")
        draft.rename(data)
    return programs / "postgres", data, binaries.redis_server()


def parts(home: Home) -> list[Part]:
    """Remove any process and socket that a killed stack left, and return the two servers."""
    postgres, data, redis = prepare(home)
    _end_stale_postgres(data)
    home.make_sockets_folder()
    for stale in home.sockets.iterdir():
        stale.unlink()
    # Neither server starts under a locale that is not installed.
    environment = {"env": home.environment() | {"LC_ALL": "C"}}
    options = [f"--{setting}" for setting in _POSTGRES_SETTINGS]
    # A longer write-ahead log writes faster, but must not be what fills a small disk.
    options.append(f"--max_wal_size={min(max(shutil.disk_usage(data).free >> 24, 32), 512)}MB")
    return [
        Part(
            home,
            "postgres",
            [postgres, "-D", data, "-k", home.sockets, *options],
            signal.SIGINT,
            account.process_options() | environment,
        ),
        Part(
            home,
            "redis",
            [redis, "--port", "0", "--unixsocket", home.sockets / "redis.sock", "--save", ""],
            options=environment,
        ),
    ]


def log_length(home: Home) -> int:
    log = home.log("postgres")
    return log.stat().st_size if log.exists() else 0


def check_start(home: Home, log_start: int) -> None:
    """Raise the cause if Postgres has failed to start three times since its log had this length."""
    with suppress(FileNotFoundError), home.log("postgres").open(errors="replace") as log:
        log.seek(log_start)
        failures = [line for line in log if _FAILURE.search(line) and not _PASSING.search(line)]
        if len(failures) >= 3:
            raise ServiceError(f"Postgres does not start: {failures[-1].strip()}\nSee {log.name}")


def _end_stale_postgres(data: Path) -> None:
    """Stop a Postgres that outlived its supervisor, and remove its pid file.

    After a power cut that pid may be another program's, and Postgres would refuse to start.
    """
    if process := _running_postgres(data):
        with suppress(psutil.Error):
            family = [process, *process.children()]
            process.send_signal(signal.SIGQUIT)
            for survivor in psutil.wait_procs(family, timeout=10)[1]:
                survivor.kill()
    (data / "postmaster.pid").unlink(missing_ok=True)


def _running_postgres(data: Path) -> psutil.Process | None:
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int((data / "postmaster.pid").read_text().partition("\n")[0]))
        if str(data) in process.cmdline():
            return process
    return None
