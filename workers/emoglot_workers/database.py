"""This process's connections to Postgres."""

import logging
import math
from functools import cache

from sqlalchemy import Engine

from emoglot import settings
from emoglot_db.engine import Patience, describe, make_engine

log = logging.getLogger(__name__)


@cache
def engine() -> Engine:
    """A worker has nothing to do without Postgres, so it waits out an outage of any length."""
    patience = Patience(math.inf, lambda e: log.warning("Waiting for Postgres: %s", describe(e)))
    return make_engine(settings.required("EMOGLOT_DATABASE_URL"), 2, patience)
