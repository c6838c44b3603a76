"""A translator's tokens: text to ids and back, and how it is told the two languages.

All families come to the same form here, and nothing in it needs transformers.
"""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import msgspec
lazy from sentencepiece import SentencePieceProcessor
lazy from tokenizers import Tokenizer

from emoglot.errors import ModelError
from emoglot.hub.conversion import converted
from emoglot.hub.download import fetch
from emoglot.hub.reference import ModelRef
from emoglot.languages.codes import language_name, macrolanguage
from emoglot.pipeline.definition import hash_files
from emoglot.translate.model_codes import Codes, usual_script

Family = Literal["nllb", "m2m100", "marian", "madlad", "t5"]
Ids = tuple[int, ...]

MANIFEST_FILE, TOKENIZER_FILE = "manifest.json", "tokenizer.json"
SOURCE_PIECES, TARGET_PIECES = "source.spm", "target.spm"
_EXPORT_VERSION = 1


class Prompt(msgspec.Struct, frozen=True, array_like=True):
    """The tokens before and after a sentence, and those that its translation must start with."""

    before: Ids = ()
    after: Ids = ()
    start: Ids = ()

    def __add__(self, other: Prompt) -> Prompt:
        return Prompt(
            self.before + other.before, self.after + other.after, self.start + other.start
        )


class Manifest(msgspec.Struct, kw_only=True):
    family: Family
    # By the model's own code. With no sources any is tried; a prompted T5 has no targets either.
    sources: dict[str, Prompt]
    targets: dict[str, Prompt]
    end: int
    unknown: int
    controls: list[int]  # tokens that are no text
    max_positions: int
    # Only where the tokenizer is SentencePiece's own, whose ids are not the model's.
    source_ids: dict[str, int] | None = None
    target_ids: dict[str, int] | None = None


class Vocabulary:
    def __init__(self, model: ModelRef, paths: Mapping[str, Path], target: str) -> None:
        """Load the tokenizer, and refuse a target that the translator cannot write."""
        folder = _exported(model, paths)
        self.manifest = manifest = msgspec.json.decode(
            (folder / MANIFEST_FILE).read_bytes(), type=Manifest
        )
        self._encode, self._decode = _codec(folder, manifest)
        self._controls = frozenset(manifest.controls)
        self._sources = Codes(manifest.sources)
        self._target, self._target_frame = target, self._check_target(target)
        self._spelling = cache(self._spell)
        self._prompt = cache(self._make_prompt)

    def frame(self, language: str, text: str) -> Prompt | None:
        """Return what goes around a sentence of this text, or None if the language is lacking."""
        code = self._sources.for_source(language, text)
        if self._sources and code is None:
            return None
        if self.manifest.family == "t5":
            return self._prompt(language)
        own = self.manifest.sources[code] if code else Prompt(after=(self.manifest.end,))
        return self._target_frame + own

    def encode(self, text: str) -> Ids:
        """Return the tokens of a sentence. A letter that the model lacks loses its accent."""
        ids = self._encode(text)
        if self.manifest.unknown in ids:
            ids = self._encode("".join(self._spelling(char) or char for char in text))
        return tuple(i for i in ids if i == self.manifest.unknown or i not in self._controls)

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self._decode([i for i in ids if i not in self._controls]).split())

    def unreadable_share(self, text: str) -> float:
        """Return the share of a text's letters that the model has no token for."""
        letters = [char for char in text if char.isalpha()]
        return sum(self._spelling(char) is None for char in letters) / max(len(letters), 1)

    def _spell(self, char: str) -> str | None:
        base = unicodedata.normalize("NFD", char)[0]
        options = (char, char.lower(), base) if base.isascii() else (char, char.lower())
        return next((c for c in options if self.manifest.unknown not in self._encode(c)), None)

    def _make_prompt(self, source: str) -> Prompt:
        names = (language_name(macrolanguage(code)) for code in (source, self._target))
        return Prompt(self.encode("translate {} to {}:".format(*names)), (self.manifest.end,))

    def _check_target(self, target: str) -> Prompt:
        targets = Codes(self.manifest.targets)
        if code := targets.for_target(target):
            return self.manifest.targets[code]
        if targets:
            raise ModelError(
                f"This translator cannot write {language_name(target)} ({target}). "
                f"Translate to one of: {', '.join(targets.languages())}."
            )
        # A prompt can name any language, but English T5's tokens cannot spell Russian or Chinese.
        sample = "and" if usual_script(target) == "Latn" else language_name(target, target)
        if self.manifest.unknown in self._encode(sample):
            raise ModelError(
                f"This translator has no tokens for the script of {language_name(target)} "
                f"({target}). Translate to English, or use an NLLB, M2M100 or MADLAD model."
            )
        return Prompt()


def _exported(model: ModelRef, paths: Mapping[str, Path]) -> Path:
    small = {n: p for n, p in paths.items() if p.suffix not in (".safetensors", ".bin")}
    identity = model.identity(hash_files(small) if model.revision is None else {})
    return converted(
        "emoglot.translate.families:export_vocabulary",
        [_EXPORT_VERSION, version("transformers"), identity],
        lambda: {"source": fetch(model, paths, weights=False)},
    )


def _codec(
    folder: Path, manifest: Manifest
) -> tuple[Callable[[str], list[int]], Callable[[list[int]], str]]:
    if manifest.source_ids is None:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        tokenizer.encode_special_tokens = True  # in a post, they are text
        return lambda text: tokenizer.encode(text, add_special_tokens=False).ids, tokenizer.decode

    source, target = (
        SentencePieceProcessor(str(folder / name)) for name in (SOURCE_PIECES, TARGET_PIECES)
    )
    ids = manifest.source_ids
    pieces = {index: piece for piece, index in (manifest.target_ids or ids).items()}
    return (
        lambda text: [ids.get(p, manifest.unknown) for p in source.encode(text, out_type=str)],
        # Marian's shared vocabulary holds pieces that the target model lacks and leaves whole.
        lambda row: target.decode_pieces([pieces.get(i, "") for i in row]).replace("▁", " "),
    )
