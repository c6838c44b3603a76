"""A JSON document of any size, read a record at a time.

Streaming parsers cannot go on after a lone surrogate, a NaN or a broken record, so this walks
the outer lists itself and leaves each record to the standard library's decoder.
"""

import re
from collections.abc import Iterator
from typing import Any

from emoglot.corpus.cleaning import clean_text
from emoglot.corpus.decoding import Text
from emoglot.corpus.envelopes import LISTS
from emoglot.corpus.formats.json_cursor import Cursor
from emoglot.corpus.formats.json_lines import NOT_JSON
from emoglot.corpus.limits import TOO_DEEP
from emoglot.corpus.parsed import Broken, DamagedError, Fragment, ParsedTable, Record

_MAX_DEPTH = 6
_SLICE_ITEMS = 100
_START = re.compile(r'\{\s*("[^"\n]*"\s*:|\})|\[\s*(\{\s*"|"[^"\n]*"\s*[,\]]|\]\s*$)')


def looks_like(head: str, is_table: bool) -> bool:
    if _START.match(head):
        return not (is_table and head.startswith('["'))
    # A piece of a file of JSON lines may begin in the middle of one.
    later = [line for line in head.split("\n", 6)[1:6] if line.strip()]
    return not is_table and bool(later) and all(line.startswith('{"') for line in later)


def table(text: Text) -> ParsedTable:
    return text.table("JSON", lambda: records(text), nested=True)


def records(text: Text, after: str = "") -> Iterator[Record]:
    """Yield the document's records, starting after the first occurrence of `after`."""
    with text.open() as file:
        cursor = Cursor(file, text.member.name)
        cursor.next_char()
        cursor.advance(cursor.buffer.find(after) + len(after) if after else cursor.position)
        while cursor.next_char():
            yield from _value(cursor, 0, True)
        if cursor.damage:
            raise cursor.damage


def _value(cursor: Cursor, depth: int, outermost: bool = False) -> Iterator[Record]:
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


def _opens_list(cursor: Cursor, fault: Broken) -> bool:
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


def _key(cursor: Cursor) -> str | None:
    if cursor.next_char() != '"' or type(name := cursor.decode()) is Broken:
        return None
    if cursor.next_char() != ":":
        return None
    cursor.advance(cursor.position + 1)
    return clean_text(name)


def _list(cursor: Cursor, depth: int) -> Iterator[Record]:
    cursor.advance(cursor.position + 1)
    while cursor.expect_more() != "]":
        yield from _value(cursor, depth + 1)
    cursor.advance(cursor.position + 1)


def _slices(cursor: Cursor, depth: int) -> Iterator[Record]:
    """Yield a list's items in short lists, and a broken item alone."""
    items: list[Any] = []
    first, buffer = 0, cursor.buffer
    try:
        for line, item in _list(cursor, depth):
            alone = type(item) in (Broken, Fragment)
            if items and (alone or len(items) == _SLICE_ITEMS or cursor.buffer is not buffer):
                yield first, items
                items, buffer = [], cursor.buffer
            if alone:
                yield line, item
            else:
                first = first if items else line
                items.append(item)
    except DamagedError:
        if items:
            yield first, items
        raise
    if items:
        yield first, items


def _object(cursor: Cursor, depth: int) -> Iterator[Record]:
    """Yield copies of the object, each of which holds a slice of one of its lists."""
    context: dict[str, Any] = {}
    cursor.advance(cursor.position + 1)
    while cursor.expect_more() != "}":
        name = _key(cursor)
        char = cursor.expect_more()
        whole = name is not None and not (name in LISTS and char in "[{")
        line = cursor.line
        value = cursor.decode() if whole else Broken(NOT_JSON)
        if type(value) is not Broken:
            if isinstance(value, dict | list):
                yield line, Fragment({name or "": value})
            elif len(context) < 100 and len(str(value)) < 1000:
                context[name or ""] = value
        elif name is None or char not in "[{" or depth >= _MAX_DEPTH:
            raise DamagedError(f"{cursor.name} is not valid JSON from line {cursor.line} on.")
        else:
            for line, item in (_slices if char == "[" else _object)(cursor, depth + 1):
                yield line, item if type(item) in (Broken, Fragment) else {**context, name: item}
    cursor.advance(cursor.position + 1)
