"""Pinning a model to a hub commit or to local files, and downloading it."""

import contextlib
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

lazy from huggingface_hub import (
    errors,
    get_cached_repo_tree,
    model_info,
    resolve_revision,
    snapshot_download,
    try_to_load_from_cache,
)
lazy from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

from emoglot.errors import ModelError
from emoglot.hub import licences
from emoglot.hub.reference import ModelRef

# Configuration and tokenizers. Python files are absent on purpose: a model's code is never run.
_SMALL_FILES = (
    "*config.json",
    "*token*.json",
    "*vocab*",
    "merges.txt",
    "bpe.codes",
    "*.model",
    "*.spm",
)
_WEIGHTS = (  # in order of preference
    ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin", "pytorch_model-*-of-*.bin", "pytorch_model.bin.index.json"),
)


def pin(name: str | Path, prefix: str) -> tuple[ModelRef, dict[str, Path]]:
    """Pin a folder, a hub name or `name@revision`. Nothing is downloaded.

    For a folder, its files are returned too, named `prefix/...`, to be stored with the pipeline.
    A hub model keeps the commit that is cached here, so its author's updates change no result.
    """
    folder = Path(name).expanduser().absolute()
    if folder.is_dir():
        names = _needed((p.name for p in folder.iterdir() if p.is_file()), str(name), weights=True)
        return ModelRef(prefix), {f"{prefix}/{n}": folder / n for n in names}
    if isinstance(name, Path) or name.startswith((".", "/", "~")) or folder.exists():
        raise ModelError(f"{name} is not a folder. Name the folder that holds the model.")

    repository, _, wanted = name.partition("@")
    with _hub_errors(name):
        try:
            found = resolve_revision(repository, revision=wanted or None, local_files_only=True)
        except errors.RevisionResolutionError:
            found = resolve_revision(repository, revision=wanted or None)
    return ModelRef(repository, found.resolved), {}


def fetch(ref: ModelRef, paths: Mapping[str, Path], *, weights: bool = True) -> Path:
    """Return the model's local folder, downloading only the needed files that are not cached.

    `paths` are the pipeline's. Without `weights`, only configuration and tokenizer are fetched.
    """
    if ref.revision is None:
        return paths[f"{ref.name}/config.json"].parent

    if ref.name in licences.MODELS:
        _show_licence(ref)
    folder = _download(ref, ["config.json"])
    try:
        names = [file.path for file in get_cached_repo_tree(ref.name, revision=ref.revision)]
    except errors.CachedRepoTreeNotFoundError:  # offline, with a cache that was copied here
        names = [path.name for path in folder.iterdir()]
    needed = _needed(names, ref.name, weights=weights)
    return folder if all((folder / n).exists() for n in needed) else _download(ref, needed)


def _show_licence(ref: ModelRef) -> None:
    if try_to_load_from_cache(ref.name, "config.json", revision=ref.revision) is None:
        with _hub_errors(ref.name):
            card = model_info(ref.name, revision=ref.revision).card_data
        print(licences.licence_notice(ref.name, card.license if card else None), file=sys.stderr)


def _download(ref: ModelRef, names: list[str]) -> Path:
    with _hub_errors(ref.name):
        return Path(snapshot_download(ref.name, revision=ref.revision, allow_patterns=names))


def _needed(names: Iterable[str], model: str, *, weights: bool) -> list[str]:
    top_level = sorted(name for name in names if "/" not in name and not name.endswith(".py"))

    def matching(patterns: Iterable[str]) -> list[str]:
        return [n for n in top_level if any(fnmatchcase(n, pattern) for pattern in patterns)]

    if "config.json" not in top_level:
        raise ModelError(f"{model} has no config.json, so it is not a Hugging Face model.")
    if "adapter_config.json" in top_level:  # transformers would follow it to an unpinned model
        raise ModelError(f"{model} holds a PEFT adapter. Merge it into its model and save that.")
    best = next(filter(None, map(matching, _WEIGHTS)), None)
    if best is None:
        raise ModelError(
            f"{model} has no weights: neither model.safetensors nor pytorch_model.bin."
        )
    return matching(_SMALL_FILES) + (best if weights else [])


@contextlib.contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    """Silence the hub client, and turn its exceptions into a ModelError that says what to do."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        with disable_progress_bars():
            yield
    except (errors.HFValidationError, errors.HfHubHTTPError) as error:
        response = getattr(error, "response", None)
        answer = f" (the hub answered {response.status_code})" if response is not None else ""
        raise ModelError(
            f"{name} is neither a folder here nor a model that the Hugging Face hub will give"
            f"{answer}. Check the name; for a private or gated model, set HF_TOKEN."
        ) from error
    except Exception as error:  # the client lets its transport's errors through
        raise ModelError(
            f"{name} could not be downloaded from the Hugging Face hub: {error} "
            "Check the connection and the free disk space, or name a local folder."
        ) from error
