"""The posts inside a JSON value: a platform's object, a page of them, or a plain record."""

from collections.abc import Iterator
from typing import Any

from emoglot.corpus import names, platforms
from emoglot.corpus.cleaning import cell_text
from emoglot.corpus.columns import lookup
from emoglot.corpus.dates import parse_time
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.platforms.common import MALFORMED, Skipped
from emoglot.corpus.records import Broken, Record, Table
from emoglot.languages import normalise_language
from emoglot.posts import Post

# Keys under which tools put one platform object, and keys under which they put a list of posts.
_WRAPPERS = ("tweet", "post", "status", "data", "payload", "record", "_source", "source", "value")
LISTS = frozenset(
    {"data", "posts", "tweets", "statuses", "comments", "messages", "items", "results", "records"}
    | {"feed", "rows", "hits", "children", "chats", "left_chats", "list", "entries", "texts"}
)
_MAX_DEPTH = 8


def unwrap(table: Table, options: ReadOptions, seen: dict[str, None]) -> Iterator[Record]:
    """Yield a Post for each platform object and a dict for each plain record; name the tools."""
    named = options.columns()
    text_path = named["text"].split(".") if "text" in named else None
    text_keys = {names.key(text_path[0])} if text_path else names.BODY_KEYS
    marks, plain_name = platforms.MARKS, None

    def own_text(record: dict[str, Any]) -> str | None:
        for name, value in record.items():
            if not isinstance(value, dict | list) and names.key(name) in text_keys:
                return name if isinstance(value, str) or name.lower() == "text" else None
        return None

    def walk(value: Any, depth: int) -> Iterator[Any]:
        nonlocal plain_name
        if depth > _MAX_DEPTH:
            yield Broken(f"the posts are nested in more than the limit of {_MAX_DEPTH} lists")
        elif isinstance(value, list):
            for item in value:
                yield from walk(item, depth + 1)
        elif isinstance(value, str) or (value is None and depth):
            yield {named.get("text", "text"): value}
        elif not isinstance(value, dict):
            yield value if type(value) in (Broken, Post) else Broken("the record is not a post")
        elif text_path and (named["text"] in value or isinstance(lookup(value, text_path), str)):
            yield value
        elif (posts := _from_platform(value, seen)) is not None:
            yield from (_override(post, value, named) for post in posts) if named else posts
        elif name := own_text(value):
            plain_name = name
            yield value
        elif (rows := _from_columns(value, text_keys)) is not None:
            yield from rows
        elif lists := [v for k, v in value.items() if _holds_posts(k, v, text_keys)]:
            for inner in lists:
                yield from walk(inner, depth + 1)
        else:
            yield value

    for number, value in table.records():
        # Most records of most files are flat, and have their text where the last one had it.
        if type(value) is dict and type(value.get(plain_name)) is str and marks.isdisjoint(value):
            yield number, value
            continue
        for item in walk(value, 0):
            if type(item) is Skipped:
                table.note(f"passed over {item.what}", number)
            else:
                yield number, item


def _from_platform(record: dict[str, Any], seen: dict[str, None], depth: int = 0) -> Any:
    if not platforms.MARKS.isdisjoint(record):
        for platform in platforms.PLATFORMS:
            if platform.MARKS.isdisjoint(record):
                continue
            try:
                posts = platform.read(record)
            except MALFORMED:
                posts = [Broken(f"the record is not in {platform.NAME}'s usual shape")]
            if posts is not None:
                seen[platform.NAME] = None
                return posts
    # A record with a text of its own is the post, whatever it quotes.
    if depth < 2 and not isinstance(record.get("text"), str):
        for name in _WRAPPERS:
            inner = record.get(name)
            if isinstance(inner, dict) and (posts := _from_platform(inner, seen, depth + 1)):
                return posts
    return None


def _override(post: Any, record: dict[str, Any], named: dict[str, str]) -> Any:
    """Obey the user's columns where a platform's object has them."""
    for role, name in named.items() if type(post) is Post else ():
        value = lookup(record, name.split(".")) if name else None
        if name and (value is None or isinstance(value, dict | list)):
            continue
        if role == "id":
            post.id = cell_text(value)
        elif role == "date":
            post.created_at = parse_time(value)
        elif role == "author":
            post.author = cell_text(value) or None
        elif role == "language":
            post.language = normalise_language(cell_text(value)[:50])
    return post


def _holds_posts(name: str, value: Any, text_keys: Any, depth: int = 0) -> bool:
    if isinstance(value, dict):
        inner = value.items() if name in LISTS and depth < 2 else ()
        return any(_holds_posts(*item, text_keys, depth + 1) for item in inner)
    if not isinstance(value, list):
        return False
    first = value[0] if value else None
    return name in LISTS or (
        isinstance(first, dict) and any(names.key(field) in text_keys for field in first)
    )


def _from_columns(record: dict[str, Any], text_keys: Any) -> list[dict[str, Any]] | None:
    """Return the rows of a table that pandas or R wrote column by column, or "split"."""
    header, data = record.get("columns"), record.get("data")
    if isinstance(header, list) and isinstance(data, list):
        if all(isinstance(row, list) and len(row) == len(header) for row in data):
            return [dict(zip(map(str, header), row, strict=True)) for row in data]
        return None
    text = next((value for name, value in record.items() if names.key(name) in text_keys), None)
    if not isinstance(text, dict | list) or not all(
        type(column) is type(text) and len(column) == len(text) for column in record.values()
    ):
        return None
    if isinstance(text, list):
        if any(isinstance(cell, dict) for cell in text):
            return None
        return [dict(zip(record, row, strict=True)) for row in zip(*record.values(), strict=True)]
    if not all(index.isdigit() for index in text):
        return None
    return [{name: column.get(index) for name, column in record.items()} for index in text]
