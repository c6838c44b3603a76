"""Starting Celery's processes: a pool, beat and Flower."""

import os
import sys

lazy from flower import urls
lazy from flower.app import Flower
lazy from flower.options import options

from emoglot import settings
from emoglot.hub.devices import pick_device_for_children, usable_cores
from emoglot.pipeline.definition import StageName
from emoglot_workers import presence
from emoglot_workers.celery_app import HOUSEKEEPING, app


def run_pool(stage: StageName, device: str, processes: int | None, threads: int | None) -> None:
    # The classify stage takes a GPU only if one is named.
    device = pick_device_for_children("cpu" if (stage, device) == ("classify", "auto") else device)
    cores = usable_cores()
    if processes is None:
        # One process computes while the other tokenises or waits for Postgres. A translator is so
        # large and slow that a GPU needs only one.
        two = stage == "embed" or (stage, device) == ("translate", "cpu")
        processes = min(2, cores) if two else 1
    threads = threads or (1 if stage == "classify" else max(1, cores // processes))
    settings.hand_to_worker_processes(device, threads)
    # Without these, OpenBLAS and the tokenizer would each start a thread for every core.
    os.environ.update(OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS=str(threads))
    queues = [stage, HOUSEKEEPING] if stage == "classify" else [stage]
    presence.keep_beating(stage, processes)
    try:
        # Celery's own command would first import its shell and Flower, a third of the start-up.
        pool = app.Worker(
            hostname=presence.own_name(stage),
            queues=queues,
            concurrency=processes,
            loglevel="WARNING",
            quiet=True,
            # With either of these, a worker can stop consuming when Redis restarts.
            without_mingle=True,
            without_gossip=True,
        )
        pool.start()
        sys.exit(pool.exitcode)
    finally:
        presence.leave(stage)


def run_beat() -> None:
    presence.keep_beating("beat", 1)
    app.start(["--quiet", "beat", "--loglevel=warning"])


def run_flower(host: str, port: int, password: str) -> None:
    handlers = urls.handlers

    # Flower's own metrics page answers without a login.
    handlers[:] = [h for h in handlers if not (isinstance(h, tuple) and h[0] == "/metrics")]
    options.address, options.port = host, port
    options.basic_auth = [f"emoglot:{password}"]
    options.read_only = True
    options.max_tasks = 10_000
    options.purge_offline_workers = 300
    options.tasks_columns = "name,kwargs,state,result,received,runtime,worker"
    flower = Flower(capp=app, options=options, **urls.settings)
    flower.start_http_server()
    flower.start()
