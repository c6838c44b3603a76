"""Saying why work stopped, in words that hold no post."""

import logging
import traceback

from emoglot.errors import EmoglotError
from emoglot_db.engine import DatabaseError, describe

log = logging.getLogger(__name__)


def log_cause(subject: str, error: Exception) -> str:
    """Log an error without any post's text, and return its cause for the owner."""
    if isinstance(error, DatabaseError):
        cause = f"Postgres says: {describe(error)}"
    else:
        cause = str(error) if isinstance(error, EmoglotError | OSError) else type(error).__name__
    log.error("%s: %s\n%s", subject, cause, "".join(traceback.format_tb(error.__traceback__)))
    return cause
