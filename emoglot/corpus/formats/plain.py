"""Plain text, with a post a line."""

import re
from collections.abc import Iterator

from emoglot.corpus.cells import has_words, is_count_or_link
from emoglot.corpus.decoding import Text
from emoglot.corpus.escapes import decode_escapes
from emoglot.corpus.limits import TOO_LONG
from emoglot.corpus.parsed import Broken, NoHeaderError, NotPostsError, ParsedTable, Record
from emoglot.corpus.summary import printable
from emoglot.posts import Post

WHOLE_LINES = "0"  # as the text column, it turns the checks below off
# Signs that a line holds an id or a label beside its text, and the fewest lines to judge by.
_OTHER_FIELDS = (
    (re.compile(r"\t"), 2),
    (re.compile(r"(?:[;,|]|[;|] |, (?=-?\d))[-\w.]{1,20}$"), 3),
    (re.compile(r"^(?:[-\w]{1,20}(?:[;|]|,\S)|\d+, )"), 3),
)
_FASTTEXT = re.compile(r"(?:__label__\S+\s+)+")


def table(text: Text) -> ParsedTable:
    def records() -> Iterator[Record]:
        for number, line in enumerate(text.lines(), 1):
            if line is None:
                yield number, Broken(TOO_LONG)
            elif (post := line.rstrip("\r\n").replace("\0", "")).strip():
                yield number, _decoded(post) if "<" in post or post[0] in "b_" else Post("", post)

    return text.table("plain text, a post a line", records)


def check(source: str, head: str) -> None:
    """Refuse lines that are not posts alone: a list of ids, or a table with no header."""
    lines = [
        line.strip() for line in re.split(r"[\r\n]+", head, maxsplit=200)[:200] if line.strip()
    ]
    anyway = f"To score whole lines, give --text-column {WHOLE_LINES}."
    if any(map(is_count_or_link, lines)) and not any(map(has_words, lines)):
        raise NotPostsError(f"{source} starts with numbers or links, and no words. {anyway}")
    for sign, fewest in _OTHER_FIELDS:
        marked = [line for line in lines if sign.search(line)]
        if len(marked) >= max(fewest, 0.9 * len(lines)):
            raise NoHeaderError(
                f"{source} seems to be a table with no header. Name the text by its column's "
                f"number, with --text-column. {anyway} A line of it is: {printable(marked[0])}"
            )


def _decoded(line: str) -> Post:
    if found := _FASTTEXT.match(line):
        labels = "|".join(found[0].replace("__label__", "").split())
        return Post("", decode_escapes(line[found.end() :]), extra={"label": labels})
    return Post("", decode_escapes(line))
