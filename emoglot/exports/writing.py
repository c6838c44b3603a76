"""Writing an export with its provenance."""

import hashlib
import pickle
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import msgspec

from emoglot.atomic_files import publish
from emoglot.corpus.selection import PROVENANCE_SUFFIX
from emoglot.errors import InputError
from emoglot.exports.layout import Layout, Rows
from emoglot.exports.provenance import full_provenance
from emoglot.exports.pseudonyms import Pseudonyms
from emoglot.exports.tally import Tally
from emoglot.exports.targets import (
    COMPRESSORS,
    SELF_CONTAINED,
    Target,
    check_target,
    is_device,
    parse_target,
)
from emoglot.exports.writers import Sheet
from emoglot.posts import STATUSES, Labelled, in_batches
from emoglot.scratch import scratch_folder
lazy from emoglot.exports.writers import to_csv, to_dta, to_jsonl, to_parquet, to_sav, to_xlsx

_BATCH_ROWS = 500


def write_export(
    rows: Iterable[Labelled],
    target: str,
    layout: Layout,
    provenance: dict[str, Any],
    *,
    format: str | None = None,
    pseudonym_key: bytes | None = None,
) -> Tally:
    """Write the rows to a file, whole or not at all, or to standard output if `target` is "-".

    Parquet and XLSX hold their provenance. The other formats get a second file for it.
    """
    check_target(target, format)
    where, maker, tally = parse_target(target, format), Rows(layout, pseudonym_key), Tally()

    def batches(scratch: Path) -> Iterator[list[Sequence[Any]]]:
        source: Iterable[Sequence[Labelled]] = in_batches(rows, _BATCH_ROWS, Labelled.chars)
        if maker.pseudonyms:
            source = _after_learning_names(source, maker.pseudonyms, scratch)
        for batch in source:
            columns = maker.columns(batch)
            tally.add(batch, dict(zip(maker.names, columns, strict=True)))
            yield columns
        if maker.pseudonyms:
            tally.dropped_columns = maker.dropped
            tally.emptied_columns = sorted(maker.pseudonyms.emptied)

    def describe() -> dict[str, Any]:
        return _provenance(provenance, layout, maker, tally)

    def write(file: IO[bytes], scratch: Path) -> None:
        compress = COMPRESSORS[where.compression] if where.compression else nullcontext
        with compress(file) as stream:
            _write(
                where.format,
                Sheet(maker.fields, batches(scratch), describe, scratch, tally),
                stream,
            )
        file.flush()

    try:
        if where.path is None or is_device(where.path):
            with (
                where.path.open("ab") if where.path else nullcontext(sys.stdout.buffer) as file,
                scratch_folder() as scratch,
            ):
                write(file, scratch)
            return tally
        path = where.path.resolve()
        with scratch_folder(path) as folder:
            with (folder / "export").open("wb") as file:
                write(file, folder)
            # The export is renamed last, so it never exists without its provenance.
            publish(_sidecar(where, path, folder, describe()) | {folder / "export": path})
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{target} could not be written: {error.strerror or error}.") from error
    return tally


def _after_learning_names(
    batches: Iterable[Sequence[Labelled]], pseudonyms: Pseudonyms, scratch: Path
) -> Iterator[Sequence[Labelled]]:
    """Hold the rows on disk until the last is read, since the first may name its author."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        count = 0
        for batch in batches:
            pseudonyms.learn_names(row.post for row in batch)
            pickle.dump(batch, file)
            count += 1
        file.seek(0)
        for _ in range(count):
            yield pickle.load(file)


def _write(format: str, sheet: Sheet, file: IO[bytes]) -> None:
    match format:
        case "csv":
            to_csv.write(sheet, file)
        case "jsonl":
            to_jsonl.write(sheet, file)
        case "parquet":
            to_parquet.write(sheet, file)
        case "xlsx":
            to_xlsx.write(sheet, file)
        case "dta":
            to_dta.write(sheet, file)
        case "sav":
            to_sav.write(sheet, file)


def _sidecar(where: Target, path: Path, folder: Path, record: dict[str, Any]) -> dict[Path, Path]:
    if where.format in SELF_CONTAINED:
        return {}
    with (folder / "export").open("rb") as file:
        record["export_sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    (folder / "provenance").write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    return {folder / "provenance": path.with_name(path.name + PROVENANCE_SUFFIX)}


def _provenance(given: dict[str, Any], layout: Layout, rows: Rows, tally: Tally) -> dict[str, Any]:
    record = full_provenance(given, layout, rows.pseudonyms)
    if rows.pseudonyms:
        record["dropped_columns"] = list(map(rows.pseudonyms.column_name, rows.dropped))
    return record | {
        "exported_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "rows": tally.total,
        "statuses": {status: tally.statuses[status] for status in STATUSES},
        **({"precisions": tally.precisions} if tally.precisions else {}),
        "escaped_cells": tally.escaped_cells,
    }
