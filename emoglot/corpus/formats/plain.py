"""Plain text, with a post a line."""

from collections.abc import Iterator

from emoglot.corpus.decoding import Text
from emoglot.corpus.limits import TOO_LONG
from emoglot.corpus.parsed import Broken, ParsedTable, Record
from emoglot.posts import Post


def table(text: Text) -> ParsedTable:
    def records() -> Iterator[Record]:
        for number, line in enumerate(text.lines(), 1):
            if line is None:
                yield number, Broken(TOO_LONG)
            elif (post := line.rstrip("\r\n").replace("\0", "")).strip():
                yield number, Post("", post)

    return text.table("plain text, a post a line", records)
