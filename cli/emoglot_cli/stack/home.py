"""The local stack's files."""

import hashlib
import secrets
import stat
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from emoglot import settings
from emoglot.errors import ServiceError
from emoglot_cli.stack import account


@dataclass(frozen=True)
class Home:
    folder: Path
    name: str  # random, and different for a copy of the folder

    @classmethod
    def open(cls, folder: Path | None = None) -> Home:
        folder = folder or settings.home()
        try:
            account.make_passage(folder)
            folder = folder.resolve()
            for part in "locks", "logs":
                (folder / part).mkdir(mode=0o700, exist_ok=True)
            with FileLock(folder / "locks" / "name"):
                salt = folder / "locks" / "salt"
                if not salt.exists():
                    salt.write_text(secrets.token_hex())
                name = hashlib.sha256(salt.read_bytes() + bytes(folder)).hexdigest()[:20]
        except OSError as error:
            raise ServiceError(
                f"{folder} cannot be used: {error.strerror}. Name a folder in EMOGLOT_HOME."
            ) from None
        return cls(folder, name)

    def lock(self, name: str) -> Path:
        return self.folder / "locks" / name

    def log(self, part: str) -> Path:
        return self.folder / "logs" / f"{part}.log"

    @property
    def database_folder(self) -> Path:
        return self.folder / "postgres"

    @property
    def sockets(self) -> Path:
        # Not in the home, because a socket's path is limited to about 100 bytes.
        return Path("/tmp") / f"emoglot-{self.name}"

    def make_sockets_folder(self) -> None:
        """The servers ask for no password, so this folder is what keeps other users out."""
        try:
            account.make_own_folder(self.sockets)
        except FileExistsError:
            found = self.sockets.lstat()
            if found.st_uid != account.uid() or found.st_mode & 0o7777 != 0o700:
                raise ServiceError(f"{self.sockets} is not private. Remove it.") from None
            if not stat.S_ISDIR(found.st_mode):
                raise ServiceError(f"{self.sockets} is not a folder. Remove it.") from None

    @property
    def database_url(self) -> str:
        return f"postgresql://emoglot@/postgres?host={self.sockets}&port=5432"

    @property
    def redis_url(self) -> str:
        return f"redis+socket://{self.sockets}/redis.sock"

    def environment(self) -> dict[str, str]:
        """The environment of the stack's processes, without the user's own server settings."""
        return settings.environment_without("CELERY_", "PG") | {
            "EMOGLOT_HOME": str(self.folder),
            "EMOGLOT_CACHE": str(settings.cache()),
            "EMOGLOT_IMPORT_FOLDER": str(settings.import_folder() or ""),
            "EMOGLOT_SCHEDULE_FOLDER": str(settings.schedule_folder() or ""),
            "EMOGLOT_DATABASE_URL": self.database_url,
            "EMOGLOT_DATABASE_FOLDER": str(self.database_folder),
            "EMOGLOT_REDIS_URL": self.redis_url,
        }
