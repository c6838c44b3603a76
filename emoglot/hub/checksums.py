"""Telling whether the files of a cached folder are still as they were written."""

import zlib
from pathlib import Path

import msgspec

_LISTING = ".checksums.json"


class _Entry(msgspec.Struct):
    size_bytes: int
    modified_ns: int
    crc32: int


def write_checksums(folder: Path) -> None:
    entries = {
        str(path.relative_to(folder)): _Entry(stat.st_size, stat.st_mtime_ns, _crc32(path))
        for path in folder.rglob("*")
        if path.is_file() and (stat := path.stat())
    }
    (folder / _LISTING).write_bytes(msgspec.json.encode(entries))


def is_intact(folder: Path) -> bool:
    """A file is read only if its time has changed, so the usual check costs almost nothing."""
    try:
        entries = msgspec.json.decode((folder / _LISTING).read_bytes(), type=dict[str, _Entry])
        return all(_matches(folder / name, entry) for name, entry in entries.items())
    except OSError, msgspec.DecodeError:
        return False


def _matches(path: Path, entry: _Entry) -> bool:
    stat = path.stat()
    return stat.st_size == entry.size_bytes and (
        stat.st_mtime_ns == entry.modified_ns or _crc32(path) == entry.crc32
    )


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
