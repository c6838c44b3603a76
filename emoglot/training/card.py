"""The model card of a pipeline trained on a user's files."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from emoglot import __version__
from emoglot.datasets.labelled import Dataset
from emoglot.evaluation.markdown import counted, table
from emoglot.evaluation.metrics import macro, percent
from emoglot.training.output import CARD_FILE


def write_card(
    folder: Path,
    method: str,
    settings: msgspec.Struct,
    parts: Mapping[str, Dataset],
    note: str,
    scores: Mapping[str, NDArray[np.float64]],
) -> None:
    train = parts["train"]
    files = Counter(Path(post.source or "-").name for part in parts.values() for post in part.posts)
    sections = [
        f"# An emoglot pipeline\n\nTrained by emoglot {__version__} with the method of {method}. "
        "Give this folder to `--pipeline`. The terms of the encoder and of the data apply to it.",
        f"## Scores\n\n{note} They come from the training code, in float32; `emoglot evaluate` "
        "measures what users get.",
        table(
            ["", "macro", *train.labels],
            [[name, *map(percent, [macro(own), *own])] for name, own in scores.items()],
        ),
        "## Data",
        table(
            ["", "posts", *train.labels],
            [[name, len(p.posts), *(p.levels > 0).sum(axis=0)] for name, p in parts.items()],
        ),
        table(["file", "posts"], files.items()),
        f"Left out: {counted(train.left_out) or 'nothing'}.",
        "## Settings",
        table(["setting", "value"], msgspec.structs.asdict(settings).items()),
    ]
    (folder / CARD_FILE).write_text("\n\n".join(sections) + "\n", encoding="utf-8")
