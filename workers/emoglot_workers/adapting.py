"""Fitting an owner's labels to the embeddings that a job has stored."""

from functools import partial

from emoglot.adapting.folder import write_adapted
from emoglot.pipeline.folder import read_pipeline
from emoglot.scratch import scratch_folder
from emoglot_db import adaptations, pipelines
from emoglot_db.engine import attempt, transact
from emoglot_db.repetition import repeating
from emoglot_workers import loading
from emoglot_workers.causes import log_cause
from emoglot_workers.database import engine


def adapt(adaptation_id: int) -> None:
    """Nothing is raised, since Celery would log the error's message, which could quote a post."""
    if not transact(engine(), lambda db: adaptations.claim(db, adaptation_id)):
        return
    renew = partial(attempt, engine(), lambda db: adaptations.renew(db, adaptation_id))
    try:
        with repeating(adaptations.LEASE_SECONDS / 3, renew):
            _fit(adaptation_id)
    except Exception as error:
        cause = log_cause(f"Adaptation {adaptation_id}", error)
        attempt(engine(), lambda db: adaptations.fail(db, adaptation_id, cause))


def _fit(adaptation_id: int) -> None:
    work = transact(engine(), lambda db: adaptations.read_work(db, adaptation_id))
    definition = transact(engine(), lambda db: pipelines.definition(db, work.pipeline_id))
    base = loading.fetch_files(definition)
    with scratch_folder() as folder:
        adapted = write_adapted(folder, work.name, base, work.labels, work.embedded)
        outcome = read_pipeline(folder), adapted.labels, adapted.left_out
        transact(engine(), lambda db: adaptations.finish(db, adaptation_id, *outcome))
