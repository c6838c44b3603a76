"""The translate stage: decide each post's status and language, and translate it if asked."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from emoglot.languages import covers
from emoglot.posts import MAX_POST_CHARS, Status

if TYPE_CHECKING:
    from emoglot.pipeline import Pipeline

# Part of the stage's fingerprint: raise it when the same post would come out differently.
VERSION = 1


class Source(msgspec.Struct):
    """A text. `language` is the platform's hint or, if `certain`, the user's word."""

    text: str
    language: str | None = None
    certain: bool = False


class Prepared(msgspec.Struct):
    """What the later stages need. They read `translation` if there is one, else the text."""

    status: Status
    note: str | None = None
    language: str | None = None
    translation: str | None = None


def load_prepare(
    pipeline: "Pipeline", device: str = "auto", threads: int | None = None
) -> Callable[[Sequence[Source]], list[Prepared]]:
    """Return the stage, as a function that gives one result a source, in order."""
    from emoglot.models.identify import Identifier

    identify = Identifier()
    known = pipeline.definition.languages

    def one(source: Source) -> Prepared:
        if len(source.text) > MAX_POST_CHARS:
            return Prepared("too_long", f"The post has over {MAX_POST_CHARS:,} characters.")
        if not source.text.strip():
            return Prepared("empty", "The post has no text.")
        language, _, confident = (
            (source.language, True, True)
            if source.certain
            else identify([source.text], [source.language])[0]
        )
        if language and confident and known is not None and not covers(known, language):
            return Prepared("unsupported_language", f"The model lacks {language}.", language)
        return Prepared("ok", None, language)

    return lambda sources: [one(source) for source in sources]
