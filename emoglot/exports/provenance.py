"""An export's provenance: making it, and reading it back."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec
lazy import openpyxl
lazy import pyarrow.parquet as pq

from emoglot import __version__
from emoglot.corpus.platforms.emoglot_export import PROVENANCE_SHEET
from emoglot.corpus.selection import PROVENANCE_SUFFIX
from emoglot.errors import InputError
from emoglot.exports.layout import Layout
from emoglot.exports.pseudonyms import Pseudonyms
lazy from emoglot.exports.writers.to_parquet import PROVENANCE_KEY


def full_provenance(
    given: dict[str, Any], layout: Layout, pseudonyms: Pseudonyms | None = None
) -> dict[str, Any]:
    """Return the job's provenance, `given`, with the input files and how they were read."""
    summary = layout.summary
    given, inputs = msgspec.to_builtins((given, summary.inputs), enc_hook=str)
    reading: dict[str, Any] = {"complete": not summary.problems}
    if pseudonyms:
        given = pseudonyms.provenance(given, {Path(file["name"]).name for file in inputs})
        inputs = [file | {"name": pseudonyms.hash("file", file["name"])} for file in inputs]
    else:
        reading |= {"parts": summary.parts, "notes": summary.notes, "problems": summary.problems}
    return {
        "emoglot_version": __version__,
        **given,
        "inputs": inputs,
        "reading": msgspec.to_builtins(reading),
        "pseudonymised": pseudonyms is not None,
    }


def read_provenance(path: Path) -> dict[str, Any]:
    """Return the provenance stored in or beside an export, or {} if there is none."""
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    with suppress(OSError, KeyError, ValueError, BadZipFile, msgspec.DecodeError):
        if path.suffix.lower() == ".xlsx":
            return _from_workbook(path)
        if path.suffix.lower() in (".parquet", ".pq"):
            stored = (pq.read_metadata(path).metadata or {})[PROVENANCE_KEY.encode()]
        else:
            stored = path.with_name(path.name + PROVENANCE_SUFFIX).read_bytes()
        return msgspec.json.decode(stored, type=dict[str, Any])
    return {}


def _from_workbook(path: Path) -> dict[str, Any]:
    provenance = {}
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        for name, *pieces in book[PROVENANCE_SHEET].iter_rows(min_row=2, values_only=True):
            provenance[str(name)] = text = "".join(str(piece or "") for piece in pieces)
            with suppress(msgspec.DecodeError):
                provenance[str(name)] = msgspec.json.decode(text)
    return provenance
