from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Depends, Query, Response

from emoglot.records import MAX_SAMPLE
from emoglot.reports.findings_figure import draw_findings
from emoglot.reports.sizes import Size
from emoglot.statistics.findings import Findings
from emoglot.statistics.sample_sheet import workbook
from emoglot.statistics.study import Study
from emoglot_api import forms
from emoglot_api.access import MAX_ID, Name
from emoglot_api.routes.reports import FigureSize
from emoglot_api.routes.results import download
from emoglot_api.studies import Asked, names

router = APIRouter(prefix="/jobs/{job_id}", tags=["findings"])

JSON = "application/json"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_TYPES = {"csv": "text/csv", "svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_ROUTE: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {
            "description": "As JSON: `kind`, `columns`, `rows`, `notes`, `methods`, `agreement`.",
            "content": {kind: {} for kind in (JSON, *_TYPES.values())},
        }
    },
}
_CHECKED: dict[str, Any] = _ROUTE | {"openapi_extra": forms.BODY}
Labels = Annotated[list[Name], names("Only these labels.", "anger")]
Versus = Annotated[list[Name], names("A group to set the others against.")]


@dataclass(frozen=True)
class _Reply:
    asked: Asked
    format: Annotated[
        Literal["json", "csv", "svg", "png", "pdf"], Query(description="The table, or its figure.")
    ] = "json"
    figure_size: FigureSize = None

    async def __call__(self, find: Callable[[Study], Findings]) -> Response:
        size = Size.parse(self.figure_size)

        def make(study: Study) -> Response:
            found, format = find(study), self.format
            if format == "json":
                return Response(msgspec.json.encode(found), media_type=JSON)
            content = found.csv() if format == "csv" else draw_findings(found, format, size)
            name = f"job-{self.asked.job_id}-{found.kind}.{format}"
            return download(content, _TYPES[format], name)

        return await self.asked.answer(make)


Reply = Annotated[_Reply, Depends()]


@router.get("/sample", response_class=Response, responses={200: {"content": {XLSX: {}, JSON: {}}}})
async def draw_sample(
    asked: Asked,
    n: Annotated[int, Query(ge=1, le=MAX_SAMPLE)] = 300,
    seed: Annotated[int, Query(ge=0, le=MAX_ID)] = 0,
    simple: Annotated[bool, Query(description="Draw no more posts for rare emotions.")] = False,
    format: Literal["xlsx", "json"] = "xlsx",
) -> Response:
    """Random posts to label, as many from each group, without the model's labels."""

    def draw(study: Study) -> Response:
        sample = study.sample(n, seed, simple=simple)
        if format == "json":
            return Response(msgspec.json.encode(sample), media_type=JSON)
        return download(workbook(sample), XLSX, f"job-{asked.job_id}-check.xlsx")

    return await asked.answer(draw)


@router.get("/shares", **_ROUTE)
@router.post("/shares", name="corrected_shares", **_CHECKED)
async def shares(reply: Reply, label: Labels) -> Response:
    """Each label's share in each group. POST checked sheets to correct them."""
    return await reply(lambda study: study.shares(label))


@router.get("/compare", **_ROUTE)
@router.post("/compare", name="corrected_compare", **_CHECKED)
async def compare(reply: Reply, label: Labels, versus: Versus) -> Response:
    """Differences between groups or periods. POST checked sheets to correct them."""
    return await reply(lambda study: study.compare(label, versus))


@router.get("/regression", **_ROUTE)
@router.post("/regression", name="corrected_regression", **_CHECKED)
async def regression(
    reply: Reply,
    label: Labels,
    on: Annotated[list[Name], names("Terms, such as `event` or `likes:log`.", "language")],
    versus: Versus,
) -> Response:
    """A logistic regression of a label on columns. POST checked sheets to correct it."""
    return await reply(lambda study: study.regress(label, on, versus))


@router.get("/themes", **_ROUTE)
async def themes(
    reply: Reply,
    label: Labels,
    peak: Annotated[
        Name | None, Query(description="Describe these days, as in `2026-04-09..2026-04-14`.")
    ] = None,
) -> Response:
    """The words, hashtags and clusters of posts that set each emotion, or its peak, apart."""
    return await reply(lambda study: study.themes(label, peak))
