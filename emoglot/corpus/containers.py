"""A file that may lie inside archives, and its decompression."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from compression import zstd
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import IO, Any

from emoglot.corpus import limits
from emoglot.corpus.parsed import DamagedError, LimitError
from emoglot.corpus.streams import BUFFER_BYTES, Allowance, Opener, read_up_to, spool, unpacked

_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: limits.ZSTD_WINDOW_LOG}
_CODECS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): lambda file: gzip.GzipFile(fileobj=file),
    tuple(b"BZh%d%s" % (n, mark) for n in range(1, 10) for mark in (b"1AY&", b"\x17rE8")): (
        bz2.BZ2File
    ),
    (b"\xfd7zXZ\0",): lzma.LZMAFile,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): lambda file: zstd.ZstdFile(file, options=_WINDOW),
}


@dataclass(frozen=True)
class Member:
    """A file on disk or inside an archive."""

    name: str
    open: Opener
    allowance: Allowance
    found: bool = False  # in a folder or an archive, and not named by the user
    depth: int = 0
    siblings: dict[str, Member] = field(default_factory=dict, repr=False)

    def head(self, size: int = 512) -> bytes:
        with self.open() as file:
            return read_up_to(file, size)

    def seekable(self, cleanup: ExitStack) -> IO[bytes]:
        file = cleanup.enter_context(self.open())
        return file if file.seekable() else cleanup.enter_context(spool(file, cleanup)())

    def inner(self, **changes: Any) -> Member:
        if self.depth == limits.MAX_CONTAINERS:
            raise LimitError(
                f"{self.name} is packed deeper than the limit of {limits.MAX_CONTAINERS} layers. "
                "Unpack it first."
            )
        return replace(self, depth=self.depth + 1, **changes)


def decompressed(member: Member) -> Member:
    """Take off any compression, which is known by its first bytes and not by its name."""
    head = member.head()
    for marks, codec in _CODECS.items():
        if head.startswith(marks):
            return decompressed(_decompress(member, codec))
    return member


def _decompress(member: Member, codec: Callable[[IO[bytes]], Any]) -> Member:
    spent = 0

    def reached(position: int) -> None:
        nonlocal spent
        member.allowance.spend(max(0, position - spent))
        spent = max(spent, position)

    def unpack(source: IO[bytes]) -> IO[bytes]:
        return unpacked(member.name, codec(source), source, reached)

    # A small file can be made to expand to terabytes. Decompressing is far faster than parsing,
    # so keep decompressing while the ratio is too high: such a file then meets the limit early.
    source = member.open()
    with unpack(source) as stream, suppress(DamagedError):
        while stream.read(BUFFER_BYTES):
            taken = source.tell() - 4 * BUFFER_BYTES if source.seekable() else 0
            if spent < limits.MAX_EXPANSION * taken or (not taken and spent > 1 << 27):
                break
    return member.inner(open=lambda: unpack(member.open()))
