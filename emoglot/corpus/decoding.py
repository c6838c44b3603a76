"""A file's bytes as text, and its text as lines of bounded length."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

lazy import chardet

from emoglot.corpus.containers import Member
from emoglot.corpus.limits import MAX_RECORD_CHARS
from emoglot.corpus.parsed import DamagedError, ParsedTable, Record
from emoglot.corpus.selection import suffix
from emoglot.corpus.streams import read_up_to
from emoglot.errors import InputError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".js")
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = [f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)] + ["gb18030", "big5"]
_BLOCK_BYTES = 1 << 20
_SAMPLED_BLOCKS = 64


@dataclass(frozen=True)
class Text:
    member: Member
    encoding: str
    misencoded: bool = False

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.member.open(), self.encoding, "replace", newline="")

    def head(self, size: int = 1 << 18) -> str:
        return self.member.head(size).decode(self.encoding, "replace").lstrip("\ufeff\0")

    def lines(self) -> Iterator[str | None]:
        """Yield each line with its ending, and None for a line past the limit."""
        with self.open() as file:
            readline = file.readline
            while line := readline(MAX_RECORD_CHARS):
                if len(line) < MAX_RECORD_CHARS or line[-1] in "\r\n":
                    # Joining files leaves byte-order marks at the start of later lines too.
                    yield line if line[0] != "\ufeff" else line[1:]
                    continue
                while line and line[-1] not in "\r\n":
                    line = readline(MAX_RECORD_CHARS)
                yield None

    def table(
        self, format: str, records: Callable[[], Iterator[Record]], **more: Any
    ) -> ParsedTable:
        how = format if self.encoding.startswith("utf-8") else f"{format} in {self.encoding}"
        return ParsedTable(self.member.name, how, records, misencoded=self.misencoded, **more)


def as_text(member: Member, encoding: str | None) -> Text:
    if encoding:
        return Text(member, encoding.lower())

    # JSON is Unicode by its standard.
    is_json = suffix(member.name) in JSON_SUFFIXES or member.head().startswith((b'{"', b"[{"))
    sample = _sample(member, 1 if is_json else _SAMPLED_BLOCKS)
    found = chardet.detect(
        sample,
        include_encodings=_UNICODE if is_json else _UNICODE + _WINDOWS,
        no_match_encoding=None,
        max_bytes=len(sample) or 1,
    )["encoding"]
    text = Text(member, (found or "utf-8").lower())
    if found and text.encoding.startswith("utf"):
        return text
    sound, stray = _count_utf8(sample)
    # No one encoding reads a file that is partly UTF-8, and a code page would garble all of it.
    # Chinese or Thai in a code page is often valid UTF-8 by chance, so more is asked there.
    if found and sound >= stray * (1 if "windows" in text.encoding else 3) > 0:
        raise InputError(
            f"{member.name} seems to mix UTF-8 with bytes in another encoding. Name one with "
            "--encoding; with utf-8, the other bytes become U+FFFD."
        )
    return Text(member, text.encoding, misencoded=not found and stray > 0)


def _sample(member: Member, blocks: int) -> bytes:
    """Return the first lines that are not plain ASCII. The others would drown them out."""
    lines: list[bytes] = []
    with member.open() as file, suppress(DamagedError):
        for _ in range(blocks):
            block = read_up_to(file, _BLOCK_BYTES)
            if not lines or not block.isascii():
                lines += block.splitlines(keepends=True)
            if not block or not block.isascii():
                break
    telling = [line for line in lines if not line.isascii() or b"\0" in line]
    return b"".join(telling)[:_BLOCK_BYTES]


def _count_utf8(sample: bytes) -> tuple[int, int]:
    """Return the numbers of UTF-8 characters past ASCII, and of bytes that are not UTF-8."""
    decoded = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    stray = len(re.findall("[\udc80-\udcff]", decoded))
    return len(decoded) - len(decoded.encode("ascii", "ignore")) - stray, stray
