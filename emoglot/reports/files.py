"""Writing reports, figures and samples, each file whole or not at all."""

from collections.abc import Mapping
from pathlib import Path

from emoglot.atomic_files import publish
from emoglot.errors import InputError
from emoglot.scratch import scratch_folder
lazy from emoglot.reports.drawing import FORMATS
lazy from emoglot.reports.findings_figure import draw_findings
lazy from emoglot.reports.sizes import Size
lazy from emoglot.statistics.findings import Findings, Sample
lazy from emoglot.statistics.sample_sheet import workbook

PAGE = "report.html"


def save_file(content: bytes, target: Path) -> None:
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
            save_file(content, target)
        elif figures:
            save_file(content, figures / Path(name).name)


def save_sample(sample: Sample, target: str | Path) -> None:
    if (target := Path(target)).exists():
        raise InputError(f"{target} exists, and may hold your labels. Name another file.")
    save_file(workbook(sample), target)


def save_figure(findings: Findings, target: str | Path, size: str | None = None) -> None:
    """Write a PDF, SVG or PNG, of a size such as "85mm" or "17x10cm"."""
    format = Path(target).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InputError(f"The name {target} should end in .pdf, .svg or .png.")
    save_file(draw_findings(findings, format, Size.parse(size)), Path(target))
