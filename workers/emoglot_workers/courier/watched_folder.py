"""The files in a watched folder. Nothing outside it is opened, whatever links it holds."""

import errno
import hashlib
import os
import posixpath
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import PurePosixPath

from emoglot.corpus import clean_text
from emoglot.corpus.inputs import Input, readable
from emoglot.corpus.parsed import NotPostsError
from emoglot.corpus.selection import companions, select
from emoglot.corpus.streams import section
from emoglot.errors import InputError
from emoglot.owner_folders import subfolder

MAX_DEPTH = 32


@dataclass(frozen=True)
class Arrival:
    """A file of posts, then any files that complete them, as they were when they were listed."""

    files: dict[str, os.stat_result]

    @property
    def name(self) -> str:
        return clean_text(next(iter(self.files)))

    @property
    def signature(self) -> str:
        """It changes when a file is written to, replaced or renamed."""
        marks = [(name, *_marks(found)) for name, found in self.files.items()]
        return hashlib.sha256(ascii(marks).encode()).hexdigest()

    def unchanged_seconds(self) -> float:
        # Not the time of modification, which copying tools set to the original's.
        return time.time() - max(found.st_ctime for found in self.files.values())


def _marks(found: os.stat_result) -> tuple[int, ...]:
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns


class WatchedFolder:
    """`notes` and `problems` say what was left out of the listing."""

    def __init__(self, descriptor: int, name: str) -> None:
        self._descriptor, self._name = descriptor, name
        self.notes: list[str] = []
        self.problems: list[str] = []

    def arrivals(self) -> list[Arrival]:
        """Return what `emoglot label FOLDER` would read, in its order."""
        found = dict(self._walk(self._descriptor, ""))
        try:
            chosen = select(self._name, list(found), self.notes)
        except NotPostsError as error:
            self.notes.append(str(error))
            return []
        groups = {name: [path for path in _beside(name) if path in found] for name in chosen}
        attached = {path for group in groups.values() for path in group}
        return [
            Arrival({path: found[path] for path in (name, *group)})
            for name, group in groups.items()
            if name not in attached
        ]

    def _walk(self, folder: int, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
        for name in os.listdir(folder):
            if name.startswith("."):
                continue
            path = prefix + name
            shown = clean_text(path)
            try:
                with readable(shown):
                    found = os.lstat(name, dir_fd=folder)
                    if stat.S_ISREG(found.st_mode):
                        yield path, found
                    elif stat.S_ISLNK(found.st_mode):
                        self._pass_link(shown, prefix, os.readlink(name, dir_fd=folder))
                    elif not stat.S_ISDIR(found.st_mode):
                        self.notes.append(f"{shown} is a pipe or a device, and was passed over.")
                    elif prefix.count("/") >= MAX_DEPTH:
                        raise InputError(f"{shown} is more than {MAX_DEPTH} folders deep.")
                    else:
                        with subfolder(folder, name, shown) as inner:
                            yield from self._walk(inner, f"{path}/")
            except InputError as error:
                if not isinstance(error.__cause__, FileNotFoundError):  # else it was just removed
                    self.problems.append(str(error))

    def _pass_link(self, shown: str, prefix: str, target: str) -> None:
        """A link such as latest.csv loses nothing, since its target is read under its own name."""
        if posixpath.normpath(posixpath.join(prefix, target)).partition("/")[0] in ("", ".."):
            raise InputError(f"{shown} is a link, which is not followed. Put the file itself here.")
        self.notes.append(f"{shown} is a link within the folder, and was passed over.")

    def open(self, arrival: Arrival, cleanup: ExitStack) -> list[Input]:
        inputs = []
        for path, found in arrival.files.items():
            with readable(name := clean_text(path)):
                file = cleanup.enter_context(os.fdopen(self._open(path), "rb"))
            inputs.append(Input(name, section(file, 0, found.st_size), found=True))
        return inputs

    def has_changed(self, arrival: Arrival) -> bool:
        for path, listed in arrival.files.items():
            try:
                if _marks(os.lstat(path, dir_fd=self._descriptor)) != _marks(listed):
                    return True
            except OSError as error:
                return error.errno == errno.ENOENT
        return False

    def _open(self, path: str) -> int:
        *folders, name = PurePosixPath(path).parts
        with ExitStack() as cleanup:
            parent = self._descriptor
            for folder in folders:
                parent = cleanup.enter_context(subfolder(parent, folder, clean_text(folder)))
            # Without O_NONBLOCK, a pipe that had taken the file's place would never open.
            return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)


def _beside(path: str) -> list[str]:
    folder, name = posixpath.split(path)
    names = list(companions(name))
    if names and name.startswith("data_"):  # academictwitteR's, which is not a file of posts
        names.append(name.replace("data", "errors"))
    return [posixpath.join(folder, other) for other in names]
