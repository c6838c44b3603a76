"""An export's rows as a lazy table. However it is stored, few of them are in memory at a time."""

import hashlib
import shutil
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from emoglot.corpus import Reader, ReadOptions
from emoglot.corpus.containers import Member, decompressed
from emoglot.corpus.streams import Allowance
from emoglot.errors import InputError
from emoglot.exports.writers import as_text
from emoglot.posts import Post, in_batches
from emoglot.scratch import scratch_folder

RESULTS = ("id", "text", "status", "note", "language", "emotions")
AFTER_SCORES = ("translation", "created_at", "author", "source")
_DECIMAL_COMMA = r"^([01]),(\d+)$"
_BATCH_POSTS = 10_000


class Scan:
    """`rows` can be read for as long as this object lives, since they may be in its own files.

    Polars reads a file that is unchanged since emoglot wrote it. Any other may have been saved
    with another delimiter or encoding, so the slower corpus reader copies it first.
    """

    def __init__(self, path: Path, provenance: dict[str, Any]) -> None:
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self.escaped = False  # whether cells that look like formulas have a ' before them
        try:
            self.rows = self._scan(path, provenance)
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error

    def _scan(self, path: Path, provenance: dict[str, Any]) -> pl.LazyFrame:
        if provenance and path.suffix.lower() in (".parquet", ".pq"):
            return pl.scan_parquet(path, glob=False)
        if "export_sha256" in provenance and _sha256(path) == provenance["export_sha256"]:
            plain = self._decompress(path)
            with plain.open("rb") as file:
                first = file.readline()
            if first.startswith(b"id,"):
                self.escaped = True
                return pl.scan_csv(plain, infer_schema=False, glob=False)
            if first.startswith(b"{"):
                schema: dict[str, Any] = dict.fromkeys(msgspec.json.decode(first), pl.String)
                schema["emotions"] = pl.List(pl.String)
                return pl.scan_ndjson(self._cleanup.enter_context(plain.open("rb")), schema=schema)
        folder = self._cleanup.enter_context(scratch_folder())
        for number, frame in enumerate(_read_anyhow(path)):
            frame.write_parquet(folder / f"{number:08}", compression="lz4")
        parts = [pl.scan_parquet(part, glob=False) for part in sorted(folder.iterdir())]
        return pl.concat(parts, how="diagonal")

    def _decompress(self, path: Path) -> Path:
        packed = Member(
            path.name, lambda: path.open("rb"), Allowance(path.name, path.stat().st_size)
        )
        if (member := decompressed(packed)) is packed:
            return path
        plain = self._cleanup.enter_context(scratch_folder()) / "export"
        with member.open() as source, plain.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        return plain


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_anyhow(path: Path) -> Iterator[pl.DataFrame]:
    with Reader([path], ReadOptions(language_column="")) as reader:
        for posts in in_batches(reader, _BATCH_POSTS, Post.chars):
            if errors := [post.error for post in posts if post.error]:
                raise InputError(errors[0])
            yield _frame(posts)
    if reader.summary.problems:
        raise InputError(reader.summary.problems[0])
    # A column that is empty throughout is in the summary, and in no post.
    yield pl.DataFrame(schema={_name(extra.name): pl.String for extra in reader.summary.extras})


def _name(column: str) -> str:
    return column.lower() if column.lower() in (*RESULTS, *AFTER_SCORES) else column


def _frame(posts: Sequence[Post]) -> pl.DataFrame:
    extras = {}
    for column in dict.fromkeys(column for post in posts for column in post.extra):
        cells = (post.extra.get(column) for post in posts)
        if (name := _name(column)) == "emotions":
            cells = ("|".join(cell) if isinstance(cell, list) else cell for cell in cells)
        extras[name] = list(map(as_text, cells))
    own = {
        "id": [post.id for post in posts],
        "text": [post.text for post in posts],
        "created_at": msgspec.to_builtins([post.created_at for post in posts]),
        "author": [post.author for post in posts],
    }
    columns = {"id": own["id"], "text": own["text"]} | extras
    columns |= {name: own[name] for name in own if name not in columns}
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    # Undo other programs' changes: padding, R's NA for an empty cell, and decimal commas.
    tidy = pl.selectors.by_name(list(extras)).as_expr().str.strip_chars().replace(["", "NA"], None)
    return frame.with_columns(tidy.str.replace(_DECIMAL_COMMA, "${1}.${2}"))
