"""Writing reports and samples, each file whole or not at all."""

from collections.abc import Mapping
from pathlib import Path

from emoglot.atomic_files import publish
from emoglot.errors import InputError
from emoglot.scratch import scratch_folder

PAGE = "report.html"


def _save(content: bytes, target: Path) -> None:
    try:
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target) as folder:
            (folder / "file").write_bytes(content)
            publish({folder / "file": target})
    except OSError as error:
        raise InputError(f"{target} could not be written: {error.strerror}.") from error


def save_report(files: Mapping[str, bytes], target: Path, figures: Path | None = None) -> None:
    for name, content in files.items():
        if name == PAGE:
            _save(content, target)
        elif figures:
            _save(content, figures / Path(name).name)


def save_sample(content: bytes, target: Path) -> None:
    if target.exists():
        raise InputError(f"{target} exists, and may hold your labels. Name another file.")
    _save(content, target)
