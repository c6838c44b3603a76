"""Finding the servers' programs, or installing conda-forge's builds of them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from emoglot import settings
from emoglot.errors import ServiceError
from emoglot_cli.stack import account

OLDEST_POSTGRES = 14
DEFAULT_POSTGRES = 18
REDIS = "8.8"
_POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
)


def postgres_folder(major: int | None) -> Path:
    """Return the folder of `postgres` and `initdb`, of the data's major version if it has one."""
    candidates = [folder for pattern in _POSTGRES_FOLDERS for folder in Path("/").glob(pattern)]
    candidates.sort(reverse=True)
    if initdb := shutil.which("initdb"):
        candidates.insert(0, Path(initdb).resolve().parent)
    for folder in candidates:
        found = _postgres_major(folder / "postgres")
        if found == major or (major is None and found >= OLDEST_POSTGRES):
            return folder
    account.make_passage(settings.cache())
    root = settings.cache() if account.can_reach(settings.cache()) else account.SHARED
    return installed(root, "postgresql", str(major or DEFAULT_POSTGRES))


def _postgres_major(program: Path) -> int:
    if not program.exists() or not account.can_reach(program):
        return 0
    printed = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    match = re.search(r"\d+", printed.stdout)
    return int(match[0]) if match else 0


def redis_server() -> Path:
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return Path(found)
    return installed(settings.cache(), "redis-server", REDIS) / "redis-server"


def installed(root: Path, package: str, version: str) -> Path:
    account.make_passage(root)
    account.make_passage(root / "servers")
    prefix = root / "servers" / f"{package}-{version}"
    whole = prefix / "installed"
    with FileLock(f"{prefix}.lock"):
        if not whole.exists():
            print(f"Installing {package} {version} from conda-forge (once)", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            command = [sys.executable, "-P", "-m", "emoglot_cli.stack.conda"]
            # In a subprocess, so that its umask can let Postgres's account read the files.
            installer = subprocess.run(
                [*command, f"{package} {version}.*", prefix],
                capture_output=True,
                text=True,
                umask=0o022,
                check=False,
            )
            if installer.returncode:
                raise ServiceError(
                    f"{package} {version} could not be installed from conda-forge. Check the "
                    f"network, or install it with your package manager.\n{installer.stderr.strip()}"
                )
            whole.touch()
    return prefix / "bin"
