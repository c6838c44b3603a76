from collections import Counter

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest

from emoglot.pipeline.definition import STAGES
from emoglot.posts import STATUSES
from emoglot.records import HEALTHS, STATES
from emoglot_api.access import Database, Who
from emoglot_db import heartbeats, progress, schedules
from emoglot_db.engine import DatabaseError

router = APIRouter(tags=["monitoring"])

_GAUGES = {
    "jobs": ("Jobs by state", "state", STATES),
    "posts": ("Finished posts of all stored jobs, by status", "status", STATUSES),
    "shards": ("Shards of active jobs, by the stage that they are at", "stage", STAGES),
    "slots": ("Live processes by role", "role", heartbeats.ROLES),
    "unwell": ("Worker pools that could not run a job lately, by stage", "stage", STAGES),
    "schedules": ("Schedules by health", "health", HEALTHS),
}


@router.get("/healthz")
def health(engine: Database) -> dict[str, str]:
    """200 if the API reaches its database. It needs no token."""
    try:
        engine.connect().close()
    except DatabaseError:
        raise HTTPException(503, "The database cannot be reached.") from None
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(who: Who, engine: Database) -> Response:
    """Prometheus metrics. They count everyone's jobs, so they need an admin's token."""
    if not who.admin:
        raise HTTPException(403, "Metrics need an admin's token.")
    with engine.begin() as db:
        counts = progress.totals(db)
        counts["slots"] = {name: role.slots for name, role in heartbeats.alive(db).items()}
        counts["unwell"] = Counter(worker.role for worker in heartbeats.unwell(db))
        counts["schedules"] = Counter(found.health for found in schedules.list_all(db, who))
    registry = CollectorRegistry()
    for name, (description, label, values) in _GAUGES.items():
        gauge = Gauge(f"emoglot_{name}", description, [label], registry=registry)
        for value in values:
            gauge.labels(value).set(counts[name].get(value, 0))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
