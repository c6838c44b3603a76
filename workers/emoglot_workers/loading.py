"""A worker's loaded models, and the pipeline files that it fetches for them."""

from pathlib import Path
from typing import Any

from filelock import FileLock

from emoglot import settings, stages
from emoglot.errors import ModelError
from emoglot.hub.reference import digest
from emoglot.pipeline.definition import Definition, Pipeline, hash_files
from emoglot.pipeline.stage import Batch, Machine
from emoglot_db import jobs, pipelines
from emoglot_db.engine import transact
from emoglot_db.shards import Shard
from emoglot_workers.database import engine

KEPT_MODELS = 2
_loaded: dict[str, Batch[Any, Any]] = {}


def load(shard: Shard) -> Batch[Any, Any]:
    """Return the shard's stage as a function, loading its model unless it was used lately."""
    definition = transact(engine(), lambda db: pipelines.definition(db, shard.pipeline_id))
    if jobs.fingerprint(definition, shard.stage, shard.language) != shard.fingerprint:
        raise ModelError(
            f"The {shard.stage} worker runs another version of emoglot than the one that took "
            "this job. Give every part the same version and submit the job again."
        )
    key = stages.fingerprint(definition, shard.stage)
    if (function := _loaded.pop(key, None)) is None:
        if len(_loaded) == KEPT_MODELS:
            del _loaded[next(iter(_loaded))]
        machine = Machine(settings.device(), settings.worker_threads())
        function = stages.BY_NAME[shard.stage].load(_fetch(definition), machine)
    _loaded[key] = function
    return function


def _fetch(definition: Definition) -> Pipeline:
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
