"""Posts from records whose fields go by name."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.cleaning import cell_text
from emoglot.corpus.column_roles import Columns, choose_columns, lookup
from emoglot.corpus.envelopes import unwrap
from emoglot.corpus.escapes import decode_escapes
from emoglot.corpus.header_rows import further_headers, stated_zone
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import Broken, DamagedError, NotPostsError, ParsedTable, Record, peek
from emoglot.corpus.platforms import emoglot_export
from emoglot.corpus.platforms.common import Item, Skipped
from emoglot.corpus.row_dates import RowDates
from emoglot.corpus.row_texts import completer
from emoglot.corpus.summary import InputPart
from emoglot.errors import InputError
from emoglot.languages.codes import normalise_language
from emoglot.posts import Post

_SAMPLE = 500
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d\d")
_TOTALS = frozenset({"total", "total:", "totals", "grand total"})
_ACCOUNTS = re.compile(r"(?<![a-z])(users|accounts|profiles|followers|channels|members)(?![a-z])")

Convert = Callable[[int, dict[str, Any]], Item]


def read_table(
    table: ParsedTable, options: ReadOptions, part: InputPart, found: bool
) -> Generator[Post]:
    """Yield a post for each record, and fill in `part`. An id that is absent is left empty."""
    platforms: dict[str, None] = {}

    def records() -> Iterator[Record]:
        return unwrap(table, options, platforms) if table.nested else table.records()

    sample, items = peek(records(), _SAMPLE)
    convert: Convert | None = None
    preset = None
    rows = [item for _, item in sample if type(item) is dict]
    headers = further_headers(rows) if table.header else []
    if not platforms and (rows or table.header):
        columns = choose_columns(table, table.header or (), rows[len(headers) :], options)
        if found:
            _check_holds_posts(table.source, columns, options)
        preset = columns.preset
        convert = _converter(table, columns, options, part, records, stated_zone(headers))
    del sample, rows
    try:
        for number, item in items:
            if type(item) is dict:
                if headers and item in headers:
                    table.note("passed over a further header row", number)
                    continue
                if convert is None:
                    with suppress(InputError):
                        columns = choose_columns(table, (), [item], options)
                        convert = _converter(table, columns, options, part, records, None)
                item = convert(number, item) if convert else Broken("the record is not a post")
            if type(item) is Post:
                if "\ufffd" in item.text:
                    table.note("the text has characters that could not be decoded", number)
                yield item
            elif type(item) is Skipped:
                table.note(f"passed over {item.what}", number)
            else:
                table.note(item.reason, number)
                yield Post("", "", error=f"{table.source}, {table.unit} {number}: {item.reason}")
    finally:
        if tools := ", ".join([*platforms, *([preset.name] if preset else [])]):
            part.format = f"{tools}, {table.format}"


def _check_holds_posts(source: str, columns: Columns, options: ReadOptions) -> None:
    """Pass over the tables that lie beside the posts in a folder, and are not more of them."""
    if columns.preset is emoglot_export.PRESET:
        raise NotPostsError(f"{source} is an export of emoglot's. Name it to read it.")
    is_description = names.key(columns.paths["text"][-1]) == "description"
    if is_description and not options.text_column and not columns.preset:
        has_followers = any("follower" in key for key in columns.by_key)
        if has_followers or _ACCOUNTS.search(PurePosixPath(source).name.lower()):
            raise NotPostsError(f"{source} lists accounts, not posts. Name it to read it.")


def _converter(
    table: ParsedTable,
    columns: Columns,
    options: ReadOptions,
    part: InputPart,
    records: Callable[[], Iterator[Record]],
    zone: str | None,
) -> Convert:
    """Return a function from a record to its post. Unused columns go into `Post.extra`."""
    paths, preset = columns.paths, columns.preset
    part.columns = {r: ".".join(paths[r]) for r in ("text", *names.OTHERS) if r in paths}
    chosen = [paths.get(role, ()) for role in ("text", *names.OTHERS)]
    is_flat = max(map(len, chosen)) == 1
    id_name, date_name, author_name, language_name = (p[0] if p else None for p in chosen[1:])
    restore = preset.restore_csv if preset and table.format.startswith("CSV") else None
    is_event = preset and preset.is_event
    is_export = preset is emoglot_export.PRESET
    # A column that the user named is taken alone, without a title.
    complete, more = (None, []) if options.text_column else completer(columns)
    alone = options.text_column and names.key(options.text_column) != "text"
    retext = preset.text if preset and not alone else None
    part.columns["text"] = " + ".join(map(".".join, [*more, paths["text"]]))
    carried = [
        path[0]
        for role, path in paths.items()
        if len(path) == 1 and (role in ("text", "id") or names.key(path[0]) == role == "author")
    ]
    copied_date = paths["date"][0] if names.key(part.columns.get("date", "")) == "createdat" else ""
    text_name = paths["text"][0]

    def rows() -> Iterator[dict[str, Any]]:
        with suppress(DamagedError):
            yield from (item for _, item in records() if type(item) is dict)

    if "date" in paths:
        dates = RowDates(table, columns, options, zone, rows)
        part.columns["date"], read_date = dates.label, dates.read
        copied_date = copied_date if dates.is_one_cell else ""

    def convert(number: int, row: dict[str, Any]) -> Item:
        if restore:
            row = restore(row)
        if is_event and is_event(row):
            return Skipped("a service message")
        if is_flat:
            get: Callable[[Any], Any] = row.get
            text, id, written = get(text_name), get(id_name), get(date_name)
            author, language = get(author_name), get(language_name)
        else:
            text, id, written, author, language = [lookup(row, p) if p else None for p in chosen]
        try:
            if type(text) is not str:
                text = cell_text(text)
            if type(id) is not str:
                id = "" if id is None else cell_text(id)
            if author is not None and type(author) is not str:
                author = cell_text(author)
        except TypeError:
            return Broken("its text, id or author is a list or an object")
        if complete:
            text = complete(text, row)
        if not text:
            if text_name not in row and _has_other_text(row):
                return Broken(f"the record has no field {text_name}, as the earlier ones have")
            if table.header and str(next(iter(row.values()))).lower() in _TOTALS:
                return Skipped("a row of totals")
        if "+" in id and _ROUNDED.fullmatch(id):
            table.note("the id was rounded before it was saved, as Excel does to long ones", number)
        moment = read_date(number, row, written) if written else None
        if retext:
            text = retext(text, row)
        if ("<" in text or (text and text[0] == "b")) and not is_export:
            text = decode_escapes(text)
        is_utc = moment and type(written) is str and written.endswith(("Z", "+00:00"))
        if copied_date and (is_utc or not written):
            row.pop(copied_date, None)  # `created_at` says the same
        for name in carried:
            row.pop(name, None)
        language = normalise_language(language[:50]) if type(language) is str else None
        return Post(id.strip(), text, moment, author or None, language, None, row)

    return convert


def _has_other_text(row: dict[str, Any]) -> bool:
    return any(isinstance(v, str) and names.key(k) in names.TEXT_KEYS for k, v in row.items())
