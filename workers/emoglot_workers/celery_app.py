"""The Celery app. Postgres holds all state, so Celery keeps no result and retries nothing."""

from celery import Celery

from emoglot import settings
from emoglot.pipeline.definition import STAGES

HOUSEKEEPING = "housekeeping"
HOUSEKEEPING_SECONDS = 15

app = Celery("emoglot", include=["emoglot_workers.tasks"])
app.conf.update(
    broker_url=settings.redis_url(),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "socket_timeout": 10,
        "socket_connect_timeout": 5,
        "socket_keepalive": True,
        "health_check_interval": 10,
        # Celery's own wait between reconnections grows to half a minute.
        "interval_start": 0.2,
        "interval_step": 0.5,
        "interval_max": 2,
    },
    task_ignore_result=True,
    task_routes={f"emoglot.{name}": {"queue": name} for name in (*STAGES, HOUSEKEEPING)},
    # A hung model's process would renew its lease for ever. The longest translation takes less.
    task_time_limit=3 * 3600,
    task_default_queue=HOUSEKEEPING,
    worker_send_task_events=True,
    # Forking breaks CUDA. With prefetching, a busy worker would hold shards while another idles.
    worker_pool_start_method="spawn",
    worker_proc_alive_timeout=120,
    worker_disable_prefetch=True,
    worker_prefetch_multiplier=1,
    worker_lost_wait=1,
    # Postgres records what is due, so beat needs no state file, and a second beat does no harm.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        HOUSEKEEPING: {
            "task": f"emoglot.{HOUSEKEEPING}",
            "schedule": HOUSEKEEPING_SECONDS,
            "options": {"expires": 20 * HOUSEKEEPING_SECONDS},
        }
    },
)
