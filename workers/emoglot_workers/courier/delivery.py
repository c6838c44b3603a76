"""A run's last step: writing its job's export and report into a folder."""

import os
import secrets
import shutil
import stat
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Engine

from emoglot import owner_folders
from emoglot.errors import ConflictError, InputError
from emoglot.exports import write_export
from emoglot.records import Delivery
from emoglot.reports.files import PAGE
from emoglot.reports.page import build
from emoglot.scratch import scratch_folder
from emoglot.statistics.study import Study
from emoglot_db import errands, pseudonym_keys, results
from emoglot_db.engine import transact
from emoglot_db.errands import Errand
from emoglot_db.holds import holding
from emoglot_db.job_corpus import job_table
from emoglot_db.results import Results
from emoglot_db.tokens import Caller


def deliver(engine: Engine, errand: Errand, delivery: Delivery) -> None:
    """No file is replaced until all are written, so a failure leaves the last run's as they are."""
    if (job_id := errand.job_id) is None:
        raise ConflictError("Its job was deleted.")
    found = transact(engine, lambda db: results.snapshot(db, Caller(errand.owner), job_id))
    key = None
    if delivery.pseudonymise:
        key = transact(engine, lambda db: pseudonym_keys.for_corpus(db, errand.corpus_id))
    stem = f"schedule-{errand.schedule_id}"
    with (
        owner_folders.opened(errand.owner, delivery.folder) as folder,
        scratch_folder() as scratch,
        holding(engine, errand.corpus_id),
        closing(results.stream(engine, found)) as rows,
    ):
        (scratch / f"{stem}.html").write_bytes(_report(engine, found, delivery.by, key))
        export = scratch / f"{stem}.{delivery.format}"
        tally = write_export(rows, str(export), found.layout, found.provenance, pseudonym_key=key)
        # The export comes last, so whoever sees a new one finds its report and provenance.
        files = sorted(scratch.iterdir(), key=lambda file: (file == export, file.name))
        try:
            _publish(files, folder, f".{stem}.")
        except OSError as error:
            cause = f"The folder {delivery.folder} cannot be written to: {error.strerror}."
            raise InputError(cause) from None
    names = [f"{delivery.folder}/{file.name}" for file in reversed(files)]
    transact(engine, lambda db: errands.end_writing(db, errand, names, tally.notes))


def _report(engine: Engine, found: Results, by: Sequence[str], key: bytes | None) -> bytes:
    return build(Study(job_table(engine, found), by=by, pseudonym_key=key))[PAGE]


def _publish(files: Sequence[Path], folder: int, prefix: str) -> None:
    """Copy the files into the open folder under hidden names, and then rename them.

    Unlike writing to a path, this replaces a link and never writes to what it points at.
    """
    staged = {file: f"{prefix}{secrets.token_hex(8)}" for file in files}
    _remove_staged(folder, prefix)  # a courier that was killed leaves them
    try:
        for file, hidden in staged.items():
            create = partial(os.open, mode=0o666, dir_fd=folder)
            with file.open("rb") as source, open(hidden, "xb", opener=create) as copy:
                with suppress(OSError):
                    if stat.S_ISREG(mode := os.lstat(file.name, dir_fd=folder).st_mode):
                        os.fchmod(copy.fileno(), mode & 0o777)
                shutil.copyfileobj(source, copy)
                copy.flush()
                os.fsync(copy.fileno())
        for file, hidden in staged.items():
            os.replace(hidden, file.name, src_dir_fd=folder, dst_dir_fd=folder)
        with suppress(OSError):  # not every file system can sync a folder
            os.fsync(folder)
    finally:
        _remove_staged(folder, prefix)


def _remove_staged(folder: int, prefix: str) -> None:
    for name in os.listdir(folder):
        if name.startswith(prefix):
            with suppress(OSError):
                os.unlink(name, dir_fd=folder)
