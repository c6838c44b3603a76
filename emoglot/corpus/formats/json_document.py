"""A JSON document of any size, read a record at a time.

Streaming parsers stop for good at a lone surrogate, a NaN or one broken record, so this walks
the outer lists itself and leaves each record to the standard library's decoder.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from emoglot.corpus.cleaning import clean_text, clean_value
from emoglot.corpus.decoding import Text
from emoglot.corpus.envelopes import LISTS
from emoglot.corpus.formats.json_lines import NOT_JSON
from emoglot.corpus.limits import MAX_RECORD_CHARS, TOO_DEEP, TOO_LONG
from emoglot.corpus.records import Broken, DamagedError, Record, Table

_CHUNK_CHARS = 1 << 18
_MAX_DEPTH = 6
_GAP = re.compile(r"[\s,\ufeff\0]*")
_TOKEN = re.compile(r'\\.?|["\[\]{}\n]', re.DOTALL)
_UNCLEAN = re.compile(r"\\u(?:0000|[dD][89a-fA-F])|[\0\ud800-\udfff]")
_START = re.compile(r'\{\s*("[^"\n]*"\s*:|\})|\[\s*(\{\s*"|"[^"\n]*"\s*[,\]]|\]\s*$)')


def looks_like(head: str, is_table: bool) -> bool:
    return bool(_START.match(head)) and not (is_table and head.startswith('["'))


def table(text: Text) -> Table:
    return Table(
        text.member.name,
        text.describe("JSON"),
        lambda: records(text),
        nested=True,
        misencoded=text.misencoded,
    )


def records(text: Text, after: str = "") -> Iterator[Record]:
    """Yield the document's records, starting after the first occurrence of `after`."""
    with text.open() as file:
        cursor = _Cursor(file, text.member.name)
        cursor.next_char()
        cursor.advance(cursor.buffer.find(after) + len(after) if after else cursor.position)
        while cursor.next_char():
            yield from _value(cursor, 0, True)
        if cursor.damage:
            raise cursor.damage


class _Cursor:
    def __init__(self, file: Any, name: str) -> None:
        self.file, self.name = file, name
        self.buffer, self.position, self.line = "", 0, 1
        self.damage: DamagedError | None = None
        self.ended = False
        self.decoder = json.JSONDecoder(
            strict=False, parse_constant=lambda _: None, parse_float=lambda n: clean_value(float(n))
        )

    def fill(self, chars: int = _CHUNK_CHARS) -> bool:
        chunks, self.position = [self.buffer[self.position :]], 0
        try:
            # A read that meets damage loses what it had gathered, and a line is gathered whole.
            while chars > 0 and not self.ended:
                chunks.append(self.file.read(min(chars, 2048)))
                chars -= 2048
                self.ended = not chunks[-1]
        except DamagedError as error:
            self.damage, self.ended = error, True
        self.buffer = "".join(chunks)
        return len(self.buffer) > len(chunks[0])

    def advance(self, end: int) -> None:
        self.line += self.buffer.count("\n", self.position, end)
        self.position = end

    def next_char(self) -> str:
        """Pass spaces and commas, and return what follows, or "" at the end."""
        while True:
            gap = _GAP.match(self.buffer, self.position)
            self.advance(gap.end() if gap else self.position)
            if self.position < len(self.buffer) or not self.fill():
                return self.buffer[self.position : self.position + 1]

    def expect_more(self) -> str:
        if char := self.next_char():
            return char
        raise self.cut_short()

    def cut_short(self) -> DamagedError:
        cause = f"{self.name} is truncated, or has an unclosed bracket: its JSON never ends."
        return self.damage or DamagedError(cause)

    def decode(self) -> Any:
        """Return the next value, or a Broken without moving."""
        while True:
            left = len(self.buffer) - self.position
            try:
                value, end = self.decoder.scan_once(self.buffer, self.position)  # type: ignore[attr-defined]
                # A number at the edge may go on in the next chunk.
                if self.ended or len(self.buffer) - end > 2:
                    if _UNCLEAN.search(self.buffer, self.position, end):
                        value = clean_value(value)
                    self.advance(end)
                    return value
            except RecursionError:
                return Broken(TOO_DEEP)
            except (ValueError, StopIteration) as error:
                if error.args == (TOO_DEEP,):
                    return Broken(TOO_DEEP)
                at = error.value if isinstance(error, StopIteration) else getattr(error, "pos", 0)
                at_edge = len(self.buffer) - at < 16 or "Unterminated" in str(error)
                if self.ended or not at_edge:
                    return Broken(NOT_JSON)
            if left > MAX_RECORD_CHARS:
                return Broken(TOO_LONG)
            self.fill(min(max(_CHUNK_CHARS, 2 * left), MAX_RECORD_CHARS + 1 - left))

    def skip(self, in_list: bool) -> None:
        """Pass a value that cannot be decoded, by its brackets, or else to the end of its line."""
        bracketed = self.buffer[self.position] in '[{"'
        depth, quoted = 0, False
        while True:
            for token in _TOKEN.finditer(self.buffer, self.position):
                char = token[0]
                if char == "\\" and not self.ended:
                    self.advance(token.start())
                    break
                if char == "\n":
                    quoted = False
                    starts_record = self.buffer.startswith("{", token.end())
                    if not depth or (starts_record and (depth == 1 or not in_list)):
                        return self.advance(token.end())
                elif char == '"':
                    quoted = not quoted
                    if bracketed and not quoted and not depth:
                        return self.advance(token.end())
                elif not quoted and char in "[{]}":
                    if not bracketed and in_list and token.start() > self.position:
                        return self.advance(token.start())
                    depth += 1 if char in "[{" else -1
                    if depth <= 0:
                        return self.advance(token.end())
            else:
                self.advance(len(self.buffer))
            if not self.fill():
                self.advance(len(self.buffer))
                if depth or in_list:
                    raise self.cut_short()
                return None


def _value(cursor: _Cursor, depth: int, outermost: bool = False) -> Iterator[Record]:
    line, char = cursor.line, cursor.buffer[cursor.position]
    if char == "[" and outermost:
        yield from _list(cursor, depth)
        return
    value = cursor.decode()
    if type(value) is not Broken:
        yield line, value
    elif char == "{" and depth < _MAX_DEPTH and _opens_list(cursor, value):
        yield from _object(cursor, depth)
    else:
        yield line, value
        cursor.skip(in_list=not outermost)


def _opens_list(cursor: _Cursor, fault: Broken) -> bool:
    """Say whether an object that is too long or broken is an envelope around a list of posts."""
    start, line = cursor.position, cursor.line
    ended, cursor.ended = cursor.ended, True  # nothing more is read while looking ahead
    try:
        cursor.advance(start + 1)
        while (name := _key(cursor)) is not None:
            if name in ("text", "body", "full_text"):
                return False
            char = cursor.next_char()
            if name in LISTS and char in ("[", "{"):
                return True
            if type(cursor.decode()) is Broken:
                return char == "[" and fault.reason != TOO_DEEP
        return False
    finally:
        cursor.position, cursor.line, cursor.ended = start, line, ended


def _key(cursor: _Cursor) -> str | None:
    if cursor.next_char() != '"' or type(name := cursor.decode()) is Broken:
        return None
    if cursor.next_char() != ":":
        return None
    cursor.advance(cursor.position + 1)
    return clean_text(name)


def _list(cursor: _Cursor, depth: int) -> Iterator[Record]:
    cursor.advance(cursor.position + 1)
    while cursor.expect_more() != "]":
        yield from _value(cursor, depth + 1)
    cursor.advance(cursor.position + 1)


def _object(cursor: _Cursor, depth: int) -> Iterator[Record]:
    """Yield each item of the object's lists in a copy of the object that holds that item alone."""
    context: dict[str, Any] = {}
    cursor.advance(cursor.position + 1)
    while cursor.expect_more() != "}":
        name = _key(cursor)
        char = cursor.expect_more()
        whole = name is not None and not (name in LISTS and char in "[{")
        value = cursor.decode() if whole else Broken(NOT_JSON)
        if type(value) is not Broken:
            if not isinstance(value, dict | list) and len(context) < 100 and len(str(value)) < 999:
                context[name or ""] = value
        elif name is None or char not in "[{" or depth >= _MAX_DEPTH:
            raise DamagedError(f"{cursor.name} is not valid JSON from line {cursor.line} on.")
        else:
            for line, item in (_list if char == "[" else _object)(cursor, depth + 1):
                wrapped = {**context, name: [item] if char == "[" else item}
                yield line, item if type(item) is Broken else wrapped
    cursor.advance(cursor.position + 1)
