"""Every failure becomes `{"detail": "what, where and what to do"}`."""

import errno
import logging
from dataclasses import dataclass
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from emoglot.errors import HTTP_STATUSES, EmoglotError
from emoglot_db.engine import DatabaseError, describe, disk_of, is_outage

log = logging.getLogger(__name__)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Problem:
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request was refused."},
    "5XX": {"model": Problem, "description": "The database is away, or a disk is full."},
}


def _answer(request: Request, error: Exception) -> Response:
    status, detail = _translate(error)
    if status in (500, 503) and (problem := disk_of(request.app.state.engine).problem()):
        status, detail = 507, problem
    if status >= 500:
        log.error("%s", detail)
    body = msgspec.json.encode(Problem(detail.encode(errors="replace").decode()))
    return Response(body, status, media_type="application/json")


def _translate(error: Exception) -> tuple[int, str]:
    cause = error.__cause__ if isinstance(error, EmoglotError) else error
    if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
        return 507, (
            f"The server has no room for this request's temporary files ({cause.strerror}). "
            "Its operator can free some, or set TMPDIR to a larger folder."
        )
    if isinstance(error, EmoglotError):
        kinds = HTTP_STATUSES.items()
        return next((status for kind, status in kinds if isinstance(error, kind)), 422), str(error)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        return 422, "; ".join(faults)
    if isinstance(error, ClientDisconnect):
        return 400, "The request ended early."
    if isinstance(error, OSError):
        return 500, f"The server says: {error.strerror}."
    return 503 if is_outage(error) else 500, f"Postgres says: {describe(error)}"


def install(app: FastAPI) -> None:
    for kind in EmoglotError, RequestValidationError, ClientDisconnect, OSError, *DatabaseError:
        app.add_exception_handler(kind, _answer)
