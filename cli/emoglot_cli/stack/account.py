"""The account that Postgres runs as. Postgres refuses root, so root uses another account."""

import os
import pwd
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

# Holds Postgres's programs and data when its account may not enter root's folders.
SHARED = Path("/var/lib/emoglot")


@cache
def borrowed() -> pwd.struct_passwd | None:
    """Return the account that root runs Postgres as, or None if we are not root."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def uid() -> int:
    return account.pw_uid if (account := borrowed()) else os.geteuid()


def process_options() -> dict[str, Any]:
    """Arguments for `subprocess`."""
    if (account := borrowed()) is None:
        return {}
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "cwd": "/"}


def can_reach(path: Path) -> bool:
    """Whether the account may enter this folder, or run this program."""
    if borrowed() is None:
        return True
    return subprocess.run(["test", "-x", path], check=False, **process_options()).returncode == 0


def make_own_folder(path: Path) -> None:
    """Make a new folder that only the account may enter."""
    path.mkdir(mode=0o700)
    if account := borrowed():
        os.chown(path, account.pw_uid, account.pw_gid)


def make_passage(path: Path) -> None:
    """Make a folder that the account may pass through. One that exists is left as it is."""
    if not path.is_dir():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if borrowed():
            path.chmod(0o711)
