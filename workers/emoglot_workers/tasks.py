"""The tasks. Their arguments are ids, so no text reaches Redis or Flower."""

import threading
from typing import Any

from celery import Task
from celery.signals import task_failure

from emoglot.pipeline.definition import STAGES, StageName
from emoglot_db.engine import attempt, transact
from emoglot_workers.celery_app import HOUSEKEEPING, app
from emoglot_workers.database import engine
lazy from emoglot_db import deaths, reclaim, schedules
lazy from emoglot_workers import adapting
lazy from emoglot_workers.work import work


def _define(stage: StageName) -> None:
    @app.task(name=f"emoglot.{stage}", bind=True)
    def run_stage(task: Task[..., str], *, job: int, shard: int) -> str:
        if (outcome := work(stage, job, shard, str(task.request.hostname))) is None:
            task.request.chain = None  # skip the later stages: the shard will be sent again
        return outcome or "did not advance the shard"


for _stage in STAGES:
    _define(_stage)


@app.task(name=f"emoglot.{HOUSEKEEPING}")
def housekeeping() -> None:
    while transact(engine(), schedules.run_one_due):
        pass
    reclaim.purge(engine(), seconds=5)


@app.task(name="emoglot.adapt")
def adapt(*, adaptation: int) -> None:
    adapting.adapt(adaptation)


@task_failure.connect
def report_death(
    sender: Task[..., str], kwargs: dict[str, Any], exception: BaseException, **_: object
) -> None:
    """A stage's task fails only when its process ends. This runs in the pool's parent."""
    if isinstance(exception, SystemExit):
        return  # `work` ended the process, and has reported why
    stage = next((stage for stage in STAGES if sender.name == f"emoglot.{stage}"), None)
    if stage is not None:
        ids, worker = (kwargs["job"], kwargs["shard"]), str(sender.request.hostname)
        report = [engine(), lambda db: deaths.report(db, *ids, stage, worker)]
        threading.Thread(target=attempt, args=report, daemon=True).start()
