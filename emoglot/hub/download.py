"""Pinning a model to a hub commit or to local files, and downloading it."""

import sys
from collections.abc import Iterable, Mapping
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

from emoglot.errors import ModelError
from emoglot.hub import licences
from emoglot.hub.calls import calling_hub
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
    with calling_hub(name):
        try:
            found = resolve_revision(repository, revision=wanted or None, local_files_only=True)
        except errors.RevisionResolutionError:
            found = resolve_revision(repository, revision=wanted or None)
    return ModelRef(repository, found.resolved), {}


def fetch(ref: ModelRef, paths: Mapping[str, Path], *, weights: bool = True) -> Path:
    """Return the model's local folder, downloading the needed files that are missing or cut.

    `paths` are the pipeline's. Without `weights`, only configuration and tokenizer are fetched.
    """
    if ref.revision is None:
        return paths[f"{ref.name}/config.json"].parent

    if ref.name in licences.MODELS:
        _show_licence(ref)
    folder = _download(ref, ["config.json"])
    try:
        sizes = {f.path: f.size for f in get_cached_repo_tree(ref.name, revision=ref.revision)}
    except errors.CachedRepoTreeNotFoundError:
        _check_unlisted(ref, folder, weights)
        return folder
    needed = _needed(sizes, ref.name, weights=weights)
    if missing := [name for name in needed if not (folder / name).exists()]:
        _download(ref, missing)
    if damaged := [name for name in needed if (folder / name).stat().st_size != sizes[name]]:
        _download(ref, damaged, again=True)
    return folder


def _check_unlisted(ref: ModelRef, folder: Path, weights: bool) -> None:
    """The hub gave no listing, as when offline with a copied cache. The folder must do."""
    try:
        _needed([path.name for path in folder.iterdir()], ref.name, weights=weights)
    except ModelError:
        with calling_hub(ref.name):  # raises the hub's failure, which the client has swallowed
            model_info(ref.name, revision=ref.revision)
        raise


def _show_licence(ref: ModelRef) -> None:
    if try_to_load_from_cache(ref.name, "config.json", revision=ref.revision) is None:
        with calling_hub(ref.name):
            card = model_info(ref.name, revision=ref.revision).card_data
        print(licences.licence_notice(ref.name, card.license if card else None), file=sys.stderr)


def _download(ref: ModelRef, names: list[str], again: bool = False) -> Path:
    with calling_hub(ref.name):
        folder = snapshot_download(
            ref.name, revision=ref.revision, allow_patterns=names, force_download=again
        )
    return Path(folder)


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
