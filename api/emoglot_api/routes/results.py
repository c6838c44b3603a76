import json
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from textwrap import shorten
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, StreamingResponse
from sqlalchemy import Engine
from starlette.background import BackgroundTask

from emoglot.errors import ConflictError
from emoglot.exports import FORMATS, write_export
from emoglot.exports.layout import Rows
from emoglot.exports.provenance import full_provenance
from emoglot.posts import Labelled, in_batches
from emoglot.records import ACTIVE_STATES, Diff, State
from emoglot.scratch import scratch_folder
from emoglot.statistics.diff import compare
from emoglot_api.access import Database, Id, Who
from emoglot_api.turns import in_turn, streamed, while_wanted
from emoglot_db import pseudonym_keys, results
from emoglot_db.results import Results
from emoglot_db.tokens import Caller

router = APIRouter(prefix="/jobs/{job_id}", tags=["results"])

LINES = "application/x-ndjson"
_LINES_RESPONSE: dict[int | str, dict[str, Any]] = {200: {"content": {LINES: {}}}}
Partial = Annotated[
    bool, Query(description="Take the rows finished so far of a job that is not done.")
]


@dataclass(frozen=True)
class Page:
    """Ask again with `start=next` until `next` is null. A running job's page may be empty."""

    state: State
    rows: list[dict[str, Any]]
    next: int | None


def snapshot(engine: Engine, who: Caller, job_id: int, partial: bool = True) -> Results:
    with engine.begin() as db:
        found = results.snapshot(db, who, job_id)
    if found.state != "done" and not partial:
        raise ConflictError(
            f"Job {job_id} is not done: its state is {found.state}, and {found.finished:,} of "
            f"{found.posts:,} posts are finished. Ask for partial results to get those."
        )
    return found


def pseudonym_key(engine: Engine, found: Results) -> bytes:
    with engine.begin() as db:
        return pseudonym_keys.for_corpus(db, found.keys["corpus_id"])


def _notes_header(notes: list[str]) -> str:
    """A header is in ASCII, where another letter takes six bytes, and proxies allow about 4 kB."""
    return json.dumps([shorten(note, 1500 if note.isascii() else 250) for note in notes])


def _attachment(name: str) -> dict[str, str]:
    """The header that names a download. The name is ours, never a user's."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def download(content: bytes, media_type: str, name: str) -> Response:
    return Response(content, media_type=media_type, headers=_attachment(name))


def _headers(found: Results, suffix: str) -> dict[str, str]:
    name = f"job-{found.keys['job_id']}{'' if found.state == 'done' else '-partial'}.{suffix}"
    return _attachment(name) | {"Emoglot-State": found.state, "Emoglot-Rows": str(found.finished)}


def _lines(
    request: Request,
    engine: Engine,
    found: Results,
    convert: Callable[[list[Labelled]], list[Any]],
    *heading: object,
) -> StreamingResponse:
    def chunks() -> Generator[bytes]:
        encoder, rows = msgspec.json.Encoder(), results.stream(engine, found)
        yield encoder.encode_lines(heading)
        for batch in in_batches(rows, 1000, Labelled.chars):
            yield encoder.encode_lines(convert(batch))

    headers = _headers(found, "jsonl") | {"Emoglot-Lines": str(len(heading) + found.finished)}
    return StreamingResponse(streamed(request, chunks()), media_type=LINES, headers=headers)


@router.get("/results", response_model=Page)
def page_results(
    job_id: Id,
    who: Who,
    engine: Database,
    start: Annotated[int, Query(ge=0, description="The position of the first post.")] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> Response:
    """Finished rows in order. In a running job a page waits at the first unfinished post."""
    with engine.begin() as db:
        found = results.snapshot(db, who, job_id)
        active = found.state in ACTIVE_STATES
        rows = []
        for first, stop in found.spans:
            if start < stop and (first <= start or not active):
                start = max(start, first)
                rows = results.page(db, found, start, min(stop, start + limit))
                break
    start += len(rows)
    end = found.posts if active else max((stop for _, stop in found.spans), default=0)
    page = Page(found.state, Rows(found.layout).records(rows), start if start < end else None)
    return Response(msgspec.json.encode(page), media_type="application/json")


@router.get("/results/stream", response_class=StreamingResponse, responses=_LINES_RESPONSE)
def stream_results(
    job_id: Id, request: Request, who: Who, engine: Database, partial: Partial = False
) -> Response:
    """Every finished row in order, as JSON lines. The header `Emoglot-Rows` says how many."""
    found = snapshot(engine, who, job_id, partial)
    return _lines(request, engine, found, Rows(found.layout).records)


@router.get("/records", response_class=StreamingResponse, responses=_LINES_RESPONSE)
def stream_records(
    job_id: Id, request: Request, who: Who, engine: Database, partial: Partial = False
) -> Response:
    """What `emoglot export` writes from: a line of layout and provenance, then compact rows."""
    found = snapshot(engine, who, job_id, partial)
    heading = {"layout": found.layout, "provenance": found.provenance}
    return _lines(request, engine, found, list, heading)


@router.get("/provenance")
def show_provenance(job_id: Id, who: Who, engine: Database) -> dict[str, Any]:
    """The job's versions, model revisions and inputs."""
    found = snapshot(engine, who, job_id)
    return full_provenance(found.provenance, found.layout)


@router.get("/export", response_class=FileResponse, responses={200: {"content": {"*/*": {}}}})
async def export_results(
    job_id: Id,
    request: Request,
    who: Who,
    engine: Database,
    format: Literal[*FORMATS] = "csv",  # type: ignore[valid-type]
    partial: Partial = False,
    pseudonymise: bool = False,
) -> Response:
    """The results as one file, written whole before the download starts.

    The header `Emoglot-Notes` is a JSON list of what to know about it, such as columns left out.
    An owner's pseudonymised downloads and reports share their pseudonyms.
    """

    def write() -> Response:
        found = snapshot(engine, who, job_id, partial)
        with scratch_folder() as folder, closing(results.stream(engine, found)) as stream:
            path = folder / f"job-{job_id}.{format}"
            rows = while_wanted(stream)
            key = pseudonym_key(engine, found) if pseudonymise else None
            tally = write_export(rows, str(path), found.layout, found.provenance, pseudonym_key=key)
            file = path.open("rb")  # it outlasts the folder, until it is sent or the client goes
            size = path.stat().st_size
        headers = {
            "Content-Length": str(size),
            "Emoglot-Notes": _notes_header(tally.notes),
        }
        return StreamingResponse(
            iter(lambda: file.read(1 << 20), b""),
            media_type="application/octet-stream",
            headers=_headers(found, format) | headers,
            background=BackgroundTask(file.close),
        )

    return await in_turn(request, write)


@router.get("/diff/{other_id}")
async def diff_jobs(job_id: Id, other_id: Id, request: Request, who: Who, engine: Database) -> Diff:
    """How the labels moved from this job to another on the same corpus."""

    def diff() -> Diff:
        before, after = (snapshot(engine, who, n) for n in (job_id, other_id))
        if before.keys["corpus_id"] != after.keys["corpus_id"]:
            raise ConflictError(f"Jobs {job_id} and {other_id} labelled different corpora.")
        if {before.state, after.state} != {"done"}:
            raise ConflictError(f"Jobs {job_id} and {other_id} are not both done.")
        with (
            closing(results.stream(engine, before)) as old,
            closing(results.stream(engine, after)) as new,
        ):
            return compare(while_wanted(old), before.layout.labels, new, after.layout.labels)

    return await in_turn(request, diff)
