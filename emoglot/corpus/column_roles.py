"""Which column holds the text, the id, the date, the author and the language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from emoglot.corpus import names
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.platforms import PRESETS
from emoglot.corpus.summary import printable, shortened
from emoglot.corpus.table_presets import TablePreset
from emoglot.errors import InputError

Path = tuple[str, ...]
_NOT_WORDS = re.compile(r"[-+\d\s.,eE]*|NA|(?i:true|false|nan|null|none)|https?://\S+")
# A text nested under one of these names, such as user.description, is not the post.
_CONTEXT = re.compile(r"user|author|account|quote|reply|parent|retweet|profile|owner|meta|error")


@dataclass(frozen=True)
class Columns:
    paths: dict[str, Path]  # by role
    preset: TablePreset | None
    clock: str | None = None  # a column with the time of day, beside one with the date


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
    source: str, header: Sequence[str], sample: Sequence[dict[str, Any]], options: ReadOptions
) -> Columns:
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
    by_key: dict[str, list[Path]] = {}
    for path in sorted(fields, key=len):
        by_key.setdefault(names.key(".".join(path)), []).append(path)
    listed = "Its columns are: " + (", ".join(shortened(map(_show, fields), 40)) or "none") + "."
    preset = next((p for p in PRESETS if all(names.key(m) in by_key for m in p.marks)), None)

    paths: dict[str, Path] = {}
    named = options.columns()
    for role, name in named.items():
        if name:
            exact = [path for path in values if ".".join(path) == name]
            exact += by_key.get(names.key(name), []) if names.key(name) else []
            if not exact and any(lookup(row, name.split(".")) is not None for row in sample):
                exact = [tuple(name.split("."))]
            if not exact:
                raise InputError(f"{source} has no column {name!r} for --{role}-column. {listed}")
            paths[role] = exact[0]

    def find(candidates: Sequence[str]) -> list[Path]:
        found = [path for name in candidates for path in by_key.get(names.key(name), [])]
        return [path for path in found if path not in paths.values()]

    stated = preset.columns if preset else {}
    if "text" not in paths:
        found = find(stated.get("text", ()))[:1] or _texts(fields, values, paths)
        if len(found) != 1:
            rivals = " or ".join(map(_show, found[:5]))
            fault = f"could have its text in {rivals}" if found else "has no text column"
            if not found and header and (header[0].isdigit() or header[0].count(" ") > 2):
                raise InputError(
                    f"{source} seems to have no header. Add a first row that names its columns, "
                    f"with `text` for the posts. If it has one, use --text-column. {listed}"
                )
            raise InputError(f"{source} {fault}. {listed} Name one with --text-column.")
        paths["text"] = found[0]
    beside = "".join(f"{step}." for step in paths["text"][:-1])
    for role, usual in names.OTHERS.items():
        if role not in named:
            found = find(stated.get(role, [beside + name for name in usual] + list(usual)))
            if role == "date":
                found += [p for p in values if p[-1] == "$date" and names.key(p[0]) in usual]
            filled = [path for path in found if any(v not in (None, "") for v in values[path])]
            if found:
                paths[role] = (filled or found)[0]
    clocks = [path[0] for path in find(["time"]) if _are_clocks(values[path])]
    return Columns(paths, preset, clocks[0] if clocks and "date" in paths else None)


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
        worded = [path for path in rivals if any(map(_has_words, values[path]))]
        # Rival columns that hold the same values are copies, so any one will do.
        if worded:
            twins = all(values[path] == values[worded[0]] for path in worded)
            return worded[:1] if twins else worded
        if plain := [path for path in rivals if keys[path] == "text"]:
            others = [p for p in keys if keys[p] in names.TEXT_KEYS and p not in plain]
            return plain[:1] + [p for p in others if any(map(_has_words, values[p]))]
    return next((rivals[:1] for rivals in ranked if rivals), [])


def _fields(record: dict[str, Any], parent: Path) -> Iterator[tuple[Path, Any]]:
    for name, value in record.items():
        yield (*parent, name), value
        if isinstance(value, dict) and len(parent) < 4:
            yield from _fields(value, (*parent, name))


def _has_words(value: Any) -> bool:
    return isinstance(value, str) and not _NOT_WORDS.fullmatch(value)


def _are_clocks(values: list[Any]) -> bool:
    return any(isinstance(value, str) and re.match(r"\d\d?:\d\d", value) for value in values)


def _show(path: Path) -> str:
    return printable(".".join(path))
