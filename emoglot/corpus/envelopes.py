"""The posts inside a JSON value: a platform's object, a page of them, or a plain record."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from emoglot.corpus import names, platforms
from emoglot.corpus.cleaning import cell_text
from emoglot.corpus.column_roles import lookup
from emoglot.corpus.dates import in_utc, parse_time
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import Broken, Fragment, ParsedTable, Record
from emoglot.corpus.platforms import emoglot_export, meta_download
from emoglot.corpus.platforms.common import MALFORMED, Skipped
from emoglot.corpus.row_dates import REPLACED, UNREADABLE
from emoglot.languages.codes import normalise_language
from emoglot.posts import Post

# Keys under which tools put one platform object, and keys under which they put a list of posts.
_WRAPPERS = ("tweet", "post", "status", "data", "payload", "record", "_source", "source", "value")
LISTS = frozenset(
    {"data", "posts", "tweets", "statuses", "comments", "messages", "items", "results", "records"}
    | {"feed", "rows", "hits", "children", "chats", "left_chats", "list", "entries", "texts"}
    | {"result", "videos", "itemList", "aweme_list"}
    | meta_download.LISTS
)
_MAX_DEPTH = 8
_PLAIN = platforms.MARKS.isdisjoint


def unwrap(table: ParsedTable, options: ReadOptions, seen: dict[str, None]) -> Iterator[Record]:
    """Yield a Post for each platform object and a dict for each plain record.

    The name of each platform that is met is added to `seen`.
    """
    walker = _Walker(options, seen)
    for number, value in table.records():
        # `is_like_last`, written out because a call for each record is slow.
        if type(value) is dict and type(value.get(walker.text_name)) is str and _PLAIN(value):
            yield number, value
            continue
        remarks = []  # one value may hold many posts, and each is counted
        for item in walker.walk(value, 0):
            if type(item) is Skipped:
                remarks.append(f"passed over {item.what}")
                continue
            # A platform's date is kept as written only when it was not used.
            if type(item) is Post and "created_at" in item.extra:
                remarks.append(REPLACED if item.created_at else UNREADABLE)
            yield number, item
        if remarks:
            for remark, times in Counter(remarks).items():
                table.note(remark, number, times)


class _Walker:
    def __init__(self, options: ReadOptions, seen: dict[str, None]) -> None:
        self.text_name: str | None = None  # of the last plain record
        self._seen, self._named, self._zone = seen, options.columns(), options.zone()
        self._asked = options.text_column or ""
        steps = (self._asked, *self._asked.split(".")[:1])
        self._keys = frozenset(map(names.key, steps)) if self._asked else names.BODY_KEYS

    def is_like_last(self, value: Any) -> bool:
        """Say whether this is a plain record with the last one's text field: the fast path."""
        return type(value) is dict and type(value.get(self.text_name)) is str and _PLAIN(value)

    def walk(self, value: Any, depth: int) -> Iterator[Any]:
        if depth > _MAX_DEPTH:
            yield Broken(f"the posts are nested in more than the limit of {_MAX_DEPTH} lists")
        elif isinstance(value, list):
            for item in value:
                yield from (item,) if self.is_like_last(item) else self.walk(item, depth + 1)
        elif isinstance(value, str) or (value is None and depth):
            yield {self._asked or "text": value}
        elif not isinstance(value, dict):
            yield value if type(value) is Broken else Broken("the record is not a post")
        elif type(value) is Fragment:
            yield from self.walk(self._lists(value), depth)
        elif self._is_asked_for(value):
            yield meta_download.repaired(value)
        elif (posts := _from_platform(value, self._seen)) is not None:
            for post in posts:
                yield self._finish(post, value) if type(post) is Post else post
        elif self._is_post(value):
            yield value
        elif (rows := _from_columns(value, self._keys)) is not None:
            yield from rows
        elif lists := self._lists(value):
            yield from self.walk(lists, depth)
        elif any(v == [] for k, v in value.items() if k in LISTS) and not _has_id(value):
            yield Skipped("an empty list")
        else:
            yield value

    def _is_asked_for(self, record: dict[str, Any]) -> bool:
        """Say whether a record is read by its columns, though it may look like a platform's."""
        asked = self._asked
        if asked and (asked in record or isinstance(lookup(record, asked.split(".")), str)):
            return True
        return "note" in record and all(name in record for name in emoglot_export.COLUMNS)

    def _is_post(self, record: dict[str, Any]) -> bool:
        for name, value in record.items():
            if isinstance(value, dict):
                if name not in LISTS and names.key(name) in self._keys and self._has_text(value):
                    return True
            elif not isinstance(value, list) and names.key(name) in self._keys:
                # In {"message": "OK", "data": [...]}, the message is the server's.
                is_text = isinstance(value, str) or value is None or name.lower() == "text"
                if is_text and (_has_id(record) or name == "text" or not self._lists(record)):
                    self.text_name = name
                    return True
        return False

    def _has_text(self, value: Any) -> bool:
        return isinstance(value, dict) and any(names.key(name) in self._keys for name in value)

    def _lists(self, record: dict[str, Any], depth: int = 0) -> list[Any]:
        """Return the posts in an envelope's lists."""
        items: list[Any] = []
        for name, value in record.items():
            if isinstance(value, list) and value and (name in LISTS or self._has_text(value[0])):
                items += value
            elif isinstance(value, dict) and name in LISTS and depth < 2:
                items += self._lists(value, depth + 1)
        return items

    def _finish(self, post: Post, record: dict[str, Any]) -> Post:
        """Apply the columns and the time zone that the user named to a platform's post."""
        for role, name in self._named.items():
            value = lookup(record, name.split(".")) if name else None
            if name and (value is None or isinstance(value, dict | list)):
                continue
            if role == "id":
                post.id = cell_text(value)
            elif role == "date":
                post.created_at = parse_time(value, None)
            elif role == "author":
                post.author = cell_text(value) or None
            elif role == "language":
                post.language = normalise_language(cell_text(value)[:50])
        if post.created_at and not post.created_at.tzinfo:
            post.created_at = in_utc(post.created_at, self._zone)
        return post


def _has_id(record: dict[str, Any]) -> bool:
    return "id" in record or any(names.key(name) in names.OTHERS["id"] for name in record)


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


def _from_columns(record: dict[str, Any], text_keys: frozenset[str]) -> list[dict[str, Any]] | None:
    """Return the rows of a table that pandas or R wrote in another shape than a list of rows."""
    if record and all(index.isdigit() and isinstance(row, dict) for index, row in record.items()):
        return list(record.values())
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
