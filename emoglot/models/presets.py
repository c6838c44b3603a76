"""The pipelines that have a name: our own, and the published models of two papers."""

from collections.abc import Callable
from pathlib import Path

from emoglot.models.pipeline_folder import read_pipeline
from emoglot.pipeline import Pipeline


def _default() -> Pipeline:
    return read_pipeline(Path(__file__).parent.parent / "weights" / "default")


PRESETS: dict[str, Callable[[], Pipeline]] = {"default": _default}
