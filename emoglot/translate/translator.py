"""Posts to translations: split, translate each distinct sentence once, check, try again, join."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from emoglot.errors import ModelError
from emoglot.hub.devices import pick_device, usable_cores
from emoglot.languages.codes import covers, require_language
from emoglot.languages.identifier import Identifier
from emoglot.pipeline.definition import TRANSLATOR_FOLDER, Pipeline, TranslatorSpec
from emoglot.pipeline.items import Embedding, Passage
from emoglot.pipeline.stage import Machine, Stage
from emoglot.translate import sentences
from emoglot.translate.checks import Checker, Pair
from emoglot.translate.engines.choice import load_engine
from emoglot.translate.engines.requests import CAREFUL, GREEDY, Request, Search, TranslatorEngine
from emoglot.translate.vocabulary import Prompt, Vocabulary

_MAX_UNREADABLE_SHARE = 0.15
_REMEMBERED_SENTENCES = 50_000
_PROMPT_TOKENS = 24  # room for the longest frame


class Outcome(NamedTuple):
    """A translation, or why there is none. Both are None for a post with no words."""

    text: str | None = None
    fault: str | None = None  # completes "The translation ..."
    lacking: bool = False  # the translator cannot read this language or script
    cosine: float | None = None  # the lowest of its sentences'


class _Task(NamedTuple):
    language: str
    frame: Prompt
    text: str


class Translator:
    def __init__(
        self, spec: TranslatorSpec, vocabulary: Vocabulary, engine: TranslatorEngine, check: Checker
    ) -> None:
        self.spec, self.precision = spec, engine.precision
        self._vocabulary, self._engine, self._check = vocabulary, engine, check
        room = vocabulary.manifest.max_positions - _PROMPT_TOKENS
        self._max_new_tokens = min(spec.max_new_tokens, room)
        self._done: OrderedDict[_Task, Outcome] = OrderedDict()
        engine([Request((vocabulary.manifest.end,), (), 2)], GREEDY)  # a broken model fails here

    def __call__(self, posts: Sequence[tuple[str, str]]) -> list[Outcome]:
        """Return one outcome for each (text, language), in order."""
        plans = [self._plan(text, language) for text, language in posts]
        tasks = dict.fromkeys(task for _, own in plans for task in own or ())
        new = [task for task in tasks if task not in self._done]
        fresh = dict(zip(new, self._attempt(new, GREEDY), strict=True))
        broken = [task for task, outcome in fresh.items() if outcome.fault]
        fresh.update(zip(broken, self._attempt(broken, CAREFUL), strict=True))

        self._done.update(fresh)
        outcomes = [self._assemble(*plan) for plan in plans]
        for task in tasks:
            self._done.move_to_end(task)
        while len(self._done) > _REMEMBERED_SENTENCES:
            self._done.popitem(last=False)
        return outcomes

    def _plan(
        self, post: str, language: str
    ) -> tuple[list[sentences.Sentence], list[_Task] | None]:
        """Return a post's sentences and the tasks for them, or None if they cannot be read."""
        parts = sentences.split(post, language, self._fits)
        texts = [part.text for part in parts if part.text]
        if not texts:
            return parts, []
        words = " ".join(texts)
        frame = self._vocabulary.frame(language, words)
        if frame is None or self._vocabulary.unreadable_share(words) > _MAX_UNREADABLE_SHARE:
            return parts, None
        # A stray piece in a script that the model lacks, such as a kaomoji, stays as it is.
        readable = (text for text in texts if self._vocabulary.unreadable_share(text) < 0.5)
        return parts, [_Task(language, frame, text) for text in readable]

    def _fits(self, text: str) -> bool:
        # A translation can take more tokens than its source, and must end within the limit.
        return len(self._vocabulary.encode(text)) <= self._max_new_tokens * 0.6

    def _attempt(self, tasks: list[_Task], search: Search) -> list[Outcome]:
        if not tasks:
            return []
        requests = []
        for task in tasks:
            ids, frame = self._vocabulary.encode(task.text), task.frame
            bound = min(2 * len(ids) + 12, self._max_new_tokens)
            requests.append(Request(frame.before + ids + frame.after, frame.start, bound))
        pairs = []
        outputs = self._engine(requests, search)
        for task, request, output in zip(tasks, requests, outputs, strict=True):
            # A batch may run to its longest bound, but each sentence is held to its own.
            ended = self._vocabulary.manifest.end in output[: request.max_new_tokens]
            text = self._vocabulary.decode(output).replace("\0", "") if ended else None
            pairs.append(Pair(task.language, task.text, text))
        return [
            Outcome(fault=fault) if fault else Outcome(pair.translation, cosine=cosine)
            for pair, (fault, cosine) in zip(pairs, self._check(pairs), strict=True)
        ]

    def _assemble(self, parts: list[sentences.Sentence], tasks: list[_Task] | None) -> Outcome:
        if not tasks:
            return Outcome(lacking=tasks is None)
        translations = {part.text: part.text for part in parts}
        for task in tasks:
            outcome = self._done[task]
            if outcome.text is None:
                return outcome
            translations[task.text] = outcome.text
        cosines = (cosine for task in tasks if (cosine := self._done[task].cosine) is not None)
        return Outcome(sentences.join(parts, translations), cosine=min(cosines, default=None))


def load_translator(
    pipeline: Pipeline,
    spec: TranslatorSpec,
    identify: Identifier,
    embed: Stage[Passage, Embedding],
    machine: Machine,
) -> Translator:
    """Load a definition's translator, which a user may have written into pipeline.json."""
    spec = replace(spec, target=require_language(spec.target))
    if spec.revision is None and (
        spec.name != TRANSLATOR_FOLDER or f"{TRANSLATOR_FOLDER}/config.json" not in pipeline.paths
    ):
        raise ModelError(
            f'Give the translator {spec.name} a "revision", which is its commit on the hub. '
            f'For a local model, name it "{TRANSLATOR_FOLDER}" and list its files under "files".'
        )
    if not covers(pipeline.definition.languages or [spec.target], spec.target):
        raise ModelError(f"The classifier does not know {spec.target}, the translator's target.")
    device, cores = pick_device(machine.device), usable_cores(machine.threads)
    vocabulary = Vocabulary(spec.model, pipeline.paths, spec.target)
    engine = load_engine(pipeline, spec, vocabulary.manifest.max_positions, device, cores)
    return Translator(spec, vocabulary, engine, Checker(spec, identify, embed, machine))
