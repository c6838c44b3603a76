"""A file's bytes as text, and its text as lines of bounded length."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

lazy import chardet

from emoglot.corpus.containers import Member
from emoglot.corpus.limits import MAX_RECORD_CHARS
from emoglot.corpus.parsed import DamagedError, ParsedTable, Record
from emoglot.corpus.selection import suffix
from emoglot.errors import InputError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".js")
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WIDE = ["cp932", "cp949", "gb18030", "big5hkscs"]  # their bytes are often valid UTF-8 by chance
_RARE = ["mac-roman", "cp850", "cp866", "koi8-r"]  # considered only where one of them fits best
_CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1259), 874)] + _WIDE + _RARE
_DETECTED_BYTES = 1 << 18
_ENOUGH_BYTES = 100


@dataclass(frozen=True)
class Text:
    member: Member
    encoding: str
    errors: str = "strict"

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        try:
            with io.TextIOWrapper(
                self.member.open(), self.encoding, self.errors, newline=""
            ) as file:
                yield file
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise DamagedError(
                    f"{self.member.name} is truncated in the middle of a character. If it is not "
                    f"in {self.encoding}, name its encoding with --encoding."
                ) from None
            before = error.object[: error.start].decode(self.encoding, "ignore")[-30:]
            raise InputError(
                f"{self.member.name} has a byte that is not {self.encoding}, after {before!r}. "
                "Name its encoding with --encoding, such as cp1252. With --encoding "
                f"{self.encoding}, such bytes become U+FFFD."
            ) from None

    def head(self, size: int = 1 << 18) -> str:
        return self.member.head(size).decode(self.encoding, "replace").lstrip("\ufeff\0")

    def lines(self, *, keep_marks: bool = False) -> Iterator[str | None]:
        """Yield each line with its ending, and None for a line past the limit.

        Joining files leaves byte-order marks at the start of later lines, where they are dropped.
        """
        with self.open() as file:
            readline = file.readline
            while line := readline(MAX_RECORD_CHARS):
                if len(line) < MAX_RECORD_CHARS or line[-1] in "\r\n":
                    yield line if line[0] != "\ufeff" or keep_marks else line[1:]
                    continue
                while line and line[-1] not in "\r\n":
                    line = readline(MAX_RECORD_CHARS)
                yield None

    def table(
        self, format: str, records: Callable[[], Iterator[Record]], **more: Any
    ) -> ParsedTable:
        how = format if self.encoding.startswith("utf-8") else f"{format} in {self.encoding}"
        return ParsedTable(self.member.name, how, records, **more)


def as_text(member: Member, encoding: str | None) -> Text:
    """Use the encoding that the user named, or else the one that the file's start shows."""
    if encoding:
        return Text(member, encoding.lower(), "replace")
    head = member.head(_DETECTED_BYTES)
    if head.isascii() and b"\0" not in head:
        return Text(member, "utf-8")
    # JSON is Unicode by its standard.
    is_json = suffix(member.name) in JSON_SUFFIXES or head.startswith((b'{"', b"[{"))
    candidates = chardet.detect_all(
        head,
        ignore_threshold=True,
        max_bytes=len(head),
        compat_names=False,
        include_encodings=_UNICODE if is_json else _UNICODE + _CODE_PAGES,
        no_match_encoding=None,
    )
    scores = {c["encoding"]: c["confidence"] for c in candidates if c["encoding"]}
    best = max(scores, key=lambda name: (scores[name], name == "cp1252"), default="utf-8")
    if head.isascii() and not best.startswith("utf"):  # it has a NUL, but is not UTF-16
        best = "utf-8"
    # One stray byte rules UTF-8 out for chardet, and a code page would garble the other lines.
    if best.startswith("utf") or (best not in _WIDE and any(map(_is_utf8, head.splitlines()))):
        return Text(member, best if best.startswith("utf") else "utf-8")
    text = head.decode(best, "ignore")
    rivals = [name for name in scores if head.decode(name, "ignore") != text]
    # Where code pages agree on the start, the commonest is the likeliest to fit the rest.
    best = "cp1252" if "cp1252" in scores and "cp1252" not in rivals else best
    # A few words are too little evidence, so there every other reading counts as close.
    ratio = 0.8 if len(head) >= _ENOUGH_BYTES else 0
    least = min(ratio * max(scores.values()), max(scores.values()) - 0.01)
    close = [n for n in rivals if scores[n] > least and (n not in _RARE or best in _RARE)]
    if close or least < 0:
        raise InputError(
            f"{member.name} is not in UTF-8, and its encoding is unclear: it may be "
            f"{' or '.join([best, *close[:2]])}. Name it with --encoding. Western European "
            "files are mostly in cp1252, and with utf-8 the bytes that do not fit become U+FFFD."
        )
    return Text(member, best)


def _is_utf8(line: bytes) -> bool:
    return not line.isascii() and line.decode(errors="ignore").encode() == line
