"""Taking one shard through one stage."""

import logging
import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from sqlalchemy import Connection

from emoglot.errors import EmoglotError
from emoglot.pipeline.definition import StageName
from emoglot.pipeline.isolation import Failure, isolate
from emoglot_db import deaths, jobs, outputs, shards
from emoglot_db.engine import DatabaseError, describe, is_outage, transact
from emoglot_db.shards import LeaseLostError, Shard
from emoglot_workers import loading
from emoglot_workers.database import attempt, engine

log = logging.getLogger(__name__)


def work(stage: StageName, job_id: int, shard_id: int, worker: str) -> str | None:
    """Return a line for Flower if the shard advanced. Never raise: a message could quote a post."""
    try:
        shard = transact(engine(), lambda db: shards.find(db, shard_id, stage))
        return None if shard is None else _advance(shard, worker)
    except LeaseLostError:
        log.warning("Shard %d of job %d was taken back", shard_id, job_id)
    except MemoryError:
        attempt(lambda db: deaths.report(db, job_id, shard_id, stage, worker))
    except Exception as error:
        if is_outage(error):
            return None  # nothing was claimed, and the dispatcher sends the shard again
        cause = f"The {stage} stage stopped: {_cause(error)}"
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("Job %d: %s\n%s", job_id, cause, frames)
        attempt(lambda db: jobs.stop(db, job_id, cause))
    return None


def _cause(error: Exception) -> str:
    if isinstance(error, DatabaseError):
        return f"Postgres says: {describe(error)}"
    return str(error) if isinstance(error, EmoglotError | OSError) else type(error).__name__


def _advance(shard: Shard, worker: str) -> str | None:
    inputs, failures = transact(engine(), lambda db: outputs.pending(db, shard))
    # Loading comes before the claim, so that a broken worker uses up no post's attempts.
    compute = loading.load(shard) if inputs else None
    if (token := transact(engine(), lambda db: shards.claim(db, shard, worker))) is None:
        return None
    with _renewing(shard, token):
        started = time.monotonic()
        computed = {}
        outcomes = isolate(compute, list(inputs.values())) if compute else []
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

        transact(engine(), commit)
    return f"{shard.stop - shard.start} posts, {len(computed)} computed, {len(failures)} failed"


@contextmanager
def _renewing(shard: Shard, token: UUID) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(shards.RENEWAL_SECONDS):
            attempt(lambda db: shards.renew(db, shard, token))

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
