"""The members of a zip, whole or cut short."""

import io
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from emoglot.corpus import limits
from emoglot.corpus.cleaning import clean_text
from emoglot.corpus.containers import Member
from emoglot.corpus.parsed import DamagedError, LimitError
from emoglot.corpus.selection import select
from emoglot.corpus.streams import BUFFER_BYTES, Allowance, Opener, section, unpacked
from emoglot.errors import InputError

ZIP = (b"PK\3\4", b"PK\5\6")


def open_zip(name: str, file: IO[bytes], allowance: Allowance) -> zipfile.ZipFile | None:
    """Return the archive, or None if it has no index. Raises LimitError if it unpacks too far."""
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile, ValueError, NotImplementedError, OSError:
        return None
    _check_count(name, len(archive.filelist))
    # zipfile never reads past a member's declared size, so the declared sizes can be trusted.
    allowance.spend(sum(entry.file_size for entry in archive.filelist))
    return archive


def zip_members(member: Member, archive: zipfile.ZipFile, notes: list[str]) -> list[Member]:
    def unpack(entry: zipfile.ZipInfo) -> IO[bytes]:
        name = f"{member.name}/{clean_text(entry.filename)}"
        if entry.flag_bits & 1:
            raise InputError(f"{name} needs a password. Unpack it first.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # With other methods, zipfile unpacks a whole block in memory, however large it is.
            raise InputError(f"{name} is not packed with the usual Deflate. Unpack it first.")
        try:
            stream = archive.open(entry)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
            raise DamagedError(f"{name} is damaged ({error}).") from error
        return unpacked(name, stream, stream)

    files = [entry for entry in archive.filelist if not entry.filename.endswith("/")]
    return _chosen(member, [(entry.filename, partial(unpack, entry)) for entry in files], notes)


def salvaged_members(
    member: Member, file: IO[bytes], cleanup: ExitStack, notes: list[str]
) -> list[Member]:
    """Return what a zip still holds when its end, with the index, was cut off."""
    store = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    files: list[tuple[str, Opener]] = []
    file.seek(0)
    while len(header := file.read(30)) == 30 and header.startswith(ZIP[0]):
        _check_count(member.name, len(files))
        flags, method, size, name_size, extra_size = struct.unpack("<6xHH8xI4xHH", header)
        name = file.read(name_size).decode(errors="replace")
        file.seek(extra_size, 1)
        if flags & 1 or (method != zipfile.ZIP_DEFLATED and (method or flags & 8)):
            break
        start, whole = store.tell(), True
        try:
            for data in _inflate(file) if method else _copy(file, size):
                member.allowance.spend(len(data))
                store.write(data)
        except EOFError, zlib.error:
            whole = False
        opener = section(store, start, store.tell() - start)
        if not name.endswith("/"):
            files.append((name, opener if whole else partial(_cut, member, name, opener)))
        if flags & 8:  # a descriptor of 12 to 24 bytes follows the data
            after = file.read(28)
            file.seek(after.find(ZIP[0]) - len(after) if ZIP[0] in after else 0, 1)
    store.flush()
    return _chosen(member, files, notes) if files else []


def _inflate(file: IO[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        if not (data := file.read(4096)):
            raise EOFError
        yield inflater.decompress(data)
    file.seek(-len(inflater.unused_data), 1)


def _copy(file: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (data := file.read(min(size, BUFFER_BYTES))):
            raise EOFError
        size -= len(data)
        yield data


class _Cut(io.BufferedReader):
    """A member whose end is missing. Reading past its last byte reports the truncation."""

    def read1(self, size: int = -1) -> bytes:
        if data := super().read1(size):
            return data
        raise EOFError


def _cut(member: Member, name: str, opener: Opener) -> IO[bytes]:
    source: Any = opener()
    return unpacked(f"{member.name}/{clean_text(name)}", _Cut(source), source)


def _chosen(member: Member, files: list[tuple[str, Opener]], notes: list[str]) -> list[Member]:
    openers: dict[str, list[Opener]] = {}  # a zip can hold one name twice
    for name, opener in files:
        openers.setdefault(clean_text(name), []).append(opener)
    chosen = select(member.name, list(openers), notes)
    siblings: dict[str, Member] = {}
    members = [
        member.inner(
            name=f"{member.name}/{name}",
            open=opener,
            found=member.found or len(chosen) > 1,
            siblings=siblings,
        )
        for name in chosen
        for opener in openers[name]
    ]
    siblings.update((inner.name, inner) for inner in members)
    return members


def _check_count(name: str, count: int) -> None:
    if count > limits.MAX_ARCHIVE_FILES:
        raise LimitError(
            f"{name} holds more than the limit of {limits.MAX_ARCHIVE_FILES:,} files. "
            "Unpack it first."
        )
