"""Adapting in this process, from labelled files to a pipeline's folder."""

from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from pathlib import Path

from emoglot.adapting.folder import Adapted, write_adapted
from emoglot.adapting.labels import Labels, read_labels, usable
from emoglot.atomic_files import check_new_folder
from emoglot.classifier import EmotionClassifier
from emoglot.corpus import ReadOptions
from emoglot.datasets.labelled import LabelOptions
from emoglot.errors import InputError
from emoglot.facts import facts
from emoglot.pipeline.definition import Pipeline
from emoglot.pipeline.items import Embedding
from emoglot.posts import Status
from emoglot.resolve import resolve_pipeline
from emoglot.scratch import scratch_folder

_BATCH_POSTS = 512


def adapt(
    paths: str | Path | Sequence[str | Path],
    target: str | Path,
    *,
    pipeline: str | Path | Pipeline = "default",
    labels: Sequence[str] = (),
    label_column: str | None = None,
    label_map: Mapping[str, str] = frozendict(),
    model_labelled: bool = False,
    language: str | None = None,
    options: ReadOptions | None = None,
    device: str = "auto",
    on_progress: Callable[[int, int], None] | None = None,
) -> Adapted:
    """Fit a pipeline to labelled files, and write the result as the folder `target`.

    `on_progress` is told how many posts are embedded, and how many there are.
    """
    base, target = resolve_pipeline(pipeline), Path(target).expanduser().resolve()
    check_new_folder(target)
    dataset = read_labels(
        [paths] if isinstance(paths, str | Path) else paths,
        base.definition,
        options or ReadOptions(),
        LabelOptions(tuple(labels), label_column, dict(label_map)),
    )
    dataset = usable(dataset, base.definition, facts(base)["thresholds"])

    classifier = EmotionClassifier(base, device=device)
    embedded: list[Embedding | Status] = []
    for batch in batched(dataset.posts, _BATCH_POSTS, strict=False):
        embedded += classifier.embed(batch, language)
        if on_progress:
            on_progress(len(embedded), len(dataset.posts))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target) as scratch:
            (staged := scratch / "pipeline").mkdir()
            adapted = write_adapted(
                staged, target.name, base, Labels(dataset, model_labelled), embedded
            )
            staged.replace(target)
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None
    return adapted
