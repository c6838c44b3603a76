"""A run's work folder, and the pipeline folder that appears, whole, at its end."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
from msgspec.structs import replace
from numpy.typing import NDArray
from safetensors.torch import save
from torch import Tensor

from emoglot.atomic_files import check_new_folder
from emoglot.classify.trained_head import HeadSettings, save_head
from emoglot.errors import InputError
from emoglot.hub.reference import digest
from emoglot.pipeline.definition import (
    Definition,
    EncoderSpec,
    Pipeline,
    TrainedHeadSpec,
    hash_files,
    write_definition,
)
from emoglot.training.trainable import TrainableEncoder

CARD_FILE = "README.md"
_ADAPTER_FILE = "adapter.safetensors"


@contextlib.contextmanager
def building(target: Path, identity: object) -> Iterator[tuple[Path, Path]]:
    """Yield a folder for checkpoints, and an empty one that becomes `target` on success.

    Checkpoints outlive a failure, and serve only a run with the same `identity`.
    """
    target = target.resolve()
    root = target.with_name(f".{target.name}.training")
    check_new_folder(target)
    work, staged = root / digest(identity)[:16], root / "pipeline"
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(root / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another run is training {target}. Wait, or name another.") from None
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None
    with lock:
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        yield work, staged
        staged.replace(target)
        shutil.rmtree(root)


def write_pipeline(
    folder: Path,
    encoder: TrainableEncoder,
    adapter: Mapping[str, Tensor],
    head: Mapping[str, NDArray[Any]],
    settings: HeadSettings,
    *,
    with_frozen: bool = False,
    **fields: Any,
) -> None:
    """Write a pipeline that stands by itself. `fields` go to its definition."""
    spec = replace(
        write_encoder(folder, encoder, adapter), with_frozen=with_frozen and bool(adapter)
    )
    save_head(folder / TrainedHeadSpec().file, head, settings)
    intensities = "intensity.weight" in head
    definition = Definition(encoder=spec, head=TrainedHeadSpec(), intensities=intensities, **fields)
    write_definition(folder, with_files(folder, definition).definition)


def write_encoder(
    folder: Path, encoder: TrainableEncoder, adapter: Mapping[str, Tensor], prefix: str = ""
) -> EncoderSpec:
    """Write an encoder's adapter, if it has one, and its own files, if it is not on the hub."""
    for name, source in encoder.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(source, folder / name)
    if not adapter:
        return encoder.spec
    name = prefix + _ADAPTER_FILE
    (folder / name).write_bytes(save({n: t.contiguous() for n, t in adapter.items()}))
    return replace(encoder.spec, adapter=name)


def with_files(folder: Path, definition: Definition) -> Pipeline:
    """Return the pipeline whose files `folder` holds, with those listed in its definition."""
    paths = {folder / name for name in definition.named_files()}
    paths |= {own for path in paths if path.parent != folder for own in path.parent.iterdir()}
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return Pipeline(replace(definition, files=hash_files(named)), named)
