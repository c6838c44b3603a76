"""A worker's loaded models, and the pipeline files that it fetches for them."""

from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from emoglot import settings, stages
from emoglot.errors import ModelError
from emoglot.hub.reference import digest
from emoglot.pipeline.definition import Definition, Pipeline, StageName, hash_files
from emoglot.pipeline.stage import Batch, Machine
from emoglot_db import jobs, pipelines
from emoglot_db.engine import transact
from emoglot_db.shards import Shard
from emoglot_workers.database import engine

KEPT_MODELS = 3  # the shipped pipelines; more are kept while active jobs use them


class _Model(NamedTuple):
    compute: Batch[Any, Any]
    job_ids: set[int]


# By stage and fingerprint, with the most recently used last.
_loaded: dict[StageName, dict[str, _Model]] = {}


def load(shard: Shard) -> Batch[Any, Any]:
    """Return the shard's stage as a function, loading its model unless it was used lately."""
    definition = transact(engine(), lambda db: pipelines.definition(db, shard.pipeline_id))
    if jobs.fingerprint(definition, shard.stage, shard.language) != shard.fingerprint:
        raise ModelError(
            f"The {shard.stage} worker runs another version of emoglot than the one that took "
            "this job. Give every part the same version and submit the job again."
        )
    key, models = stages.fingerprint(definition, shard.stage), _loaded.setdefault(shard.stage, {})
    model = models.pop(key, None)
    if len(models) >= KEPT_MODELS:
        _unload_idle(models)
    if model is None:
        machine = Machine(settings.device(), settings.worker_threads())
        model = _Model(stages.BY_NAME[shard.stage].load(fetch_files(definition), machine), set())
    model.job_ids.add(shard.job_id)
    models[key] = model
    return model.compute


def _unload_idle(models: dict[str, _Model]) -> None:
    """Make room for one more, but keep each model that an active job would only load again."""
    active = transact(engine(), jobs.active_ids)
    for key in list(models):
        if len(models) >= KEPT_MODELS and not models[key].job_ids & active:
            del models[key]


def fetch_files(definition: Definition) -> Pipeline:
    folder = settings.cache() / "pipelines" / digest(definition.files)
    paths = {name: folder / name for name in definition.files}
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        for name, path in paths.items():
            if not _is_whole(path, definition.files[name]):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    file.writelines(pipelines.read_file(engine(), definition.files[name]))
                if not _is_whole(path, definition.files[name]):
                    raise ModelError(f"The database's copy of the file {name} is damaged.")
    return Pipeline(definition, paths)


def _is_whole(path: Path, sha256: str) -> bool:
    return path.exists() and hash_files({"": path})[""] == sha256
