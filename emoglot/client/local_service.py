"""How `emoglot up` tells the clients in its `EMOGLOT_HOME` where it is and how to sign in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from filelock import FileLock, Timeout

from emoglot import settings
from emoglot.errors import ConflictError


class Credentials(msgspec.Struct, frozen=True):
    url: str
    token: str
    flower_password: str


def _lock() -> FileLock:
    return FileLock(settings.home() / "up.lock", mode=0o600)


@contextmanager
def only_one() -> Iterator[None]:
    """Hold the lock that allows only one `emoglot up` in this `EMOGLOT_HOME`."""
    try:
        held = _lock().acquire(timeout=1)
    except Timeout:
        raise ConflictError(f"`emoglot up` is already running in {settings.home()}.") from None
    with held:
        yield


def save(credentials: Credentials) -> None:
    draft = settings.home() / "service.json.new"
    with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(msgspec.json.encode(credentials))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(draft.with_suffix(""))


def saved() -> Credentials | None:
    path = settings.home() / "service.json"
    return msgspec.json.decode(path.read_bytes(), type=Credentials) if path.exists() else None


def running() -> Credentials | None:
    """Return the credentials, or None if the service has stopped and its port could be reused."""
    if (credentials := saved()) is None:
        return None
    try:
        with _lock().acquire(timeout=0):
            return None
    except Timeout:
        return credentials
