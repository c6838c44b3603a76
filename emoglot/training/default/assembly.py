"""Write tuned encoders into one folder, each with a head calibrated on the path that posts take."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from emoglot.classify.bag import Bag, save_bags
from emoglot.classify.trained_head import HeadSettings, save_head
from emoglot.languages.identifier import Identifier
from emoglot.pipeline.definition import (
    Definition,
    EncoderSpec,
    Pipeline,
    Route,
    TrainedHeadSpec,
    hash_files,
    write_definition,
)
from emoglot.pipeline.embedding import Embedding
from emoglot.pipeline.presets import SHIPPED
from emoglot.stages import load_embed
from emoglot.training.adapter import tuned_tensors
from emoglot.training.default.corpora import Corpora
from emoglot.training.default.data import LABELS
from emoglot.training.default.encoders import Tuned
from emoglot.training.default.head import complete
from emoglot.training.default.languages import COVERED, FLUENT, TRAINED_SOURCES
from emoglot.training.output import with_files, write_encoder
from emoglot.translate.stage import Prepare, Source

_BAGS_FILE = "bags.safetensors"
_WINDOW_PENALTY = 0.3


class Assembly:
    def __init__(
        self,
        folder: Path,
        corpora: Corpora,
        bags: Mapping[str, Bag],
        vocabulary: list[str],
        device: str,
    ) -> None:
        self._folder, self._corpora, self._device = folder, corpora, device
        self._bags, self._vocabulary = bags, vocabulary
        found = {example.source for example in corpora.public}
        self._trained = [code for code, own in TRAINED_SOURCES.items() if found.intersection(own)]
        save_bags(folder / _BAGS_FILE, bags, vocabulary)
        prepared = Prepare(Identifier(COVERED), COVERED)([Source(e.text) for e in corpora.dev])
        self._identified = np.array([post.language or "" for post in prepared])

    def add(self, prefix: str, tuned: Tuned, languages: Collection[str]) -> Route:
        """Write an encoder, and a head for these languages and for posts with none."""
        spec = write_encoder(self._folder, tuned.encoder, tuned.adapter(), prefix)
        trained = [code for code in self._trained if code in languages]
        bags = {code: bag for code, bag in self._bags.items() if code in languages}
        chosen = np.flatnonzero(
            np.isin(self._identified, ["", *languages, *FLUENT - self._bags.keys()])
        )
        every = self._corpora.dev
        dev = [every[index] for index in chosen]
        embedded = self.embed(spec, [example.text for example in dev]), self._identified[chosen]

        weight, bias = (t.unflatten(0, (3, -1)).numpy() for t in tuned_tensors(tuned.head).values())
        plain = chosen >= len(self._corpora.labelled_dev)
        tensors = complete(weight, bias, trained, bags, self._vocabulary, dev, plain, embedded)
        head = TrainedHeadSpec(prefix + TrainedHeadSpec().file, _BAGS_FILE if bags else None)
        settings = HeadSettings(languages=tuple(trained), window_penalty=_WINDOW_PENALTY)
        save_head(self._folder / head.file, tensors, settings)
        return Route(spec, head)

    def embed(self, spec: EncoderSpec, texts: list[str]) -> list[Embedding]:
        """Return what the embed stage gives with an encoder of this folder."""
        paths = {
            path.relative_to(self._folder).as_posix(): path
            for path in self._folder.rglob("*")
            if path.is_file()
        }
        definition = Definition(
            name="default",
            labels=LABELS,
            encoder=spec,
            head=TrainedHeadSpec(),
            files=hash_files(paths),
        )
        stage = load_embed(Pipeline(definition, paths), self._device)
        return list(map(Embedding.from_bytes, stage([(text, None) for text in texts])))

    def define(self, name: str, main: Route, routes: Mapping[str, Route]) -> None:
        definition = Definition(
            name=name,
            labels=LABELS,
            intensities=True,
            languages=COVERED,
            encoder=main.encoder,
            head=main.head,
            routes=dict(sorted(routes.items())),
        )
        write_definition(self._folder, with_files(self._folder, definition), SHIPPED[name])
