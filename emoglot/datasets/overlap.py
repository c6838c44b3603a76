"""Telling whether a text was trained on, from hashes that travel with a pipeline."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emoglot.pipeline.definition import Pipeline
from emoglot.text.preprocessing import preprocess

_FILE = "training_texts.npy"


def text_hashes(texts: Iterable[str]) -> NDArray[np.uint64]:
    """Hash texts so that copies that differ in case, spacing, links or mentions are equal."""
    forms = (preprocess(text, "emoglot").casefold().encode() for text in texts)
    return np.frombuffer(b"".join(hashlib.sha256(form).digest()[:8] for form in forms), "<u8")


def save_seen(folder: Path, texts: Iterable[str], *earlier: Pipeline) -> None:
    """Record these texts, and those of the pipelines that training went on from."""
    inherited = [seen for seen in map(seen_hashes, earlier) if seen is not None]
    np.save(folder / _FILE, np.unique(np.concatenate([text_hashes(texts), *inherited])))


def seen_by(pipeline: Pipeline, texts: Iterable[str]) -> NDArray[np.bool_] | None:
    """Mark the texts that trained or tuned the pipeline. None if it keeps no record."""
    seen = seen_hashes(pipeline)
    return None if seen is None else np.isin(text_hashes(texts), seen)


def seen_hashes(pipeline: Pipeline) -> NDArray[np.uint64] | None:
    records = sorted({path.parent / _FILE for path in pipeline.paths.values()})
    seen = [np.load(record) for record in records if record.exists()]
    return np.concatenate(seen) if seen else None


def copy_seen(pipeline: Pipeline, folder: Path) -> None:
    if (seen := seen_hashes(pipeline)) is not None:
        np.save(folder / _FILE, seen)
