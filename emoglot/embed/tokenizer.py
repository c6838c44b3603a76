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

from emoglot.embed import windows

Ids = NDArray[np.int32]

_SENTENCE_END = re.compile(r"[.!?…。！？｡؟۔।॥።፧။។։\n][\"'”’»)\]]*\s*$")
_TOKENIZER_FILE, _FRAME_FILE = "tokenizer.json", "frame.json"
# A multilingual tokenizer takes a second and 250 MB, so encoders that have the same one share it.
_loaded: weakref.WeakValueDictionary[bytes, Tokenizer] = weakref.WeakValueDictionary()


class Frame(NamedTuple):
    """The special tokens that go around a text."""

    before: list[int]
    after: list[int]
    # Token types of `before`, of the text and of `after`, if the model takes any.
    types: list[int] | None


class Tokenizer:
    """Wraps a `tokenizers.Tokenizer`, or a tokenizer of transformers that is written in Python."""

    def __init__(self, backend: Any, frame: Frame) -> None:
        self._backend = backend
        self.frame = frame
        self._before, self._after = (np.array(ids, np.int32) for ids in frame[:2])
        self._ends_sentence = functools.cache(
            lambda token: bool(_SENTENCE_END.search(backend.decode([token])))
        )

    @classmethod
    def from_transformers(cls, source: Any) -> Tokenizer:
        bare = source("a", add_special_tokens=False)["input_ids"]
        framed = source("a")
        ids, types = framed["input_ids"], framed.get("token_type_ids")
        start = next(i for i in range(len(ids)) if ids[i : i + len(bare)] == bare)
        end = start + len(bare)
        # The calls above also cleared any truncation and padding that was saved with the backend.
        backend = getattr(source, "backend_tokenizer", source)
        return cls(
            backend, Frame(ids[:start], ids[end:], types and types[: start + 1] + types[end:])
        )

    @classmethod
    def load(cls, folder: Path) -> Tokenizer | None:
        """Read what `save` wrote, if it wrote anything."""
        if not (folder / _FRAME_FILE).exists():
            return None
        frame, saved = ((folder / name).read_bytes() for name in (_FRAME_FILE, _TOKENIZER_FILE))
        key = hashlib.sha256(frame + saved).digest()
        if (tokenizer := _loaded.get(key)) is None:
            backend = tokenizers.Tokenizer.from_buffer(saved)
            _loaded[key] = tokenizer = cls(backend, Frame(*json.loads(frame)))
        return tokenizer

    def save(self, folder: Path) -> None:
        """Write files that load without transformers, if this tokenizer can do without it."""
        if isinstance(self._backend, tokenizers.Tokenizer):
            self._backend.save(str(folder / _TOKENIZER_FILE), pretty=False)
            (folder / _FRAME_FILE).write_text(json.dumps(self.frame))

    def __call__(self, texts: list[str]) -> list[Ids]:
        """Return each text's tokens, all of them, without the frame."""
        if isinstance(self._backend, tokenizers.Tokenizer):
            rows = [e.ids for e in self._backend.encode_batch_fast(texts, add_special_tokens=False)]
        else:
            rows = self._backend(texts, add_special_tokens=False)["input_ids"]
        return [np.array(row, np.int32) for row in rows]

    def capacity(self, max_tokens: int) -> int:
        """Return how many of a text's tokens fit in a window beside the frame."""
        return max_tokens - len(self._before) - len(self._after)

    def cuts(self, tokens: Ids, max_tokens: int) -> tuple[int, ...]:
        """Return where each window after the first starts: nowhere, if the tokens fit in one."""
        capacity = self.capacity(max_tokens)
        if len(tokens) <= capacity:
            return ()
        spans = windows.cut(list(map(self._ends_sentence, tokens.tolist())), capacity)
        return tuple(start for start, _ in spans[1:])

    def framed(self, tokens: Ids) -> Ids:
        return np.concatenate((self._before, tokens, self._after))
