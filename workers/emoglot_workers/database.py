"""This process's way to Postgres."""

import logging
import time
from collections.abc import Callable
from functools import cache

from sqlalchemy import Connection, Engine

from emoglot import settings
from emoglot_db.engine import DatabaseError, describe, is_outage, make_engine

log = logging.getLogger(__name__)


@cache
def engine() -> Engine:
    return make_engine(settings.required("EMOGLOT_DATABASE_URL"), pool_size=2)


def transact[T](action: Callable[[Connection], T]) -> T:
    """Run one transaction, and again after an outage, however long that lasts."""
    pause_seconds = 0.1
    while True:
        try:
            with engine().begin() as db:
                return action(db)
        except DatabaseError as error:
            if not is_outage(error):
                raise
            log.warning("Waiting for Postgres: %s", describe(error))
        time.sleep(pause_seconds)
        pause_seconds = min(2 * pause_seconds, 5)


def attempt(action: Callable[[Connection], object]) -> bool:
    """Run one transaction that is repeated anyway, and return whether it went through."""
    try:
        with engine().begin() as db:
            action(db)
    except DatabaseError as error:
        log.warning("Postgres: %s", describe(error))
        return False
    return True
