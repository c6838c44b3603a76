"""Decide each post's status and language, and translate it if asked."""

import unicodedata
from collections.abc import Collection, Sequence

from emoglot.languages.codes import covers
from emoglot.languages.features import words
from emoglot.languages.identifier import Guess, Identifier
from emoglot.pipeline.items import Prepared, Source
from emoglot.posts import MAX_POST_CHARS
from emoglot.text.marks import without_addresses
lazy from emoglot.translate.translator import Outcome, Translator

_INVISIBLE = frozenset({"Zs", "Zl", "Zp", "Cc", "Cf"})
_BLANK = frozenset("\u115f\u1160\u2800\u3164\ufe0f\uffa0")  # letters and signs that draw nothing
_SEPARATORS = frozenset(":,.-–|/…")  # as in "RT @ann: https://t.co/x"
_READABLE = Prepared("ok")


class Prepare:
    """`known` is what the classifier can read; with None, no language is refused."""

    def __init__(
        self,
        identify: Identifier,
        known: Collection[str] | None,
        translator: Translator | None = None,
    ) -> None:
        self._identify, self._translator = identify, translator
        self._known = None if known is None else frozenset(known)

    def __call__(self, sources: Sequence[Source]) -> list[Prepared]:
        results = [_by_form(source.text) for source in sources]
        indices = [index for index, result in enumerate(results) if result.status == "ok"]
        texts = [sources[index].text for index in indices]
        guesses = self._identify(texts, [sources[index].language for index in indices])

        wanted: dict[int, tuple[str, Guess]] = {}
        for index, text, guess in zip(indices, texts, guesses, strict=True):
            source = sources[index]
            if source.certain and source.language:
                # Emoji are scored in any language.
                guess = Guess(source.language, likely=True, confident=bool(words(text)))
            if guess.language and self._needs_translation(guess.language):
                wanted[index] = guess.language, guess
            else:
                results[index] = self._as_written(guess)

        if self._translator and wanted:
            outcomes = self._translator(
                [(sources[i].text, code) for i, (code, _) in wanted.items()]
            )
            for (index, (_, guess)), outcome in zip(wanted.items(), outcomes, strict=True):
                results[index] = self._translated(guess, outcome, self._translator.precision)
        return results

    def _knows(self, language: str | None) -> bool:
        return language is None or self._known is None or covers(self._known, language)

    def _needs_translation(self, language: str) -> bool:
        if self._translator is None:
            return False
        spec = self._translator.spec
        return not covers([spec.target], language) and not (
            spec.only_unknown and self._knows(language)
        )

    def _as_written(self, guess: Guess, reason: str | None = None) -> Prepared:
        """Have the original scored, unless it is surely in a language that the classifier lacks."""
        if guess.confident and not self._knows(guess.language):
            note = f"The classifier does not know this language ({guess.language})."
            return Prepared(
                "unsupported_language", f"{reason or ''} {note}".strip(), guess.language
            )
        return Prepared("ok", reason and f"{reason} The original was scored.", guess.reported)

    def _translated(self, guess: Guess, outcome: Outcome, precision: str) -> Prepared:
        if outcome.text is not None:
            return Prepared("ok", None, guess.reported, outcome.text, outcome.cosine, precision)
        if outcome.lacking:
            return self._as_written(guess, "The translator cannot read this post's language.")
        if outcome.fault is None:  # there were no words
            return Prepared("ok", None, guess.reported)
        reason = f"The translation {outcome.fault}."
        if self._knows(guess.reported):
            return self._as_written(guess, reason)
        note = f"{reason} The classifier does not know this language ({guess.language})."
        return Prepared("failed", note, guess.language)


def _by_form(text: str) -> Prepared:
    if len(text) > MAX_POST_CHARS:
        note = f"The post has {len(text):,} characters, and the limit is {MAX_POST_CHARS:,}."
        return Prepared("too_long", note)
    if any(word.islower() and word.isalpha() for word in text.split()):  # so no address
        return _READABLE
    if all(map(_is_blank, text)):
        return Prepared("empty", "The post has no text.")
    rest = without_addresses(text)
    if rest != text and all(char in _SEPARATORS or _is_blank(char) for char in rest):
        return Prepared("empty", "The post has only links or mentions.")
    return _READABLE


def _is_blank(char: str) -> bool:
    return unicodedata.category(char) in _INVISIBLE or char in _BLANK
