"""The loop that cuts shards, sends each as a chain of tasks, and resends those that are lost."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from celery import chain
from kombu import Connection as Broker
from kombu.exceptions import OperationalError
from redis import RedisError

from emoglot.pipeline.definition import STAGES
from emoglot_db import adaptations, heartbeats, jobs, tick
from emoglot_db.engine import DatabaseError, attempt, describe, driver, run
from emoglot_workers import presence
from emoglot_workers.celery_app import app
from emoglot_workers.database import engine

log = logging.getLogger(__name__)
TICK_SECONDS = 1.0
ROLE = "dispatcher"


def dispatch() -> NoReturn:
    while True:
        try:
            _serve()
        except DatabaseError as error:
            problem = f"the dispatcher was refused by Postgres: {describe(error)}"
        except (RedisError, OperationalError, OSError) as error:
            problem = f"the dispatcher cannot use Redis: {error}"
        log.warning("%s", problem)
        _beat(problem)
        time.sleep(0.3)


def _beat(problem: str | None) -> None:
    name = presence.own_name(ROLE)
    attempt(engine(), partial(heartbeats.beat, name=name, role=ROLE, slots=1, problem=problem))


def _serve() -> NoReturn:
    with app.connection_for_write() as broker, _listening() as listener:
        broker.ensure_connection(max_retries=0)
        channel: Any = broker.default_channel
        beaten_at = float("-inf")
        while True:
            with engine().begin() as db:
                tick.end_stalled_sessions(db)
            lengths = {stage: channel.client.llen(stage) for stage in STAGES}
            with engine().begin() as db:
                messages = tick.tick(db, lengths)
            for message in messages:
                _send(broker, message)
            with engine().begin() as db:
                due = adaptations.take_due(db)
            for adaptation_id in due:
                _send_adaptation(broker, adaptation_id)
            if time.monotonic() - beaten_at > heartbeats.INTERVAL_SECONDS:
                _beat(None)
                beaten_at = time.monotonic()
            list(listener.notifies(timeout=TICK_SECONDS, stop_after=1))


@contextmanager
def _listening() -> Iterator[Any]:
    with engine().connect() as db:
        try:
            run(db, f"LISTEN {jobs.CHANNEL}")
            db.commit()
            yield driver(db)
        finally:
            db.invalidate()


def _send(broker: Broker, message: tick.Message) -> None:
    ids = {"job": message.job_id, "shard": message.shard_id}
    remaining = STAGES[STAGES.index(message.stage) :]
    links = [app.signature(f"emoglot.{stage}", kwargs=ids, immutable=True) for stage in remaining]
    chain(*links).apply_async(producer=app.amqp.Producer(broker), retry=False)


def _send_adaptation(broker: Broker, adaptation_id: int) -> None:
    """It goes to the default queue, which the classify pool reads."""
    task = app.signature("emoglot.adapt", kwargs={"adaptation": adaptation_id})
    producer = app.amqp.Producer(broker)
    task.apply_async(producer=producer, retry=False, expires=adaptations.LEASE_SECONDS)
