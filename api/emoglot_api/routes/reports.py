import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Engine

from emoglot.errors import InputError
from emoglot.records import MAX_SAMPLE
from emoglot.reports import page
from emoglot.reports.files import PAGE
from emoglot.scratch import scratch_folder
from emoglot.statistics import checking
from emoglot_api import forms
from emoglot_api.access import MAX_ID, Database, Id, Name, Who
from emoglot_api.routes.results import pseudonym_key, snapshot
from emoglot_api.turns import in_turn
from emoglot_db import job_corpus
from emoglot_db.holds import holding
from emoglot_db.results import Results

router = APIRouter(prefix="/jobs/{job_id}", tags=["reports"])

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_TYPES = {"html": "text/html", "zip": "application/zip"}
_REPORT: dict[int | str, dict[str, Any]] = {200: {"content": {t: {} for t in _TYPES.values()}}}
By = Annotated[list[Name], Query(default_factory=list, description="Columns to group by.")]
Format = Annotated[
    Literal["html", "zip"], Query(description="The zip also has each figure as SVG, PNG and CSV.")
]


def _report(
    engine: Engine,
    found: Results,
    by: list[str],
    checked: Path | None,
    pseudonymise: bool,
    format: str,
) -> Response:
    key = pseudonym_key(engine, found) if pseudonymise else None
    with holding(engine, found.keys["corpus_id"]):
        table = job_corpus.job_table(engine, found, by)
        files = page.build(table, checked, key, with_figures=format == "zip")
    content = page.zipped(files) if format == "zip" else files[PAGE]
    return Response(content, media_type=_TYPES[format])


@router.get("/report", response_class=Response, responses=_REPORT)
async def make_report(
    job_id: Id,
    request: Request,
    who: Who,
    engine: Database,
    by: By,
    pseudonymise: bool = False,
    format: Format = "html",
) -> Response:
    """A done job's report, as one page that works offline."""

    def make() -> Response:
        return _report(engine, snapshot(engine, who, job_id), by, None, pseudonymise, format)

    return await in_turn(request, make)


@router.post("/report", response_class=Response, responses=_REPORT, openapi_extra=forms.BODY)
async def make_checked_report(
    job_id: Id,
    request: Request,
    who: Who,
    engine: Database,
    by: By,
    pseudonymise: bool = False,
    format: Format = "html",
) -> Response:
    """The report with corrected shares, from one file: the job's sample, with your labels."""
    found = await to_thread.run_sync(snapshot, engine, who, job_id)
    async with forms.files(request) as files:
        if len(files) > 1:
            raise InputError("Send one file: the labelled sample.")
        _, name, file = files[0]

        def make() -> Response:
            with scratch_folder() as folder:
                suffix = Path(name).suffix.lower()
                path = Path(folder, "checked" + (suffix if suffix[1:9].isalnum() else "")[:9])
                with path.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
                return _report(engine, found, by, path, pseudonymise, format)

        return await in_turn(request, make)


@router.get("/sample", response_class=Response, responses={200: {"content": {XLSX: {}}}})
async def draw_sample(
    job_id: Id,
    request: Request,
    who: Who,
    engine: Database,
    n: Annotated[int, Query(ge=1, le=MAX_SAMPLE)] = 300,
    seed: Annotated[int, Query(ge=0, le=MAX_ID)] = 0,
) -> Response:
    """A workbook of random scored posts to label, without the model's labels."""

    def draw() -> Response:
        found = snapshot(engine, who, job_id)
        with holding(engine, found.keys["corpus_id"]):
            table = job_corpus.job_table(engine, found, ())
            return Response(checking.sample_sheet(table, n, seed), media_type=XLSX)

    return await in_turn(request, draw)
