"""The files behind a user's paths, globs, folders and pipes."""

import glob
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from emoglot.corpus.cleaning import clean_text
from emoglot.corpus.selection import companions, select
from emoglot.corpus.streams import Opener, spool
from emoglot.corpus.summary import InputFile
from emoglot.errors import InputError


@dataclass(frozen=True)
class Input:
    name: str
    open: Opener
    found: bool = False  # in a folder, and not named by the user
    path: Path | None = None

    def fingerprint(self) -> InputFile:
        with readable(self.name), self.open() as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            return InputFile(self.name, sha256, file.tell())


@contextmanager
def readable(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from error


def find_inputs(
    paths: Sequence[str | Path], root: Path | None, cleanup: ExitStack, notes: list[str]
) -> list[Input]:
    """Return each file once, in the order given, and a folder's files by name."""
    if not paths:
        raise InputError("Name at least one file or folder of posts.")
    root = root and root.resolve()
    named = [path for given in paths for path in _expand(given, root)]
    on_disk = [path.parent for path in named if path and (path.is_file() or path.is_dir())]
    base = root or Path(os.path.commonpath(on_disk or [Path("/")]))
    inputs: dict[Path | None, Input] = {}

    def add(path: Path, found: bool) -> None:
        name = clean_text(os.path.relpath(path, base))
        real = _inside(path, root, name)
        inputs.setdefault(real, Input(name, lambda: path.open("rb"), found, real))

    for path in dict.fromkeys(named):
        with readable(path.name if path else "Standard input"):
            if path is None:
                inputs[None] = Input("stdin", spool(sys.stdin.buffer, cleanup))
            elif path.is_dir():
                folder = clean_text(os.path.relpath(path, base))
                for name in select(folder, list(_walk(path, root)), notes):
                    add(path / name, True)
            elif path.is_file():
                add(path, False)
                for beside in companions(path.name):
                    if path.with_name(beside).is_file():
                        add(path.with_name(beside), True)
            elif root:
                raise InputError(f"{os.path.relpath(path, root)} is not a file or a folder.")
            else:
                with path.open("rb") as pipe:
                    inputs[path] = Input(clean_text(path.name), spool(pipe, cleanup))
    return list(inputs.values())


def _expand(given: str | Path, root: Path | None) -> Sequence[Path | None]:
    name = clean_text(str(given))
    if not name or "\0" in str(given):
        raise InputError(f"{name!r} is not a path.")
    if root:
        matches = [_inside(root / given, root, name)]
    elif str(given) == "-":
        return [None]
    else:
        pattern = os.path.expanduser(given)  # noqa: PTH111
        literal = os.path.lexists(pattern)
        found = [pattern] if literal else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        matches = [Path(match).absolute() for match in found]
        matches = [path.resolve() if ".." in path.parts else path for path in matches]
    with readable(name):
        if not matches or not all(path.exists() for path in matches):
            raise InputError(f"{name} does not exist.")
    return matches


def _inside(path: Path, root: Path | None, name: str) -> Path:
    try:
        real = Path(os.path.realpath(path))
    except ValueError:
        raise InputError(f"{name!r} is not a path.") from None
    if root and not real.is_relative_to(root):
        raise InputError(f"{name} is outside the folder that may be read.")
    return real


def _walk(folder: Path, root: Path | None) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        here = Path(parent)
        real = _inside(here, root, clean_text(os.path.relpath(here, root or folder)))
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in files:
            # A broken link is kept so that it is reported. A pipe is left out: it may never end.
            if (here / name).is_file() or not (here / name).exists():
                yield str((here / name).relative_to(folder))
