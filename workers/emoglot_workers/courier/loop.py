"""Taking errands, one at a time."""

import time
from typing import NoReturn

from sqlalchemy import Engine

from emoglot.corpus.options import without_flags
from emoglot_db import errands, runs
from emoglot_db.engine import DatabaseError, is_outage, outlast, transact
from emoglot_workers import presence
from emoglot_workers.causes import log_cause
from emoglot_workers.courier.intake import take_in
from emoglot_workers.database import engine
lazy from emoglot_workers.courier.delivery import deliver

POLL_SECONDS = 1


def serve() -> NoReturn:
    presence.keep_beating("courier", 1)
    while True:
        if not outlast(engine(), lambda: do_one_errand(engine())):
            time.sleep(POLL_SECONDS)


def do_one_errand(engine: Engine) -> bool:
    """Return whether there was one."""
    with errands.claimed(engine) as errand:
        if errand is None:
            return False
        try:
            if errand.state == "reading" and errand.watch:
                take_in(engine, errand, errand.watch)
            elif errand.delivery:
                deliver(engine, errand, errand.delivery)
        except Exception as error:
            if isinstance(error, DatabaseError) and is_outage(error):
                raise
            cause = without_flags(log_cause(f"Schedule {errand.schedule_id}", error))
            if errand.state == "writing":
                cause = f"The results could not be delivered. {cause}"
            transact(engine, lambda db: runs.finish(db, errand.run_id, cause, failed=True))
    return True
