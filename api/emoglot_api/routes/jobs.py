from typing import Annotated

from fastapi import APIRouter, Query

from emoglot.languages.codes import require_language
from emoglot.records import Job, NamedPipeline, State
from emoglot_api.access import (
    MAX_ID,
    Before,
    Body,
    Database,
    Id,
    IdempotencyKey,
    IdField,
    Limit,
    Name,
    Who,
    example,
)
from emoglot_db import corpora, jobs, pipelines, progress
from emoglot_db.engine import transact_deletion

router = APIRouter(tags=["jobs"])


class NewJob(Body):
    model_config = example(corpus_id=1, pipeline="default")
    corpus_id: IdField
    pipeline: Name = "default"
    language: Name | None = None


@router.get("/pipelines")
def list_pipelines(who: Who, engine: Database) -> list[NamedPipeline]:
    """The pipelines that the operator has registered, and the caller's own adapted ones."""
    with engine.begin() as db:
        return pipelines.list_named(db, who)


@router.post("/jobs", status_code=201)
def create_job(new: NewJob, who: Who, engine: Database, key: IdempotencyKey = None) -> Job:
    """Label the posts that the corpus has now. `language` overrides identification."""
    language = new.language and require_language(new.language)
    with engine.begin() as db:
        corpora.get(db, who, new.corpus_id)
        pipeline_id = pipelines.find(db, new.pipeline, who)
        order = jobs.Order(new.corpus_id, pipeline_id, new.pipeline, language)
        return progress.show(db, who, jobs.submit(db, order, key))


@router.get("/jobs")
def list_jobs(
    who: Who,
    engine: Database,
    state: State | None = None,
    corpus_id: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None,
    before: Before = None,
    limit: Limit = 100,
) -> list[Job]:
    """Newest first."""
    with engine.begin() as db:
        return progress.list_newest(db, who, before, limit, state, corpus_id)


@router.get("/jobs/{job_id}")
def show_job(job_id: Id, who: Who, engine: Database) -> Job:
    with engine.begin() as db:
        return progress.show(db, who, job_id)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: Id, who: Who, engine: Database) -> Job:
    """Stop a job. It keeps its finished rows."""
    with engine.begin() as db:
        jobs.cancel(db, who, job_id)
        return progress.show(db, who, job_id)


@router.post("/jobs/{job_id}/retry")
def retry_job(job_id: Id, who: Who, engine: Database) -> Job:
    """Go on with a failed or cancelled job. A done job's failed posts get a new job."""
    with engine.begin() as db:
        return progress.show(db, who, jobs.retry(db, who, job_id))


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job_id: Id, who: Who, engine: Database) -> None:
    transact_deletion(engine, lambda db: jobs.delete(db, who, job_id))
