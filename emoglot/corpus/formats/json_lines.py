"""JSON with a value a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from emoglot.corpus.cleaning import clean_value
from emoglot.corpus.decoding import Text
from emoglot.corpus.limits import TOO_DEEP, TOO_LONG
from emoglot.corpus.parsed import Broken, ParsedTable, Record

NOT_JSON = "the record is not valid JSON"


def looks_like(head: str, suffix: str) -> bool:
    """Say whether the text has a whole value a line, and not one spread over lines."""
    lines = [line.rstrip() for line in re.split(r"[\r\n]+", head, maxsplit=20)[:20] if line.strip()]
    if not lines or lines[0].endswith(("[", "{")) or re.match(r"\[\s*[{\"]", lines[0]):
        return False
    if lines[0].endswith("},") and lines[0].count("[") > lines[0].count("]"):
        return False
    if suffix in (".jsonl", ".ndjson"):
        return True
    return len(lines) > 1 and any(line[0] == "{" and line[-1] == "}" for line in lines)


def table(text: Text) -> ParsedTable:
    return text.table("JSON lines", lambda: _records(text), nested=True)


def _records(text: Text) -> Iterator[Record]:
    decode = msgspec.json.Decoder().decode
    for number, line in enumerate(text.lines(), 1):
        if line is None:
            yield number, Broken(TOO_LONG)
            continue
        try:
            value = decode(line)
            if "\\" in line and "\\u0000" in line:  # one character is far faster to look for
                value = clean_value(value)
        except ValueError, RecursionError:
            yield from ((number, value) for value in _lenient(line))
        else:
            yield number, value


def _lenient(line: str) -> Iterator[Any]:
    """Read a line that strict JSON refuses: NaN, lone surrogates, or several objects in a row."""
    decoder = json.JSONDecoder(strict=False)
    line = line.replace("\0", "").strip().rstrip(",")
    position = 0
    try:
        while position < len(line):
            value, end = decoder.raw_decode(line, position)
            if end < len(line) and not (line[end - 1] == "}" and line[end] == "{"):
                raise json.JSONDecodeError(NOT_JSON, "", 0)
            yield clean_value(value)
            position = end
    except RecursionError:
        yield Broken(TOO_DEEP)
    except ValueError as error:
        yield Broken(TOO_DEEP if error.args == (TOO_DEEP,) else NOT_JSON)
