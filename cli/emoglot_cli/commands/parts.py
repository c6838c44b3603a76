"""Each part of the service by itself, against `EMOGLOT_DATABASE_URL` and `EMOGLOT_REDIS_URL`."""

import gc
lazy import socket

import click
lazy import uvicorn

from emoglot import settings
from emoglot.errors import ServiceError
from emoglot.pipeline.definition import STAGES, StageName
lazy from emoglot_api.app import create_app
lazy from emoglot_cli.stack.connection import using
lazy from emoglot_db import heartbeats
lazy from emoglot_db.engine import Patience, make_engine
lazy from emoglot_workers.courier.loop import serve
lazy from emoglot_workers.dispatcher import dispatch
lazy from emoglot_workers.launch import run_beat, run_flower, run_pool

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)
PORT = click.IntRange(1, 65535)


def _require_servers() -> None:
    settings.required("EMOGLOT_DATABASE_URL")
    settings.required("EMOGLOT_REDIS_URL")


@click.command()
@click.argument("stage", type=click.Choice(STAGES))
@click.option("--device", default=settings.device, help="auto (the default), cpu, cuda:N or mps.")
@click.option(
    "--processes",
    type=click.IntRange(1),
    help="By default 2, but 1 to classify, or to translate on a GPU.",
)
@click.option(
    "--threads", type=click.IntRange(1), help="A process's. By default they fill the cores."
)
def worker(stage: StageName, device: str, processes: int | None, threads: int | None) -> None:
    """Run one stage's worker pool.

    \b
    Example:
      emoglot worker embed --device cuda:0
    """
    _require_servers()
    run_pool(stage, device, processes, threads)


@click.command()
def dispatcher() -> None:
    """Run the dispatcher, which cuts jobs into shards and resends lost ones.

    \b
    Example:
      emoglot dispatcher
    """
    _require_servers()
    dispatch()


@click.command()
def beat() -> None:
    """Run Celery beat, which sets off schedules.

    \b
    Example:
      emoglot beat
    """
    _require_servers()
    run_beat()


@click.command()
def courier() -> None:
    """Run the courier, which reads and writes schedules' folders.

    \b
    Example:
      EMOGLOT_SCHEDULE_FOLDER=/srv/emoglot emoglot courier
    """
    settings.required("EMOGLOT_DATABASE_URL")
    settings.required("EMOGLOT_SCHEDULE_FOLDER")
    serve()


@click.command()
@host_option
@click.option("--port", type=PORT, default=8000, show_default=True)
def api(host: str, port: int) -> None:
    """Run the HTTP API.

    \b
    Example:
      emoglot api --port 8000
    """
    url = settings.required("EMOGLOT_DATABASE_URL")

    # Only downloads, reports and deletions wait. Other requests get a 503, and are sent again.
    app = create_app(make_engine(url, pool_size=16, patience=Patience(seconds=90)))
    gc.freeze()  # or requests would pause while the collector scans every imported object
    uvicorn.run(app, host=host, port=port, access_log=False, timeout_graceful_shutdown=5)


@click.command()
@host_option
@click.option("--port", type=PORT, default=5555, show_default=True)
def flower(host: str, port: int) -> None:
    """Run Flower, read-only, for the user emoglot and EMOGLOT_FLOWER_PASSWORD.

    \b
    Example:
      emoglot flower --port 5555
    """
    settings.required("EMOGLOT_REDIS_URL")
    password = settings.required("EMOGLOT_FLOWER_PASSWORD")

    run_flower(host, port, password)


@click.command()
@click.argument("role", type=click.Choice([*STAGES, "dispatcher", "beat", "courier"]))
def health(role: str) -> None:
    """Fail unless a part on this machine has a recent heartbeat and is well.

    \b
    Example:
      emoglot health embed
    """
    host = socket.gethostname()
    with using() as stack:
        alive = stack.transact(lambda db: heartbeats.alive(db, host))
        unwell = stack.transact(lambda db: heartbeats.unwell(db, host))
    if role not in alive:
        raise ServiceError(f"No {role} is running on this machine.")
    if problem := alive[role].problem:
        raise ServiceError(problem)
    if causes := [f"{w.name} is unwell. {w.cause}" for w in unwell if w.role == role]:
        raise ServiceError("\n".join(causes))
