from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from emoglot import owner_folders
from emoglot.exports import FORMATS
from emoglot.records import NIGHTLY, Delivery, Run, Schedule, Times, Watch
from emoglot_api.access import MAX_ID, Body, Database, Id, IdField, Limit, Name, Who, example
from emoglot_api.routes.uploads import Options, read_options
from emoglot_db import corpora, cron, schedules
from emoglot_db.engine import transact_deletion

router = APIRouter(prefix="/schedules", tags=["schedules"])

Cron = Annotated[Name, Field(max_length=200, description="Minute, hour, day, month and weekday.")]
Folder = Annotated[Name, Field(description="One of `/v1/schedules/folders`.")]


class NewWatch(Body):
    folder: Folder
    options: Options = Options()  # type: ignore[valid-type]

    def record(self) -> Watch:
        options: Body = self.options
        read_options(options).check()
        return Watch(self.folder, options.model_dump(exclude_none=True))


class NewDelivery(Body):
    folder: Folder
    format: Literal[*FORMATS] = "csv"  # type: ignore[valid-type]
    pseudonymise: bool = False
    by: list[Name] = Field([], description="Columns for the report to group by.")


class NewSchedule(Body):
    model_config = example(corpus_id=1, pipeline="default", cron=NIGHTLY, timezone="UTC")
    corpus_id: IdField
    pipeline: Name = "default"
    cron: Cron = NIGHTLY
    timezone: Name = "UTC"
    watch: NewWatch | None = None
    delivery: NewDelivery | None = None


@router.post("", status_code=201)
def add_schedule(new: NewSchedule, who: Who, engine: Database) -> Schedule:
    """Keep a corpus labelled. A run may first take in new files, and then deliver the results."""
    watch = new.watch.record() if new.watch else None
    delivery = Delivery(**new.delivery.model_dump()) if new.delivery else None
    with engine.begin() as db:
        return schedules.add(
            db, who, new.corpus_id, new.pipeline, new.cron, new.timezone, watch, delivery
        )


@router.get("")
def list_schedules(who: Who, engine: Database) -> list[Schedule]:
    with engine.begin() as db:
        return schedules.list_all(db, who)


@router.get("/folders")
def list_folders(
    who: Who, engine: Database, corpus_id: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None
) -> list[str]:
    """The folders that your schedules may use, or with `corpus_id` those of that corpus's owner."""
    with engine.begin() as db:
        owner = corpora.get(db, who, corpus_id).owner if corpus_id else who.owner
    return owner_folders.allowed(owner)


@router.get("/times")
def preview_times(
    _: Who, expression: Annotated[Cron, Query(alias="cron")] = NIGHTLY, timezone: Name = "UTC"
) -> Times:
    """When a schedule would run, in words, with its next three times."""
    return cron.preview(expression, timezone)


@router.get("/{schedule_id}")
def show_schedule(schedule_id: Id, who: Who, engine: Database) -> Schedule:
    with engine.begin() as db:
        return schedules.get(db, who, schedule_id)


@router.delete("/{schedule_id}", status_code=204)
def remove_schedule(schedule_id: Id, who: Who, engine: Database) -> None:
    transact_deletion(engine, lambda db: schedules.remove(db, who, schedule_id))


@router.post("/{schedule_id}/run")
def run_schedule(schedule_id: Id, who: Who, engine: Database) -> Run:
    """Do now what the next run would do. A run that is `reading` has no job yet."""
    with engine.begin() as db:
        return schedules.run_now(db, who, schedule_id)


@router.get("/{schedule_id}/runs")
def list_runs(schedule_id: Id, who: Who, engine: Database, limit: Limit = 100) -> list[Run]:
    """Its last 100 runs, newest first."""
    with engine.begin() as db:
        return schedules.history(db, who, schedule_id, limit)
