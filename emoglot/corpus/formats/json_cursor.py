"""A position in a stream of JSON, with a bounded window of it in memory."""

import json
import re
from typing import Any

from emoglot.corpus.cleaning import clean_value
from emoglot.corpus.formats.json_lines import NOT_JSON
from emoglot.corpus.limits import MAX_RECORD_CHARS, TOO_DEEP, TOO_LONG
from emoglot.corpus.parsed import Broken, DamagedError

_CHUNK_CHARS = 1 << 18
_GAP = re.compile(r"[\s,\ufeff\0]*")
_TOKEN = re.compile(r'\\.?|["\[\]{}\n]', re.DOTALL)
_UNCLEAN = re.compile(r"\\u(?:0000|[dD][89a-fA-F])|[\0\ud800-\udfff]")


class Cursor:
    def __init__(self, file: Any, name: str) -> None:
        self.file, self.name = file, name
        self.buffer, self.position, self.line = "", 0, 1
        self.damage: DamagedError | None = None
        self.ended = False
        self.decoder = json.JSONDecoder(
            strict=False, parse_constant=lambda _: None, parse_float=lambda n: clean_value(float(n))
        )

    def fill(self, chars: int = _CHUNK_CHARS) -> bool:
        if self.ended:
            return False
        chunks, self.position = [self.buffer[self.position :]], 0
        try:
            # A read that meets damage loses what it had gathered, so each is small.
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
