import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from msgspec import structs
from pydantic import Field

from emoglot.errors import InputError
from emoglot.posts import NEUTRAL
from emoglot.records import MAX_SAMPLE, StoredSample
from emoglot.statistics.findings import Sample
from emoglot.statistics.sample_sheet import workbook
from emoglot.statistics.sheets import TICKET_COLUMN
from emoglot_api import forms
from emoglot_api.access import MAX_ID, Body, Database, Id, Name, Who, example
from emoglot_api.routes.findings import XLSX
from emoglot_api.routes.results import download, snapshot
from emoglot_api.studies import Options, open_study, read_sheet
from emoglot_api.turns import in_turn
from emoglot_db import corpora, samples
from emoglot_db.engine import transact_deletion

router = APIRouter(tags=["checking"])

MAX_OWN_LABELS = 12


class NewSample(Body):
    model_config = example(name="First check", n=300)
    name: Name
    n: Annotated[int, Field(ge=1, le=MAX_SAMPLE)] = 300
    seed: Annotated[int, Field(ge=0, le=MAX_ID)] = 0
    further: list[Name] = Field([], description="Side heads' columns to code too, such as `hope`.")
    own: dict[Name, Name] = Field(
        {}, max_length=MAX_OWN_LABELS, description="Yes-or-no labels of your own, with meanings."
    )

    def narrow(self, drawn: Sample) -> Sample:
        """Return the sample with the columns that its coders are to fill."""
        if unknown := set(self.further) - drawn.further.keys():
            raise InputError(f"The job's pipeline does not give {min(unknown)!r}.")
        taken = ["position", "id", "text", TICKET_COLUMN, *drawn.codebook]
        for name in self.own:
            if not re.fullmatch(r"[^\W\d_][\w -]{0,39}(?<! )", name):
                raise InputError(f"{name!r} cannot name a label. Use a word or two.")
            if name.casefold() in map(str.casefold, taken):
                raise InputError(f"The sample has a column {name!r} already.")
            taken.append(name)
        further = {name: own for name, own in drawn.further.items() if name in self.further}
        codebook = {name: drawn.codebook[name] for name in (*drawn.emotions, NEUTRAL, *further)}
        further |= {name: [] for name in self.own}
        return structs.replace(drawn, further=further, codebook=codebook | self.own)


@router.post("/jobs/{job_id}/samples", status_code=201)
async def create_sample(
    job_id: Id, new: NewSample, request: Request, who: Who, engine: Database, options: Options
) -> StoredSample:
    """Draw a sample as `GET /jobs/ID/sample` does, and keep it for coders to label."""

    def draw() -> StoredSample:
        with open_study(engine, snapshot(engine, who, job_id), options) as study:
            drawn = new.narrow(study.sample(new.n, new.seed))
        with engine.begin() as db:
            return samples.add_drawn(db, who, job_id, new.name, drawn)

    return await in_turn(request, draw)


@router.post("/jobs/{job_id}/sheets", status_code=201, openapi_extra=forms.BODY)
async def upload_sheets(
    job_id: Id, request: Request, who: Who, engine: Database
) -> list[StoredSample]:
    """Keep checked sheets, each as a sample that is named after its file: all of them, or none."""
    found = await to_thread.run_sync(snapshot, engine, who, job_id)
    async with forms.files(request) as files:

        def store() -> list[StoredSample]:
            with open_study(engine, found, {}) as study:
                sheets = [read_sheet(file, study.table) for file in files]
            added = []
            with engine.begin() as db:
                for file, sheet in zip(files, sheets, strict=True):
                    if not (labelled := int(sheet.labelled.sum())):
                        raise InputError(f"{sheet.name} has no labels yet. Fill it in first.")
                    file.content.seek(0)
                    content = file.content.read()
                    added.append(samples.add_sheet(db, who, job_id, sheet.name, labelled, content))
            return added

        return await in_turn(request, store)


@router.get("/corpora/{corpus_id}/samples")
def list_samples(corpus_id: Id, who: Who, engine: Database) -> Sequence[StoredSample]:
    """Newest first, with how far each coder is."""
    with engine.begin() as db:
        corpora.get(db, who, corpus_id)
        return samples.list_all(db, who, corpus_id)


_SHEET: dict[int | str, dict[str, Any]] = {200: {"content": {XLSX: {}, "*/*": {}}}}


@router.get("/samples/{sample_id}/sheet", response_class=Response, responses=_SHEET)
def download_sample(sample_id: Id, who: Who, engine: Database) -> Response:
    """A drawn sample as a workbook to fill in, or an uploaded one as it came."""
    with engine.begin() as db:
        name, content = samples.show(db, who, sample_id).name, samples.content(db, who, sample_id)
    if isinstance(content, Sample):
        return download(workbook(content), XLSX, f"sample-{sample_id}.xlsx")
    suffix = re.sub(r"[^.a-z]", "", PurePath(name).suffix.lower())
    return download(content, "application/octet-stream", f"sample-{sample_id}{suffix}")


@router.delete("/samples/{sample_id}", status_code=204)
def delete_sample(sample_id: Id, who: Who, engine: Database) -> None:
    """Delete it with its coders and their labels."""
    transact_deletion(engine, lambda db: samples.delete(db, who, sample_id))
