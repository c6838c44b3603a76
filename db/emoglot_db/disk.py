"""The free space on the disk of the local stack's database.

With no room at all, Postgres stops and cannot start again. So jobs and uploads stop earlier. In
case another program fills the disk, a reserve file keeps room that `emoglot reclaim` can release.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from emoglot.errors import ServiceError

MIN_FREE_BYTES = 64 << 20
RESERVE_BYTES = 64 << 20
POSTGRES_NEEDS_BYTES = 20 << 20  # a new file of its write-ahead log, and a little more


@dataclass(frozen=True)
class Disk:
    folder: Path | None  # None when the database is not ours, and its disk cannot be seen

    def free_bytes(self) -> float:
        if self.folder is None or not self.folder.exists():
            return float("inf")
        return shutil.disk_usage(self.folder).free

    def problem(self) -> str | None:
        """Say so if the disk is too full for more results. A released reserve is not for those."""
        if self.folder is None:
            return None
        free, reserved = self.free_bytes(), (self.folder / "reserve").exists()
        if free >= (needed := MIN_FREE_BYTES + (0 if reserved else RESERVE_BYTES)):
            return None
        return (
            f"The disk that holds {self.folder.resolve()} is full: {free // 2**20} MB are free, "
            f"and jobs need {needed >> 20}. "
            "Free some of it, or delete old jobs with `emoglot reclaim --older-than DAYS`."
        )

    def require_room(self) -> None:
        if problem := self.problem():
            raise ServiceError(problem)

    def keep_reserve(self) -> None:
        """Make the reserve file if it is missing and there is room for it."""
        if self.folder is None or (self.folder / "reserve").exists() or self.problem():
            return
        with suppress(OSError), (self.folder / "reserve").open("wb") as file:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)
            else:  # macOS
                file.write(bytes(RESERVE_BYTES))

    def release_reserve(self) -> None:
        if self.folder is not None and self.problem():
            (self.folder / "reserve").unlink(missing_ok=True)
