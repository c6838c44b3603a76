from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from emoglot.records import NIGHTLY, Run, Schedule
from emoglot_api.access import Body, Database, Id, IdField, Name, Who
from emoglot_db import schedules
from emoglot_db.engine import transact_deletion

router = APIRouter(prefix="/schedules", tags=["schedules"])


class NewSchedule(Body):
    corpus_id: IdField
    pipeline: Name = "default"
    cron: Annotated[Name, Field(max_length=200)] = NIGHTLY
    timezone: Name = "UTC"


@router.post("", status_code=201)
def add_schedule(new: NewSchedule, who: Who, engine: Database) -> Schedule:
    with engine.begin() as db:
        return schedules.add(db, who, new.corpus_id, new.pipeline, new.cron, new.timezone)


@router.get("")
def list_schedules(who: Who, engine: Database) -> list[Schedule]:
    with engine.begin() as db:
        return schedules.list_all(db, who)


@router.delete("/{schedule_id}", status_code=204)
def remove_schedule(schedule_id: Id, who: Who, engine: Database) -> None:
    transact_deletion(engine, lambda db: schedules.remove(db, who, schedule_id))


@router.post("/{schedule_id}/run")
def run_schedule(schedule_id: Id, who: Who, engine: Database) -> Run:
    """Do now what the next run would do."""
    with engine.begin() as db:
        return schedules.run_now(db, who, schedule_id)
