"""Reading an export back into the table that a report is made from."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from emoglot.corpus import Reader, ReadOptions
from emoglot.corpus.platforms.emoglot_export import unescape_formula
from emoglot.corpus.selection import PROVENANCE_SUFFIX
from emoglot.errors import InputError
from emoglot.exports.layout import side_fields
from emoglot.exports.provenance import read_provenance
from emoglot.exports.writers import as_text
from emoglot.pipeline.definition import SideHead
from emoglot.posts import STATUSES, Labelled, Post
from emoglot.statistics.labelled_corpus import LabelledCorpus, match_groupings

_RESULTS = ("id", "text", "status", "note", "language", "emotions")
_DECIMAL_COMMA = re.compile(r"[01],\d+")
_AFTER_SCORES = ("translation", "created_at", "author", "source")


def export_table(path: Path, by: Sequence[str]) -> LabelledCorpus:
    provenance = read_provenance(path)
    source, escaped = _scan(path, provenance)
    names = source.collect_schema().names()
    if missing := [name for name in _RESULTS if name not in names]:
        raise InputError(f"{path} is not an export of emoglot's: it has no column {missing[0]}.")
    labels, scores = _score_columns(names, provenance)
    if not scores:
        raise InputError(f"{path} has lost its score columns, which should follow `emotions`.")
    side_heads = _side_heads(names, provenance)
    results = {*_RESULTS, *scores, "translation", "created_at"}
    others = [name for name in names if name not in results and not _is_intensity(name)]
    groupings = match_groupings(by, others)

    source = source.with_row_index("position")
    emotions = pl.col("emotions")
    if source.collect_schema()["emotions"] == pl.String:
        emotions = emotions.fill_null("").str.split("|")
    emotions = emotions.list.eval(pl.element().str.strip_chars().str.to_lowercase())
    created_at = pl.col("created_at") if "created_at" in names else pl.lit(None, pl.String)
    if source.select(created_at).collect_schema().dtypes()[0] == pl.String:
        created_at = created_at.str.to_datetime("%+", time_unit="us", time_zone="UTC")
    try:
        frame = source.select(
            "position",
            pl.col("text").fill_null("").hash().alias("text_key"),
            pl.col("status").str.to_lowercase(),
            "language",
            created_at.alias("created_at"),
            emotions.list.set_difference(["", *map(str.lower, labels)]).list.first().alias("stray"),
            *(
                emotions.list.contains(label.lower()).alias(f"has_{n}")
                for n, label in enumerate(labels)
            ),
            *(
                _column(name).cast(pl.Float32, strict=False).alias(f"score_{n}")
                for n, name in enumerate(scores)
            ),
            *_side_columns(side_heads),
            *(_column(name).cast(pl.String).alias(f"by_{n}") for n, name in enumerate(groupings)),
        ).collect(engine="streaming")
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as an export: {cause}") from None
    if not frame["status"].is_in(STATUSES).fill_null(False).all():
        raise InputError(f"{path} has rows whose status is none of {', '.join(STATUSES)}.")
    if stray := frame.drop_in_place("stray").drop_nulls().first():
        raise InputError(f"{path} has the emotion {stray!r}, but no score column for it.")
    sound = pl.all_horizontal(pl.col(f"score_{n}").is_between(0, 1) for n in range(len(scores)))
    sound &= pl.all_horizontal(True, pl.selectors.contains("_side_").is_not_null())
    if len(bad := frame.filter((pl.col("status") == "ok") & ~sound.fill_null(False))):
        raise InputError(
            f"Post {bad['position'][0] + 1} of {path} lacks a score from 0 to 1 under one of "
            f"{', '.join([*scores, *(name for head in side_heads for name in head.score_names)])}."
        )
    if provenance.get("rows") != len(frame):  # rows were removed, or there is no provenance
        provenance.pop("job", None)
        provenance["edited"] = "rows" in provenance

    def labelled(row: dict[str, Any]) -> Labelled:
        if escaped:
            row = {k: unescape_formula(v) if isinstance(v, str) else v for k, v in row.items()}
        post = Post(row["id"], row["text"] or "", None, row.get("author"), None, row.get("source"))
        post.extra = {name: row[name] for name in others if name not in _AFTER_SCORES}
        return Labelled(post, row["status"], row["note"], row["language"], row.get("translation"))

    def rows(positions: Sequence[int]) -> list[Labelled]:
        wanted = source.filter(pl.col("position").is_in(list(positions)))
        found = wanted.collect(engine="streaming").rows_by_key("position", named=True, unique=True)
        return [labelled(found[position]) for position in positions]

    def posts() -> Iterator[Post]:
        for batch in source.collect_batches():
            yield from (labelled(row).post for row in batch.iter_rows(named=True))

    return LabelledCorpus(frame, labels, groupings, provenance, rows, posts, side_heads=side_heads)


def _is_intensity(name: str) -> bool:
    return name.casefold().endswith(("_intensity", " intensity"))


def _score_columns(
    names: list[str], provenance: dict[str, Any]
) -> tuple[tuple[str, ...], list[str]]:
    """Return the labels and score columns, from the provenance or else the columns' order."""
    if labels := provenance.get("pipeline", {}).get("labels"):
        known = {name.casefold(): name for name in names}
        found = [known.get(f"score_{k}") or known.get(k) for k in map(str.casefold, labels)]
        return tuple(labels), [name for name in found if name] if all(found) else []
    after = names[names.index("emotions") + 1 :]
    scores = list(takewhile(lambda n: n not in _AFTER_SCORES and not _is_intensity(n), after))
    return tuple(name.lower() for name in scores), scores


def _side_heads(names: list[str], provenance: dict[str, Any]) -> tuple[SideHead, ...]:
    """Return the pipeline's side heads, apart from any that has lost a column."""
    heads = msgspec.convert(provenance.get("pipeline", {}).get("side_heads", []), list[SideHead])
    return tuple(head for head in heads if all(own.name in names for own in side_fields(head)))


def _side_columns(heads: Sequence[SideHead]) -> list[pl.Expr]:
    columns: list[pl.Expr] = []
    labels = [(h, *pair) for h in heads for pair in zip(h.labels, h.score_names, strict=True)]
    for n, (head, label, name) in enumerate(labels):
        if head.activation == "softmax":
            has = _column(head.name).str.to_lowercase() == label.lower()
        else:
            has = _column(f"has_{label}").cast(pl.Float32) > 0
        columns += (
            has.alias(f"has_side_{n}"),
            _column(name).cast(pl.Float32).alias(f"score_side_{n}"),
        )
    return columns


def _column(name: str) -> pl.Expr:
    return pl.selectors.by_name(name).as_expr()


def _scan(path: Path, provenance: dict[str, Any]) -> tuple[pl.LazyFrame, bool]:
    """Return the rows, and whether formulas in them are escaped.

    Polars reads a file that is unchanged since emoglot wrote it. Any other may have been saved
    with another delimiter or encoding, so the slower corpus reader reads it.
    """
    suffix = path.suffix.lower()
    if provenance and suffix in (".parquet", ".pq"):
        return pl.scan_parquet(path, glob=False), False
    if suffix in (".csv", ".jsonl") and path.with_name(path.name + PROVENANCE_SUFFIX).exists():
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
            first = file.readline()
        if sha256 == provenance.get("export_sha256") and first.startswith(b"id,"):
            return pl.scan_csv(path, infer_schema=False, glob=False), True
        if sha256 == provenance.get("export_sha256") and first.startswith(b"{"):
            schema: dict[str, Any] = dict.fromkeys(msgspec.json.decode(first), pl.String)
            schema["emotions"] = pl.List(pl.String)
            return pl.scan_ndjson(path.open("rb"), schema=schema), False
    return _read_anyhow(path).lazy(), False


def _read_anyhow(path: Path) -> pl.DataFrame:
    with Reader([path], ReadOptions(language_column="")) as reader:
        posts = list(reader)
    problems = reader.summary.problems + [post.error for post in posts if post.error]
    if problems:
        raise InputError(problems[0])
    columns: dict[str, list[Any]] = {"id": [p.id for p in posts], "text": [p.text for p in posts]}
    for extra in reader.summary.extras:
        cells = (post.extra.get(extra.name) for post in posts)
        name = (
            extra.name.lower() if extra.name.lower() in (*_RESULTS, *_AFTER_SCORES) else extra.name
        )
        if name == "emotions":
            cells = ("|".join(cell) if isinstance(cell, list) else cell for cell in cells)
        columns[name] = [_as_written(as_text(cell)) for cell in cells]
    own = {
        "created_at": msgspec.to_builtins([post.created_at for post in posts]),
        "author": [post.author for post in posts],
    }
    columns |= {name: cells for name, cells in own.items() if name not in columns}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def _as_written(cell: str | None) -> str | None:
    """Undo other programs' changes: padding, R's NA for an empty cell, and decimal commas."""
    if (cell := (cell or "").strip()) in ("", "NA"):
        return None
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell
