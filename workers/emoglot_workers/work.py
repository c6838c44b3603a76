"""Taking one shard through one stage."""

import logging
import time
from collections import Counter
from functools import partial
from typing import Any

from sqlalchemy import Connection

from emoglot import stages
from emoglot.errors import ModelError
from emoglot.pipeline.definition import StageName
from emoglot.pipeline.isolation import Failure, check_machine, isolate
from emoglot.pipeline.stage import Batch
from emoglot_db import deaths, faults, jobs, outputs, shards
from emoglot_db.engine import attempt, disk_of, transact
from emoglot_db.repetition import repeating
from emoglot_db.shards import LeaseLostError, Shard
from emoglot_workers import loading
from emoglot_workers.causes import log_cause
from emoglot_workers.database import engine

log = logging.getLogger(__name__)
# An unwell worker waits this long after giving a shard back, so that another worker takes it.
ASIDE_SECONDS = 1


def work(stage: StageName, job_id: int, shard_id: int, worker: str) -> str | None:
    """Return a line for Flower if the shard advanced.

    After a fault of the machine this raises `SystemExit`, and the pool replaces the process: a
    CUDA error, for one, fails every later call of the process that met it. Nothing else is
    raised, since Celery would log the error's message, which could quote a post.
    """
    if disk_of(engine()).problem():
        return None  # the dispatcher sends the shard again when there is room
    try:
        if (shard := transact(engine(), lambda db: shards.find(db, shard_id, stage))) is None:
            return None
        if transact(engine(), lambda db: faults.stands_aside(db, job_id, worker)):
            transact(engine(), lambda db: faults.give_back(db, shard))
            time.sleep(ASIDE_SECONDS)
            return None
        return _advance(shard, worker)
    except LeaseLostError:
        log.warning("Shard %d of job %d was taken back", shard_id, job_id)
    except (ModelError, MemoryError) as error:
        cause = log_cause(f"Job {job_id}", error)
        transact(engine(), lambda db: deaths.report(db, job_id, shard_id, stage, worker, cause))
        raise SystemExit(1) from None
    except Exception as error:
        cause = f"The {stage} stage stopped: {log_cause(f'Job {job_id}', error)}"
        if disk_of(engine()).problem():
            attempt(engine(), lambda db: shards.release(db, job_id, shard_id, worker))
        else:
            attempt(engine(), lambda db: jobs.stop(db, job_id, cause))
    return None


def _advance(shard: Shard, worker: str) -> str | None:
    inputs, failures = transact(engine(), lambda db: outputs.pending(db, shard))
    stage, items = stages.BY_NAME[shard.stage], list(inputs.values())
    # The model is loaded and checked before the claim, so that a crash here counts against the
    # worker and not against the shard's posts.
    compute = _load(shard, worker) if items else None
    if compute and shard.deaths:
        check_machine(compute, stage.probe(items[0]))
    if (token := transact(engine(), lambda db: shards.claim(db, shard, worker))) is None:
        return None
    renew = partial(attempt, engine(), lambda db: shards.renew(db, shard, token))
    with repeating(shards.RENEWAL_SECONDS, renew):
        started = time.monotonic()
        computed = {}
        outcomes = isolate(compute, items, stage.probe) if compute else []
        for text_id, outcome in zip(inputs, outcomes, strict=True):
            if isinstance(outcome, Failure):
                failures[text_id] = outcome.note
            else:
                computed[text_id] = outcome
        seconds = time.monotonic() - started

        def commit(db: Connection) -> None:
            outputs.store(db, shard, computed)
            outputs.store_failures(db, shard, failures)
            last = shard.stage == "classify"
            statuses = outputs.count_statuses(db, shard) if last else Counter()
            shards.advance(db, shard, token, seconds, statuses)
            if computed:
                faults.clear(db, shard.job_id, worker)

        transact(engine(), commit)
    return f"{shard.stop - shard.start} posts, {len(computed)} computed, {len(failures)} failed"


def _load(shard: Shard, worker: str) -> Batch[Any, Any]:
    try:
        return loading.load(shard)
    except (ModelError, OSError, MemoryError) as error:
        cause = log_cause(f"Job {shard.job_id}", error)
        transact(engine(), lambda db: faults.record_failed_load(db, shard, worker, cause))
        raise SystemExit(1) from None
