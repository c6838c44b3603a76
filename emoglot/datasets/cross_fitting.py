"""Keeping the posts that trained a pipeline from vouching for it.

A pipeline does better on its own training posts than on the rest of a corpus, so a check on those
would hide its errors. Provenance therefore lists them, as hashes, under `trained_on`. For the posts
that adapted a pipeline it also has cross-fitted scores: each post's from a fit that left it out.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from emoglot.datasets.overlap import seen_hashes, text_hashes
from emoglot.errors import InputError, ModelError
from emoglot.pipeline.definition import AdaptationSpec, Pipeline

MAX_POSTS = 20_000  # that provenance lists
MAX_TRAINED_SHARE = 0.05  # of a check's posts
_FILE = "adapting_posts.json"
_KEY = "trained_on"
# People and a model agree on far fewer posts than this, in every label at once.
_COPIED_SHARE = 0.98


class AdaptingPosts(msgspec.Struct, frozen=True):
    """The posts that adapted a pipeline, in the order of their hashes."""

    labels: tuple[str, ...]
    hashes: bytes  # uint64
    scores: bytes  # float16, (posts, labels); NaN for a label that stayed as it was
    marks: bytes | None  # the same shape: a language model's labels, NaN where unknown

    @classmethod
    def of(
        cls,
        hashes: NDArray[np.uint64],
        labels: tuple[str, ...],
        scores: NDArray[np.float64],
        marks: NDArray[np.float64] | None,
    ) -> AdaptingPosts:
        packed = None if marks is None else marks.astype("<f2").tobytes()
        return cls(labels, hashes.astype("<u8").tobytes(), scores.astype("<f2").tobytes(), packed)

    def __len__(self) -> int:
        return len(self.hashes) // 8

    def columns(self, packed: bytes) -> dict[str, NDArray[np.float64]]:
        table = np.frombuffer(packed, "<f2").reshape(-1, len(self.labels)).astype(float)
        return dict(zip(self.labels, table.T, strict=True))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(self))


class _Record(msgspec.Struct, omit_defaults=True):
    training: bytes = b""  # uint64 hashes
    adapting: AdaptingPosts | None = None


class CrossFitted(NamedTuple):
    """For the `rows` of a check that adapted the pipeline: results by label, to use instead."""

    rows: NDArray[np.intp]
    scores: dict[str, NDArray[np.float64]]
    present: dict[str, NDArray[np.bool_]]


def training_record(pipeline: Pipeline) -> dict[str, Any]:
    """Return the part of provenance that lists the training posts, if there are few enough."""
    seen, adapting = seen_hashes(pipeline), None
    if spec := pipeline.definition.adaptation:
        path = pipeline.paths[spec.file].with_name(_FILE)
        try:
            adapting = msgspec.json.decode(path.read_bytes(), type=AdaptingPosts)
        except FileNotFoundError:
            pass
        except msgspec.DecodeError as error:
            raise ModelError(f"{path} is damaged: {error}. Remove it.") from None
    training = b"" if seen is None or len(seen) > MAX_POSTS else seen.tobytes()
    record = msgspec.to_builtins(_Record(training, adapting))
    return {_KEY: record} if record else {}


def refuse_training_posts(provenance: Mapping[str, Any], texts: Sequence[str], source: str) -> None:
    """Refuse a check that `emoglot train` has learned from, as nothing can cross-fit that."""
    if training := _record(provenance).training:
        count = np.isin(text_hashes(texts), np.frombuffer(training, "<u8")).sum()
        if count > MAX_TRAINED_SHARE * len(texts):
            raise InputError(
                f"{count:,} of the {len(texts):,} posts in {source} trained this pipeline, so "
                "they cannot check it. Label a sample of other posts. Or adapt a shipped "
                "pipeline with these, which they can then check."
            )


def cross_fitted(
    provenance: Mapping[str, Any],
    texts: Sequence[str],
    marks: Mapping[str, NDArray[np.float64]],
    source: str,
) -> CrossFitted:
    """Find the posts of a check that adapted the pipeline. Refuse a language model's labels.

    `marks` has the check's labels, from 0 to 1 a post, and NaN where unknown.
    """
    stated = (provenance.get("pipeline") or {}).get("adaptation")
    if stated is None:
        return CrossFitted(np.zeros(0, np.intp), {}, {})
    spec, posts = msgspec.convert(stated, AdaptationSpec), _record(provenance).adapting
    if posts is None:
        raise InputError(
            f"Nothing says which posts adapted this pipeline, so {source} cannot check it. Use "
            f"results that are not pseudonymised, from a folder that still has its {_FILE}."
        )
    known, hashes = np.frombuffer(posts.hashes, "<u8"), text_hashes(texts)
    rows = np.flatnonzero(np.isin(hashes, known))
    places = known.searchsorted(hashes[rows])
    if posts.marks and len(rows) > len(texts) / 2:
        model = posts.columns(posts.marks)
        shared = model.keys() & marks.keys()
        differs = [np.abs(model[label][places] - marks[label][rows]) > 0.5 for label in shared]
        if shared and 1 - np.any(differs, axis=0).mean() >= _COPIED_SHARE:
            raise InputError(
                f"{source} has the model-labelled posts that adapted this pipeline, with the same "
                "labels. A language model's labels cannot check it: people must label the check."
            )
    columns = posts.columns(posts.scores)
    scores = {label: columns[label][places] for label in spec.thresholds}
    present = {label: scores[label] >= threshold for label, threshold in spec.thresholds.items()}
    return CrossFitted(rows, scores, present)


def _record(provenance: Mapping[str, Any]) -> _Record:
    try:
        return msgspec.convert(provenance.get(_KEY, {}), _Record)
    except msgspec.ValidationError as error:
        raise InputError(f"The provenance's {_KEY} is damaged: {error}.") from None
