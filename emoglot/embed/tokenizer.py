"""Text to token ids and windows, with or without transformers."""

import functools
import hashlib
import json
import re
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tokenizers
from numpy.typing import NDArray

from emoglot.embed import unigram, windows
from emoglot.embed.unigram import Unigram
lazy from emoglot.hub.checkpoints import load_hub_tokenizer

Ids = NDArray[np.int32]

_SENTENCE_END = re.compile(r"[.!?…。！？｡؟۔।॥።፧။។։\n][\"'”’»)\]]*\s*$")
_BLANK = re.compile("[ \n]")
_TOKENIZER_FILE, _UNIGRAM_FILE, _FRAME_FILE = "tokenizer.json", "unigram.json", "frame.json"
# A multilingual tokenizer is large and slow to load, so encoders that have the same one share it.
_loaded: weakref.WeakValueDictionary[bytes, Tokenizer] = weakref.WeakValueDictionary()


class Frame(NamedTuple):
    """The special tokens that go around a text."""

    before: list[int]
    after: list[int]
    # Token types of `before`, of the text and of `after`, if the model takes any.
    types: list[int] | None


class Tokenizer:
    """Wraps a `Unigram`, a `tokenizers.Tokenizer`, or one of transformers' that is in Python."""

    def __init__(self, backend: Any, frame: Frame) -> None:
        self._backend = backend
        self.frame = frame
        self.threads: int | None = None  # a `Unigram`'s; `tokenizers` has its own setting
        self._before, self._after = (np.array(ids, np.int32) for ids in frame[:2])
        fast = isinstance(backend, Unigram | tokenizers.Tokenizer)
        name_of = backend.id_to_token if fast else backend.convert_ids_to_tokens
        self._spelling = functools.cache(lambda token: _BLANK.sub("▁", name_of(token).lower()))
        # Some vocabularies name a token by its bytes, and then only decoding gives its characters.
        text_of = name_of if isinstance(backend, Unigram) else lambda token: backend.decode([token])
        self._ends_sentence = functools.cache(lambda own: bool(_SENTENCE_END.search(text_of(own))))

    @classmethod
    def from_transformers(cls, source: Any) -> Tokenizer:
        bare = source("a", add_special_tokens=False)["input_ids"]
        framed = source("a")
        ids, types = framed["input_ids"], framed.get("token_type_ids")
        start = next(i for i in range(len(ids)) if ids[i : i + len(bare)] == bare)
        end = start + len(bare)
        # The calls above also cleared any truncation and padding that was saved with the backend.
        backend = getattr(source, "backend_tokenizer", source)
        if isinstance(backend, tokenizers.Tokenizer) and (converted := unigram.convert(backend)):
            backend = Unigram(converted)
        return cls(
            backend, Frame(ids[:start], ids[end:], types and types[: start + 1] + types[end:])
        )

    @classmethod
    def load(cls, folder: Path) -> Tokenizer | None:
        """Read what `save` wrote, if it wrote anything."""
        if not (folder / _FRAME_FILE).exists():
            return None
        is_unigram = (folder / _UNIGRAM_FILE).exists()
        frame = (folder / _FRAME_FILE).read_bytes()
        saved = (folder / (_UNIGRAM_FILE if is_unigram else _TOKENIZER_FILE)).read_bytes()
        key = hashlib.sha256(frame + saved).digest()
        if (tokenizer := _loaded.get(key)) is None:
            backend = Unigram(saved) if is_unigram else tokenizers.Tokenizer.from_buffer(saved)
            _loaded[key] = tokenizer = cls(backend, Frame(*json.loads(frame)))
        return tokenizer

    def save(self, folder: Path) -> None:
        """Write files that load without transformers, if this tokenizer can do without it."""
        if isinstance(self._backend, Unigram):
            (folder / _UNIGRAM_FILE).write_bytes(self._backend.converted)
        elif isinstance(self._backend, tokenizers.Tokenizer):
            self._backend.save(str(folder / _TOKENIZER_FILE), pretty=False)
        else:
            return
        (folder / _FRAME_FILE).write_text(json.dumps(self.frame))

    def __call__(self, texts: list[str]) -> list[Ids]:
        """Return each text's tokens, all of them, without the frame."""
        if isinstance(self._backend, Unigram):
            return self._backend(texts, self.threads)
        if isinstance(self._backend, tokenizers.Tokenizer):
            rows = [e.ids for e in self._backend.encode_batch_fast(texts, add_special_tokens=False)]
        else:
            rows = self._backend(texts, add_special_tokens=False)["input_ids"]
        return [np.array(row, np.int32) for row in rows]

    def capacity(self, max_tokens: int) -> int:
        """Return how many of a text's tokens fit in a window beside the frame."""
        return max_tokens - len(self._before) - len(self._after)

    def windows(self, tokens: Ids, max_tokens: int) -> list[Ids]:
        """Return a text's tokens in one window if they fit, else cut at the ends of sentences."""
        capacity = self.capacity(max_tokens)
        if len(tokens) <= capacity:
            return [tokens]
        spans = windows.cut(list(map(self._ends_sentence, tokens.tolist())), capacity)
        return [tokens[start:end] for start, end in spans]

    def spell(self, tokens: Ids) -> str:
        """Return the tokens as the vocabulary writes them, in lower case and joined.

        A space or a line break is always written "▁".
        """
        return "".join(map(self._spelling, tokens.tolist()))

    def framed(self, tokens: Ids) -> Ids:
        return np.concatenate((self._before, tokens, self._after))


def load_tokenizer(checkpoint: Path) -> Tokenizer:
    return Tokenizer.from_transformers(load_hub_tokenizer(checkpoint))
