"""Reading an export back into the table that statistics are made from."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from emoglot.corpus.platforms.emoglot_export import FORMULA, unescape_formula
from emoglot.errors import InputError
from emoglot.exports.layout import side_fields
from emoglot.exports.provenance import read_provenance
from emoglot.pipeline.definition import SideHead
from emoglot.posts import HOPE, NEUTRAL, SENTIMENTS, STATUSES, Labelled, Post
from emoglot.statistics.export_scan import AFTER_SCORES, RESULTS, Scan
from emoglot.statistics.labelled_corpus import NO_AUTHOR, RETWEET, LabelledCorpus
from emoglot.statistics.options import Selection

_ALL = Selection()
_USUAL_SIDE_HEADS = [
    SideHead("sentiment", SENTIMENTS, "softmax"),
    SideHead(HOPE, (HOPE,), "sigmoid"),
]


def export_table(path: Path, selection: Selection = _ALL) -> LabelledCorpus:
    """Columns that `selection` names are read along with the scores. Others take a further pass."""
    provenance = read_provenance(path)
    scan = Scan(path, provenance)
    names = scan.rows.collect_schema().names()
    if missing := [name for name in RESULTS if name not in names]:
        raise InputError(f"{path} is not an export of emoglot's: it has no column {missing[0]}.")
    labels, scores = _score_columns(names, provenance)
    if not scores:
        raise InputError(f"{path} has lost its score columns, which should follow `emotions`.")
    side_heads = _side_heads(names, provenance)
    results = {
        *RESULTS,
        *scores,
        "translation",
        "created_at",
        *map("has_{}".format, (*labels, NEUTRAL)),
    }
    results |= {field.name for head in side_heads for field in side_fields(head)}
    others = [name for name in names if name not in results and not _is_intensity(name)]
    shown = {unescape_formula(n) if scan.escaped else n: n for n in (*others, "id", "text")}

    def cells(name: str) -> pl.Expr:
        if name not in names:
            return pl.lit(None, pl.String)
        own = _column(name).cast(pl.String)
        return own.str.replace(f"^'({FORMULA.pattern})", "$1") if scan.escaped else own

    def collect(*columns: pl.Expr) -> pl.DataFrame:
        try:
            return scan.rows.select(columns).collect(engine="streaming")
        except pl.exceptions.PolarsError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{path} cannot be read as an export: {cause}") from None

    early = [name for name in selection.mentions(shown) if name != "text"]
    text, author = cells("text").fill_null(""), cells("author")
    frame = collect(
        cells("id").hash().alias("id_key"),
        text.hash().alias("text_key"),
        pl.when(~author.is_in(NO_AUTHOR)).then(author.hash(1)).alias("author_key"),
        text.str.contains(RETWEET).alias("retweet"),
        cells("translation").is_not_null().alias("translated"),
        *_result_columns(scan.rows, labels, scores),
        *_side_columns(side_heads),
        *(cells(shown[name]).alias(f"early_{n}") for n, name in enumerate(early)),
    ).with_row_index("position")
    ready = {name: frame.drop_in_place(f"early_{n}") for n, name in enumerate(early)}
    _check(path, frame, scores, side_heads)
    provenance["edited"] = provenance.get("rows", len(frame)) != len(frame)

    def read(name: str) -> pl.Series:
        return ready.pop(name) if name in ready else collect(cells(shown[name])).to_series()

    def labelled(row: dict[str, Any]) -> Labelled:
        if scan.escaped:
            row = {k: unescape_formula(v) if isinstance(v, str) else v for k, v in row.items()}
        post = Post(row["id"], row["text"] or "", None, row.get("author"), None, row.get("source"))
        post.extra = {name: row[name] for name in others if name not in AFTER_SCORES}
        return Labelled(post, row["status"], row["note"], row["language"], row.get("translation"))

    def rows(positions: Sequence[int]) -> list[Labelled]:
        wanted = scan.rows.filter(pl.row_index().is_in(list(positions))).collect(engine="streaming")
        found = dict(zip(sorted(set(positions)), wanted.iter_rows(named=True), strict=True))
        return [labelled(found[position]) for position in positions]

    def posts() -> Iterator[Post]:
        for batch in scan.rows.collect_batches():
            yield from (labelled(row).post for row in batch.iter_rows(named=True))

    return LabelledCorpus(frame, labels, provenance, (*shown,), read, rows, posts, None, side_heads)


def _result_columns(rows: pl.LazyFrame, labels: Sequence[str], scores: list[str]) -> list[pl.Expr]:
    schema, emotions = rows.collect_schema(), pl.col("emotions")
    if schema["emotions"] == pl.String:
        emotions = emotions.fill_null("").str.split("|")
    emotions = emotions.list.eval(pl.element().str.strip_chars().str.to_lowercase())
    created_at = pl.col("created_at") if "created_at" in schema else pl.lit(None, pl.String)
    if schema.get("created_at", pl.String) == pl.String:
        created_at = created_at.str.to_datetime("%+", time_unit="us", time_zone="UTC")
    return [
        pl.col("status").str.to_lowercase(),
        pl.col("language"),
        created_at.alias("created_at"),
        emotions.list.set_difference(["", *map(str.lower, labels)]).list.first().alias("stray"),
        *(emotions.list.contains(own.lower()).alias(f"has_{n}") for n, own in enumerate(labels)),
        *(
            _column(name).cast(pl.Float32, strict=False).alias(f"score_{n}")
            for n, name in enumerate(scores)
        ),
    ]


def _check(
    path: Path, frame: pl.DataFrame, scores: list[str], side_heads: Sequence[SideHead]
) -> None:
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


def _is_intensity(name: str) -> bool:
    return name.casefold().endswith(("_intensity", " intensity"))


def _is_decision(name: str) -> bool:
    return _is_intensity(name) or name.casefold().startswith("has_")


def _score_columns(
    names: list[str], provenance: dict[str, Any]
) -> tuple[tuple[str, ...], list[str]]:
    """Return the labels and score columns, from the provenance or else the columns' order."""
    if labels := provenance.get("pipeline", {}).get("labels"):
        known = {name.casefold(): name for name in names}
        found = [known.get(f"score_{k}") or known.get(k) for k in map(str.casefold, labels)]
        return tuple(labels), [name for name in found if name] if all(found) else []
    after = names[names.index("emotions") + 1 :]
    ends = {*AFTER_SCORES, *(head.name for head in _side_heads(names, provenance))}
    scores = list(takewhile(lambda n: not (n in ends or _is_decision(n)), after))
    return tuple(name.lower() for name in scores), scores


def _side_heads(names: list[str], provenance: dict[str, Any]) -> tuple[SideHead, ...]:
    """Return the pipeline's side heads, apart from any that has lost a column."""
    heads = _USUAL_SIDE_HEADS
    if pipeline := provenance.get("pipeline"):
        heads = msgspec.convert(pipeline.get("side_heads", []), list[SideHead])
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
