from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from emoglot.reports import page
from emoglot.reports.files import PAGE
from emoglot.reports.sizes import Size
from emoglot.statistics.study import Study
from emoglot_api import forms
from emoglot_api.access import Name
from emoglot_api.routes.results import download
from emoglot_api.studies import Asked

router = APIRouter(prefix="/jobs/{job_id}", tags=["reports"])

_TYPES = {"html": "text/html", "zip": "application/zip"}
_ROUTE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {kind: {} for kind in _TYPES.values()}}},
}
Format = Annotated[
    Literal["html", "zip"],
    Query(description="The zip also has each figure as SVG, PNG and PDF, and its numbers as CSV."),
]
FigureSize = Annotated[
    Name | None, Query(description="A width, or a width and a height.", examples=["17cm"])
]


@router.get("/report", **_ROUTE)
@router.post("/report", name="make_checked_report", openapi_extra=forms.BODY, **_ROUTE)
async def make_report(
    asked: Asked, format: Format = "html", figure_size: FigureSize = None
) -> Response:
    """A done job's report, as one page that works offline. POST checked sheets to correct it."""
    size = Size.parse(figure_size) if format == "zip" else None

    def make(study: Study) -> bytes:
        files = page.build(study, size)
        return page.zipped(files) if size else files[PAGE]

    return download(await asked.answer(make), _TYPES[format], f"job-{asked.job_id}-report.{format}")
