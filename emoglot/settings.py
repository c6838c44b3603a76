"""The deployment, as the environment describes it. No other module reads `EMOGLOT_*`."""

import os
from pathlib import Path

import platformdirs

from emoglot.errors import InputError


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def home() -> Path:
    """The local stack's folder: its database, logs and credentials."""
    return _folder("EMOGLOT_HOME", platformdirs.user_data_path("emoglot"))


def cache() -> Path:
    """Converted models and downloaded servers. Anything in it can be made again."""
    return _folder("EMOGLOT_CACHE", platformdirs.user_cache_path("emoglot"))


def database_url() -> str | None:
    """None means the local stack."""
    return os.environ.get("EMOGLOT_DATABASE_URL") or None


def _optional_folder(variable: str) -> Path | None:
    folder = os.environ.get(variable)
    return Path(folder).expanduser().resolve() if folder else None


def database_folder() -> Path | None:
    """Where the local stack keeps Postgres's files. The stack sets this for its own processes."""
    folder = os.environ.get("EMOGLOT_DATABASE_FOLDER")
    return Path(folder) if folder else None


def required(variable: str) -> str:
    """A setting that one of the service's parts cannot start without."""
    if value := os.environ.get(variable):
        return value
    raise InputError(f"Set {variable}, or run every part on this machine with `emoglot up`.")


def redis_url() -> str | None:
    return os.environ.get("EMOGLOT_REDIS_URL") or None


def _number(variable: str, default: int) -> int:
    value = os.environ.get(variable) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise InputError(f"{variable} is {value!r}, and should be a whole number above 0.")
    return int(value)


def device() -> str:
    """Where workers run their models."""
    return os.environ.get("EMOGLOT_DEVICE") or "auto"


def worker_threads() -> int:
    return _number("EMOGLOT_WORKER_THREADS", 1)


def hand_to_worker_processes(device: str, threads: int) -> None:
    os.environ.update(EMOGLOT_DEVICE=device, EMOGLOT_WORKER_THREADS=str(threads))


def import_folder() -> Path | None:
    """The only folder on the server whose files the API's clients may name."""
    return _optional_folder("EMOGLOT_IMPORT_FOLDER")


def schedule_folder() -> Path | None:
    """It holds a folder for each owner, with the folders that their schedules may use."""
    return _optional_folder("EMOGLOT_SCHEDULE_FOLDER")


def max_upload_bytes() -> int:
    return _number("EMOGLOT_MAX_UPLOAD_BYTES", 32 << 30)


def requests_per_minute() -> int:
    return _number("EMOGLOT_REQUESTS_PER_MINUTE", 12_000)


def api_url() -> str | None:
    return os.environ.get("EMOGLOT_URL") or None


def api_token() -> str | None:
    return os.environ.get("EMOGLOT_TOKEN") or None


def environment_without(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
