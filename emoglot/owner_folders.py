"""The folders that an owner's schedules may use: `EMOGLOT_SCHEDULE_FOLDER/OWNER/NAME`.

The operator may make `OWNER` a link. Below it no link is followed, and everything is opened
relative to an open folder, so a link that is put in place after a check leads nowhere either.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from emoglot import settings
from emoglot.corpus import clean_text
from emoglot.errors import InputError


def allowed(owner: str) -> list[str]:
    if (root := settings.schedule_folder()) is None:
        return []
    try:
        # An owner may be named "..", and some file systems would give Ada the folder of ada.
        if owner not in (path.name for path in root.iterdir()):
            return []
        with os.scandir(root / owner) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise InputError(f"The folders of {owner} cannot be listed: {error.strerror}.") from None
    return sorted(name for name in names if name[0] != "." and name == clean_text(name))


def require(owner: str, name: str) -> None:
    if name not in (names := allowed(owner)):
        raise InputError(
            f"{owner} has no folder {name!r}"
            + (f", only {', '.join(names)}. " if names else ". ")
            + "The operator makes the folders that schedules may use."
        )


@contextmanager
def opened(owner: str, name: str) -> Iterator[int]:
    """Yield the descriptor of one of the owner's folders."""
    require(owner, name)
    with subfolder(None, f"{settings.schedule_folder()}/{owner}/{name}", name) as descriptor:
        yield descriptor


@contextmanager
def subfolder(parent: int | None, path: str, shown: str) -> Iterator[int]:
    """Yield a folder's descriptor, unless it is a link. Messages call it `shown`."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    except OSError as error:
        raise InputError(f"The folder {shown} cannot be opened: {error.strerror}.") from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)
