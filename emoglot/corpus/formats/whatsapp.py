"""A chat exported from WhatsApp, on Android or an iPhone, in any language."""

import re
from collections.abc import Iterator

from emoglot.corpus.decoding import Text
from emoglot.corpus.limits import MAX_RECORD_CHARS, TOO_LONG
from emoglot.corpus.parsed import Broken, ParsedTable, Record
from emoglot.corpus.platforms.common import Skipped
from emoglot.corpus.platforms.whatsapp_notices import typed_text

_MARKS = "\u200e\u200f\u202a\u202b\u202c\u2068\u2069"  # invisible; they set the text's direction
_DAY = r"\d{1,4}\u200f?[-/.] ?\d\d?\u200f?[-/.] ?\d{1,4}"
_CLOCK = r"\d\d?(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\[\]:-]{0,20}?"  # a comma, "um", "p. m." or "下午"
_STAMP = rf"{_DAY}(?!\d){_WORDS}{_CLOCK}{_WORDS}|{_CLOCK}{_WORDS}{_DAY}"
_STYLES = (
    re.compile(rf"[{_MARKS}]*\[[{_MARKS}]*({_STAMP})\]\s"),  # iPhone
    re.compile(rf"[{_MARKS}]*({_STAMP})\s[-–]\s"),  # Android
    re.compile(rf"[{_MARKS}]*({_STAMP}):\s"),  # iPhone, before 2018
)
_AUTHOR = re.compile(r"([^\n]{1,100}?)(?:[ \xa0]?:(?:\s|$)|：)")


def find_style(name: str, head: str) -> re.Pattern[str] | None:
    """Return the pattern that starts each message, or None if the text is not a chat."""
    lines = [line for line in re.split(r"[\r\n]+", head, maxsplit=1000)[:1000] if line.strip()]
    found = []
    for style in _STYLES:
        starts = [(at, match) for at, line in enumerate(lines) if (match := style.match(line))]
        signed = sum(bool(_signed(lines[at][match.end() :])) for at, match in starts)
        # A diary also has a date on each line, but no author.
        is_named = "whatsapp" in (name + head[:400]).lower()
        if (
            starts
            and starts[0][0] < min(len(starts), 20)
            and (signed * 3 > len(starts) or is_named)
        ):
            found.append((starts[0][0], style))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def table(text: Text, style: re.Pattern[str]) -> ParsedTable:
    return text.table(
        "WhatsApp chat", lambda: _records(text, style), header=["date", "author", "text"]
    )


def _records(text: Text, style: re.Pattern[str]) -> Iterator[Record]:
    for number, body in _joined(text, style):
        if len(body) > MAX_RECORD_CHARS:
            yield number, Broken(TOO_LONG)
        elif start := style.match(body):
            yield number, _message(start, body[start.end() :].rstrip())
        elif body.strip():
            yield number, Broken("the text belongs to no message")


def _joined(text: Text, style: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Yield each message with its first line's number. One past the limit is cut just past it."""
    first, chars, lines = 1, 0, list[str]()
    for number, line in enumerate(text.lines(), 1):
        if line is None or style.match(line):
            yield first, "\n".join(lines)
            first, chars, lines = number, 0, []
        if chars <= MAX_RECORD_CHARS + 1:
            line = " " * (MAX_RECORD_CHARS + 1) if line is None else line
            lines.append(line.rstrip("\r\n").replace("\0", ""))
            chars += len(lines[-1]) + 1
    yield first, "\n".join(lines)


def _message(start: re.Match[str], body: str) -> dict[str, str] | Skipped:
    if not (signed := _signed(body)):
        return Skipped("a service message")
    text = typed_text(body[signed.end() :], start.re is not _STYLES[1], start[0][0] == "\u200e")
    if text is None:
        return Skipped("a notice, or an attachment with no caption")
    author = re.sub(f"[{_MARKS}]", "", signed[1]).removeprefix("~").strip()
    return {"date": start[1], "author": author, "text": text}


def _signed(body: str) -> re.Match[str] | None:
    found = _AUTHOR.match(body)
    # In `Ana changed the subject to "Trip: day one"`, the colon is inside a quotation.
    return found if found and len(re.findall('["“”„«»]', found[1])) % 2 == 0 else None
