"""Which column holds the text, the id, the date, the author and the language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.cells import has_words, is_count_or_link, is_data
from emoglot.corpus.dates import in_any_order
from emoglot.corpus.options import ReadOptions, column_number
from emoglot.corpus.parsed import NoHeaderError, ParsedTable
from emoglot.corpus.platforms import PRESETS
from emoglot.corpus.summary import printable, shortened
from emoglot.corpus.table_presets import TablePreset
from emoglot.errors import InputError

Path = tuple[str, ...]
# A text nested under one of these names, such as user.description, is not the post.
_CONTEXT = re.compile(r"user|author|account|quote|reply|parent|retweet|profile|owner|meta|error")


@dataclass
class Columns:
    values: dict[Path, list[Any]]  # in the first records
    by_key: dict[str, list[Path]]
    preset: TablePreset | None
    paths: dict[str, Path]  # by role

    def find(self, candidates: Sequence[str]) -> list[Path]:
        """Return the columns that have these names and no role yet, in the names' order."""
        found = [path for name in candidates for path in self.by_key.get(names.key(name), [])]
        return [path for path in found if path not in self.paths.values()]


def lookup(record: Any, path: Sequence[str]) -> Any:
    for step in path:
        if isinstance(record, dict):
            record = record.get(step)
        elif isinstance(record, list) and step.isdecimal() and int(step[:9]) < len(record):
            record = record[int(step[:9])]
        else:
            return None
    return record


def choose_columns(
    table: ParsedTable,
    header: Sequence[str],
    sample: Sequence[dict[str, Any]],
    options: ReadOptions,
) -> Columns:
    """Give the columns their roles, and list them in `table.examples` even if that fails."""
    source = table.source
    values: dict[Path, list[Any]] = {(name,): [] for name in header}
    for record in sample:
        for path, value in _fields(record, ()):
            values.setdefault(path, []).append(value)
    # A field that mostly holds objects or lists is not a column. The fields inside it are.
    fields = [
        path
        for path, found in values.items()
        if sum(isinstance(v, dict | list) for v in found) * 2 <= sum(v is not None for v in found)
    ]
    table.examples = {".".join(path): next(filter(None, values[path]), "") for path in fields}
    by_key: dict[str, list[Path]] = {}
    for path in sorted(fields, key=len):
        by_key.setdefault(names.key(".".join(path)), []).append(path)
    listed = "Its columns are: " + (", ".join(shortened(map(_show, fields), 40)) or "none") + "."
    preset = next((p for p in PRESETS if all(names.key(m) in by_key for m in p.marks)), None)
    paths: dict[str, Path] = {}
    columns = Columns(values, by_key, preset, paths)

    named = options.columns()
    for role, name in named.items():
        if name:
            exact = [path for path in values if ".".join(path) == name]
            exact += by_key.get(names.key(name), []) if names.key(name) else []
            if number := column_number(name):
                exact += [(column,) for column in header[number - 1 : number]]
            if not exact and any(lookup(row, name.split(".")) is not None for row in sample):
                exact = [tuple(name.split("."))]
            if not exact:
                _check_header(source, header)
                raise InputError(f"{source} has no column {name!r} for --{role}-column. {listed}")
            paths[role] = exact[0]

    stated = preset.columns if preset else {}
    if "text" not in paths:
        known = columns.find(stated.get("text", ()))[:1]
        found = known or _texts(fields, values, paths)
        # In a table with no header, a cell such as "comment" is also found further down.
        if not found or (found[0][-1] in values[found[0]] and any(map(is_data, header))):
            _check_header(source, header)
        if len(found) != 1:
            rivals = " or ".join(map(_show, found[:5]))
            fault = f"could have its text in {rivals}" if found else "has no text column"
            raise InputError(f"{source} {fault}. {listed} Name one with --text-column.")
        cells = values[found[0]]
        if not known and any(map(is_count_or_link, cells)) and not any(map(has_words, cells)):
            raise InputError(
                f"{source} has no text column: {_show(found[0])} starts with numbers or links, "
                f"and no words. {listed} Name one with --text-column."
            )
        paths["text"] = found[0]
    beside = "".join(f"{step}." for step in paths["text"][:-1])
    for role, usual in names.OTHERS.items():
        if role not in named:
            found = columns.find(stated.get(role, [beside + name for name in usual] + list(usual)))
            if role == "date":
                found += [p for p in values if p[-1] == "$date" and names.key(p[0]) in usual]
            filled = [path for path in found if any(v not in (None, "") for v in values[path])]
            if role == "date" and filled[1:]:
                filled = [
                    path for path in filled if any(map(in_any_order, values[path][:20]))
                ] or filled
            if found:
                paths[role] = (filled or found)[0]
    return columns


def _check_header(source: str, header: Sequence[str]) -> None:
    """Refuse a table whose first row looks like a post."""
    is_sentence = header and header[0].count(" ") > 2
    if is_sentence or any(map(is_data, header)):
        cells = (f"{number}: {printable(cell[:30])}" for number, cell in enumerate(header, 1))
        raise NoHeaderError(
            f"{source} seems to have no header. Name the text with --text-column, by its "
            f"column's number (or by its name, if this is a header). "
            f"Its first row is: {', '.join(shortened(cells, 40))}."
        )


def _texts(fields: list[Path], values: dict[Path, list[Any]], taken: dict[str, Path]) -> list[Path]:
    """Return the best columns for the text: one, none, or several that are equally good."""
    keys = {
        path: names.key(re.sub(r" \(\d+\)$", "", path[-1]))
        for path in fields
        if path not in taken.values() and not _CONTEXT.search(".".join(path[:-1]).lower())
    }
    ranked = [
        [path for path, key in keys.items() if key in equals and (len(path) > 1) == nested]
        for group in (names.BODIES, names.TEXTS[len(names.BODIES) :])
        for nested in (False, True)
        for equals in group
    ]
    # "comments" may be a count and "tweet" a link, so a column of words goes before any other.
    for rivals in ranked:
        worded = [path for path in rivals if any(map(has_words, values[path]))]
        if worded and keys[worded[0]] in names.TITLES:
            # The first posts may have only titles. The title is then joined to the blank body.
            bodies = [path for path, key in keys.items() if key in names.TITLED]
            worded = [path for path in bodies if not any(values[path])][:1] or worded
        # Rival columns that hold the same values are copies, so any one will do.
        if worded:
            twins = all(values[path] == values[worded[0]] for path in worded)
            return worded[:1] if twins else worded
        if plain := [path for path in rivals if keys[path] == "text"]:
            others = [p for p in keys if keys[p] in names.TEXT_KEYS and p not in plain]
            return plain[:1] + [p for p in others if any(map(has_words, values[p]))]
    return next((rivals[:1] for rivals in ranked if rivals), [])


def _fields(record: dict[str, Any], parent: Path) -> Iterator[tuple[Path, Any]]:
    for name, value in record.items():
        yield (*parent, name), value
        if isinstance(value, dict) and len(parent) < 4:
            yield from _fields(value, (*parent, name))


def _show(path: Path) -> str:
    return printable(".".join(path))
