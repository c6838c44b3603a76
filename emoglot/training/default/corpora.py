"""All that the shipped pipelines learn from and are tuned on. No test split is read."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from emoglot.training.default.data import Example, brighter, goemotions, news
from emoglot.training.default.languages import sources
from emoglot.training.default.made import written


class Corpora(NamedTuple):
    public: list[Example]
    sentences: list[Example]  # model-written
    reports: list[Example]  # news, taken as neutral
    labelled_dev: list[Example]
    plain_dev: list[Example]  # model-written statements with no emotion

    @property
    def train(self) -> list[Example]:
        return self.public + self.sentences + self.reports

    @property
    def dev(self) -> list[Example]:
        return self.labelled_dev + self.plain_dev


def read_corpora(data: Path, without: Iterable[str] = ()) -> Corpora:
    whole = Corpora(
        brighter(data, "train") + goemotions(data, "train"),
        written("train"),
        news(data, "train"),
        # Thinned, so that they do not outweigh BRIGHTER's dev sets of one or two hundred posts.
        brighter(data, "dev") + goemotions(data, "dev")[::20] + news(data, "dev")[::10],
        written("dev"),
    )
    left_out = sources(without)
    return Corpora._make([e for e in part if e.source not in left_out] for part in whole)
