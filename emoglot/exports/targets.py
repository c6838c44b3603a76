"""Where an export goes, and in which format."""

import bz2
import gzip
import lzma
import os
from collections.abc import Callable
from compression import zstd
from pathlib import Path
from typing import IO, Any

import msgspec

from emoglot.errors import InputError

FORMATS = ("csv", "jsonl", "parquet", "xlsx", "dta", "sav")
SELF_CONTAINED = ("parquet", "xlsx")  # they are compressed, and hold their provenance
_SUFFIXES = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl", ".pq": "parquet"}
COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 4, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=2),  # noqa: SIM115
    ".zst": lambda file: zstd.ZstdFile(file, "wb"),
}


class Target(msgspec.Struct, frozen=True):
    path: Path | None  # None is standard output
    format: str
    compression: str | None = None


def parse_target(target: str, format: str | None = None) -> Target:
    """Take the format from `format`, or else the extension. "-" is standard output, as JSONL."""
    if format is not None and format not in FORMATS:
        raise InputError(f"{format!r} is not an export format. Choose from {', '.join(FORMATS)}.")
    if target == "-":
        return Target(None, format or "jsonl")
    path = Path(target).expanduser()
    compression = path.suffix.lower() if path.suffix.lower() in COMPRESSORS else None
    suffix = (Path(path.stem) if compression else path).suffix.lower()
    format = format or _SUFFIXES.get(suffix)
    if format is None:
        raise InputError(
            f"{target} has no known extension. End it in .csv, .jsonl, .parquet, .xlsx, .dta "
            "or .sav, or name the format with --format."
        )
    if compression and format in SELF_CONTAINED:
        raise InputError(f"{target}: {format} is compressed already. Leave out {compression}.")
    return Target(path, format, compression)


def check_target(target: str, format: str | None = None) -> None:
    """Refuse, before any work is done, a target that could not be written."""
    path = parse_target(target, format).path
    if path is None:
        return
    try:
        if path.is_dir():
            raise InputError(f"{target} is a folder. Name a file in it.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{target} is read-only. Name another file.")
        if is_device(path):
            return
        folder = path.resolve().parent
        if not folder.is_dir():
            raise InputError(f"{target} cannot be written: the folder {folder} does not exist.")
    except (OSError, ValueError) as error:
        raise InputError(f"{target} cannot be written: {error}.") from error
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{target} cannot be written: the folder {folder} is read-only.")


def is_device(path: Path) -> bool:
    """Say whether this is a pipe or a device, which is written to directly, not replaced."""
    return str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())
