"""Posts from records whose fields go by name."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.cleaning import cell_text
from emoglot.corpus.column_roles import Columns, choose_columns, lookup
from emoglot.corpus.dates import OrderFinder, parse_time
from emoglot.corpus.envelopes import unwrap
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import Broken, DamagedError, NotPostsError, ParsedTable, Record, peek
from emoglot.corpus.platforms import emoglot_export
from emoglot.corpus.summary import InputPart
from emoglot.errors import InputError
from emoglot.languages.codes import normalise_language
from emoglot.posts import Post

_SAMPLE = 500
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d\d")
_TOTALS = frozenset({"total", "total:", "totals", "grand total"})
_MISSING = frozenset({"", "NA", "NaN", "nan", "NaT", "NULL", "null", "None", "#N/A", "N/A"})

Convert = Callable[[int, dict[str, Any]], Post | Broken | None]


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
    if not platforms and (rows or table.header):
        columns = choose_columns(table.source, table.header or (), rows, options)
        if found and columns.preset is emoglot_export.PRESET:
            raise NotPostsError(f"{table.source} is an export of emoglot's. Name it to read it.")
        convert, preset = _converter(table, columns, options, part, records), columns.preset
    del sample, rows
    try:
        for number, item in items:
            if type(item) is dict:
                if convert is None:
                    with suppress(InputError):
                        columns = choose_columns(table.source, (), [item], options)
                        convert = _converter(table, columns, options, part, records)
                item = convert(number, item) if convert else Broken("the record is not a post")
            if item is None:
                table.note("passed over a row of totals", number)
                continue
            if type(item) is Broken:
                table.note(item.reason, number)
                item = Post("", "", error=f"{table.source}, {table.unit} {number}: {item.reason}")
            elif "\ufffd" in item.text:
                reason = "the text has characters that could not be decoded"
                reason += "; name the encoding with --encoding" if table.misencoded else ""
                table.note(reason, number)
                if table.misencoded:
                    item.error = f"{table.source}, {table.unit} {number}: {reason}"
            yield item
    finally:
        if tools := ", ".join([*platforms, *([preset.name] if preset else [])]):
            part.format = f"{tools}, {table.format}"


def _converter(
    table: ParsedTable,
    columns: Columns,
    options: ReadOptions,
    part: InputPart,
    records: Callable[[], Iterator[Record]],
) -> Convert:
    """Return a function from a record to its post. Unused columns go into `Post.extra`."""
    paths, preset, clock = columns.paths, columns.preset, columns.clock
    part.columns = {r: ".".join(paths[r]) for r in ("text", *names.OTHERS) if r in paths}
    get_text, get_id, get_date, get_author, get_language = (
        _getter(paths.get(role)) for role in ("text", *names.OTHERS)
    )
    restore = preset.restore_csv if preset and table.format.startswith("CSV") else None
    # A column that the user named is taken alone, without the title that a preset would add.
    alone = options.text_column and names.key(options.text_column) != "text"
    retext = preset.text if preset and not alone else None
    carried = [
        path[0]
        for role, path in paths.items()
        if len(path) == 1 and (role in ("text", "id") or names.key(path[0]) == role == "author")
    ]
    date_name = paths["date"][0] if names.key(part.columns.get("date", "")) == "createdat" else ""
    text_name, zone = paths["text"][0], options.zone()

    def dates() -> Iterator[Any]:
        with suppress(DamagedError):
            yield from (get_date(item) for _, item in records() if type(item) is dict)

    where = f"{table.source}'s column {part.columns.get('date')}"
    order = OrderFinder(where, options.date_order, dates)

    def read_date(number: int, row: dict[str, Any], written: Any) -> datetime | None:
        if clock and isinstance(written, str) and ":" not in written and row.get(clock):
            written = f"{written} {row[clock]}"
        moment = parse_time(written, zone, order)
        if moment is None and str(written) not in _MISSING:
            table.note("the date cannot be read, so the post has none", number)
        elif date_name and type(written) is str and written.endswith(("Z", "+00:00")):
            del row[date_name]  # created_at says the same
        return moment

    def convert(number: int, row: dict[str, Any]) -> Post | Broken | None:
        if restore:
            row = restore(row)
        text, id, author = get_text(row), get_id(row), get_author(row)
        if text is None and text_name not in row and _has_other_text(row):
            return Broken(f"the record has no field {text_name}, as the earlier ones have")
        try:
            text = text if type(text) is str else cell_text(text)
            id = id if type(id) is str else cell_text(id)
            author = author if type(author) is str else cell_text(author)
        except TypeError:
            return Broken("its text, id or author is a list or an object")
        if not text and table.header and str(next(iter(row.values()))).lower() in _TOTALS:
            return None
        if "+" in id and _ROUNDED.fullmatch(id):
            table.note("the id was rounded before it was saved, as Excel does to long ones", number)
        written, language = get_date(row), get_language(row)
        moment = read_date(number, row, written) if written else None
        if retext:
            text = retext(text, row)
        if not written and date_name:
            row.pop(date_name, None)
        for name in carried:
            row.pop(name, None)
        language = normalise_language(language[:50]) if type(language) is str else None
        return Post(id.strip(), text, moment, author or None, language, None, row)

    return convert


def _getter(path: tuple[str, ...] | None) -> Callable[[dict[str, Any]], Any]:
    if path is None:
        return lambda row: None
    name = path[0]
    return (lambda row: row.get(name)) if len(path) == 1 else lambda row: lookup(row, path)


def _has_other_text(row: dict[str, Any]) -> bool:
    return any(isinstance(v, str) and names.key(k) in names.TEXT_KEYS for k, v in row.items())
