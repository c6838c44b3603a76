"""Byte streams that can be opened many times, and that raise DamagedError when corrupt."""

import io
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from compression import zstd
from contextlib import ExitStack
from typing import IO, Any

from emoglot.corpus.limits import EXPANSION_FLOOR_BYTES, MAX_EXPANSION
from emoglot.corpus.parsed import DamagedError, LimitError

Opener = Callable[[], IO[bytes]]
BUFFER_BYTES = 1 << 16
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


class Allowance:
    """The bytes that one input may unpack to, over all its members and layers."""

    def __init__(self, name: str, size_bytes: int) -> None:
        self.name = name
        self.left = self.total = EXPANSION_FLOOR_BYTES + MAX_EXPANSION * size_bytes

    def spend(self, size_bytes: int) -> None:
        self.left -= size_bytes
        if self.left < 0:
            raise LimitError(
                f"{self.name} expands past the limit of {self.total >> 20:,} MiB, which is "
                f"{MAX_EXPANSION} times its size plus {EXPANSION_FLOOR_BYTES >> 20} MiB. "
                "If you trust it, unpack it first."
            )


class _Unpacking(io.RawIOBase):
    """A decompressor's output, up to the last good byte."""

    def __init__(
        self, name: str, stream: Any, source: IO[bytes], reached: Callable[[int], None]
    ) -> None:
        self._name, self._stream, self._source, self._reached = name, stream, source, reached
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(min(len(buffer), BUFFER_BYTES))
        except _DAMAGE as error:
            cause = "is truncated" if isinstance(error, EOFError) else f"is damaged ({error})"
            raise DamagedError(f"{self._name} {cause}.") from error
        buffer[: len(data)] = data
        self._position += len(data)
        self._reached(self._position)
        return len(data)

    def close(self) -> None:
        self._stream.close()
        self._source.close()
        super().close()


def unpacked(
    name: str, stream: Any, source: IO[bytes], reached: Callable[[int], None] = lambda _: None
) -> IO[bytes]:
    """Buffer a decompressor that reads `source`. `reached` is told the bytes unpacked so far."""
    return io.BufferedReader(_Unpacking(name, stream, source, reached), BUFFER_BYTES)


class _Slice(io.RawIOBase):
    """Part of an open file, with a position of its own."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._position = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._size - self._position)
        if wanted <= 0:
            return 0
        data = os.pread(self._file.fileno(), wanted, self._start + self._position)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def section(file: IO[bytes], start: int, size: int) -> Opener:
    return lambda: io.BufferedReader(_Slice(file, start, size), BUFFER_BYTES)


def spool(stream: IO[bytes], cleanup: ExitStack) -> Opener:
    """Copy a stream to a file that lasts as long as `cleanup`."""
    # The file has no name, so even kill -9 leaves no copy of the posts behind.
    file = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, file, 1 << 20)
    file.flush()
    return section(file, 0, file.tell())


def read_up_to(stream: Any, size: int) -> bytes:
    """Read `size` bytes, or what there is before the end or before any damage."""
    data = bytearray()
    try:
        while len(data) < size and (chunk := stream.read1(size - len(data))):
            data += chunk
    except DamagedError:
        if not data:
            raise
    return bytes(data)
