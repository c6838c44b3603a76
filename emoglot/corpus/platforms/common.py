"""What the platforms' modules share."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from emoglot.corpus.cleaning import cell_text
from emoglot.corpus.dates import parse_time
from emoglot.corpus.parsed import Broken
from emoglot.languages.codes import normalise_language
from emoglot.posts import Post

# What reading a field of the wrong type, or a missing one, raises.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, AssertionError, RecursionError)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A valid record that is not a post."""

    what: str


Item = Post | Broken | Skipped


def make_post(
    id: Any, text: Any, date: Any, author: Any, language: Any, extra: dict[str, Any]
) -> Post:
    """Build a post. A time with no zone is left without one; the user's is applied later."""
    moment = parse_time(date, None)
    if date and not moment:
        extra["created_at"] = date
    return Post(
        id if type(id) is str else cell_text(id),
        text if type(text) is str else cell_text(text),
        moment,
        (author if type(author) is str else cell_text(author)) or None,
        normalise_language(language[:50]) if isinstance(language, str) else None,
        None,
        {name: value for name, value in extra.items() if value is not None},
    )


def each(items: Iterable[Any], read: Callable[[Any], Item]) -> list[Item]:
    """Read the items of a page. A malformed one becomes a Broken, and the others are kept."""
    posts: list[Item] = []
    for item in items:
        try:
            posts.append(read(item))
        except MALFORMED:
            posts.append(Broken("a post is not in its platform's usual shape"))
    return posts


def scalars(record: dict[str, Any], without: Collection[str]) -> dict[str, Any]:
    """Return a record's fields that are not lists or objects, a researcher's own included."""
    return {
        name: value
        for name, value in record.items()
        if type(value) is not dict and type(value) is not list and name not in without
    }


def child(record: Any, *path: str) -> dict[str, Any]:
    """Return the object at a path, or an empty one."""
    for step in path:
        record = record.get(step) if isinstance(record, dict) else None
    return record if isinstance(record, dict) else {}


def unescape(text: str | None) -> str:
    """Undo X's and Reddit's escapes. `html.unescape` would also change `&copy=2` in a link."""
    return (text or "").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)
