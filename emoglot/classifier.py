"""The Python API: the workers' three stages, in this process and with no servers."""

import hashlib
import itertools
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Number
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from emoglot import stages
from emoglot.corpus.cleaning import cell_text, clean_value
from emoglot.corpus.summary import Summary
from emoglot.errors import InputError
from emoglot.exports import Layout, Rows
from emoglot.languages.codes import require_language
from emoglot.pipeline.definition import Pipeline
from emoglot.pipeline.isolation import Failure, isolate
from emoglot.pipeline.items import Embedding, Passage, Scored, Source
from emoglot.pipeline.stage import Machine
from emoglot.posts import Labelled, Post, Status
from emoglot.resolve import resolve_pipeline

BATCH_SIZE = 2048
REMEMBERED_TEXTS = 100_000  # by a stream, so that its memory stays flat
_NO_POST = Post("", "")


class Result(dict[str, Any]):
    """One post's row, by key or by attribute: `result["joy"]` is `result.joy`."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"A result has no {name}. It has: {', '.join(self)}.") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class EmotionClassifier:
    """Labels texts as `emoglot label` does. Making one loads the models, so keep it.

    >>> EmotionClassifier().predict(["¡Qué alegría verte!"])[0].emotions
    ['joy']
    """

    def __init__(
        self,
        pipeline: str | Path | Pipeline = "default",
        *,
        translator: str | None = None,
        translate_to: str | None = None,
        translate_only_unknown: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.pipeline = resolved = resolve_pipeline(
            pipeline,
            translator=translator,
            translate_to=translate_to,
            translate_only_unknown=translate_only_unknown,
        )
        definition = resolved.definition
        self.labels = definition.labels
        self._target = definition.translator.target if definition.translator else None
        self._rows = Rows(Layout.of(definition, Summary()))
        machine = Machine(device, threads)
        self._translate = stages.TRANSLATE.load(resolved, machine)
        self._embed = stages.EMBED.load(resolved, machine)
        self._classify = stages.CLASSIFY.load(resolved, machine)

    def predict(self, texts: Iterable[Any], *, language: str | None = None) -> list[Result]:
        """Return one result a text, in order. A missing value gives an `empty` row.

        `language` is that of every text; without it, each text's is identified.
        """
        return list(self._results(self.label(_posts(texts), language, remember=None), BATCH_SIZE))

    def stream(
        self, texts: Iterable[Any], *, language: str | None = None, batch_size: int = BATCH_SIZE
    ) -> Iterator[Result]:
        """Yield what `predict` would return, reading at most `batch_size` texts ahead."""
        return self._results(self.label(_posts(texts), language, batch_size), batch_size)

    def label(
        self,
        posts: Iterable[Post],
        language: str | None = None,
        batch_size: int = BATCH_SIZE,
        remember: int | None = REMEMBERED_TEXTS,
    ) -> Iterator[Labelled]:
        """Label posts from `emoglot.corpus.Reader`, lazily, for `emoglot.exports.write_export`."""
        if batch_size < 1:
            raise InputError(f"batch_size is {batch_size}, and must be 1 or more.")
        given = None if language is None else require_language(language)
        return self._label(iter(posts), given, batch_size, remember)

    def embed(self, posts: Sequence[Post], language: str | None = None) -> list[Embedding | Status]:
        """Return each post's embedding, or its status if that is not `ok`."""
        given = None if language is None else require_language(language)
        rows, readable = self._prepare([_source(post, given) for post in posts])
        outcomes = isolate(self._embed, readable, stages.EMBED.probe)
        embedded: Iterator[Embedding | Status] = (
            "failed" if isinstance(outcome, Failure) else outcome for outcome in outcomes
        )
        return [next(embedded) if row.status == "ok" else row.status for row in rows]

    def _label(
        self, unread: Iterator[Post], given: str | None, batch_size: int, remember: int | None
    ) -> Iterator[Labelled]:
        known: OrderedDict[bytes, Labelled] = OrderedDict()
        while batch := list(itertools.islice(unread, batch_size)):
            sources = [_source(post, given) for post in batch]
            keys = [hashlib.sha256(f"{s.language} {s.text}".encode()).digest() for s in sources]
            new = {key: s for key, s in zip(keys, sources, strict=True) if key not in known}
            known.update(zip(new, self._compute(list(new.values())), strict=True))
            for key, post in zip(keys, batch, strict=True):
                known.move_to_end(key)
                failed = post.error and Labelled(post, "failed", post.error)
                yield failed or replace(known[key], post=post)
            while remember is not None and len(known) > remember:
                known.popitem(last=False)

    def _compute(self, sources: Sequence[Source]) -> list[Labelled]:
        rows, readable = self._prepare(sources)
        scored = [row for row in rows if row.status == "ok"]
        scores = isolate(self._score, readable, stages.EMBED.probe)
        for row, outcome in zip(scored, scores, strict=True):
            if isinstance(outcome, Failure):
                row.status, row.note = "failed", outcome.note
            else:
                row.scores, row.levels, row.encoder_precision = outcome
        return rows

    def _prepare(self, sources: Sequence[Source]) -> tuple[list[Labelled], list[Passage]]:
        """Return a row for each source, and what the encoder is to read for each `ok` row."""
        rows, readable = [], []
        outcomes = isolate(self._translate, sources, stages.TRANSLATE.probe)
        for source, prepared in zip(sources, outcomes, strict=True):
            if isinstance(prepared, Failure):
                rows.append(Labelled(_NO_POST, "failed", prepared.note))
                continue
            status, note, language, translation, _, precision = prepared
            rows.append(Labelled(_NO_POST, status, note, language, translation))
            rows[-1].translator_precision = precision
            if status == "ok":
                own = Passage(source.text, language)
                readable.append(own if translation is None else Passage(translation, self._target))
        return rows, readable

    def _score(self, passages: Sequence[Passage]) -> list[Scored]:
        return self._classify(self._embed(passages))

    def _results(self, labelled: Iterator[Labelled], batch_size: int) -> Iterator[Result]:
        while batch := list(itertools.islice(labelled, batch_size)):
            for result in map(Result, self._rows.records(batch)):
                del result["created_at"], result["author"], result["source"]  # a bare text has none
                yield result


def _source(post: Post, given: str | None) -> Source:
    return Source(post.text, given or post.language, bool(given))


def _posts(texts: Iterable[Any]) -> Iterator[Post]:
    # Looping over a table or a mapping would label its column names or its keys.
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", ())) > 1:
        raise InputError(f'Pass one column of the {type(texts).__name__}, as in posts["text"].')
    if isinstance(texts, str | bytes):
        texts = [texts]
    return (_post(str(position), value) for position, value in enumerate(texts, 1))


def _post(position: str, value: Any) -> Post:
    if isinstance(value, Post):
        return value
    if hasattr(value, "as_py"):  # an Arrow scalar
        value = value.as_py()
    missing = value is None or type(value).__name__ in ("NAType", "NaTType")  # pandas' own
    if missing or (isinstance(value, Number) and value != value):
        return Post(position, "")
    if not isinstance(value, str | bytes | Number):
        return Post(position, "", error=f"The post is a {type(value).__name__}, not text.")
    return Post(position, cell_text(clean_value(value)))
