"""The contract that each stage keeps. Whatever runs a pipeline goes through it."""

import functools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from emoglot.errors import EmoglotError, ModelError
from emoglot.hub.reference import digest
from emoglot.pipeline.definition import Definition, Pipeline, Route, StageName
lazy from emoglot.pipeline.items import Embedding, Passage

SELF_TEST_POST = "What a lovely surprise this morning!"

# A loaded stage. It returns one output an input, in order.
type Batch[Input, Output] = Callable[[Sequence[Input]], list[Output]]


class Machine(NamedTuple):
    """What a stage may use. With no `threads`, it takes every core."""

    device: str = "auto"
    threads: int | None = None


class Stage[Input, Output](ABC):
    name: ClassVar[StageName]
    model: ClassVar[str]  # what messages call the stage's model
    # Raise this whenever a change of code changes the output. Stored results are then made again.
    version: ClassVar[int]
    # How an output is stored: the name and the Postgres type of each value that `encode` gives.
    columns: ClassVar[str]

    def fingerprint(self, definition: Definition, earlier: str) -> str:
        """Hash all that shapes the output, given the fingerprint of the stage before."""
        return digest([self.name, self.version, earlier, self._shaped_by(definition)])

    def load(self, pipeline: Pipeline, machine: Machine) -> Batch[Input, Output]:
        """Load the stage's models and try them once. Any failure is a ModelError."""
        try:
            return self._load(pipeline, machine)
        except Exception as error:
            cause = error if isinstance(error, EmoglotError) else f"{type(error).__name__}: {error}"
            name = pipeline.definition.name
            raise ModelError(
                f"The {self.model} of the pipeline {name} cannot be loaded. {cause}"
            ) from error

    def encode(self, output: Any) -> Sequence[object]:
        return tuple(output)

    @abstractmethod
    def probe(self, like: Input) -> Sequence[Input]:
        """Return good inputs for the models that `like` needs. Only a bad machine fails on them."""

    @abstractmethod
    def _shaped_by(self, definition: Definition) -> object:
        """Return, as a JSON value, the parts of the definition that this stage uses."""

    @abstractmethod
    def _load(self, pipeline: Pipeline, machine: Machine) -> Batch[Input, Output]: ...


def by_route[Input: (Passage, Embedding), Output](
    definition: Definition, load: Callable[[Route], Batch[Input, Output]]
) -> Batch[Input, Output]:
    """Load each distinct route's model once, and send each item to that of its language."""
    load = functools.cache(load)
    models = {language: load(route) for language, route in definition.all_routes().items()}

    def run(items: Sequence[Input]) -> list[Output]:
        positions = defaultdict(list)
        for position, item in enumerate(items):
            positions[models.get(item.language, models[None])].append(position)
        outputs: dict[int, Output] = {}
        for model, own in positions.items():
            outputs.update(zip(own, model([items[position] for position in own]), strict=True))
        return [outputs[position] for position in range(len(items))]

    return run
