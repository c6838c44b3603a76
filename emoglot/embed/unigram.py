"""XLM-R's kind of tokenizer under SentencePiece, which is six times as fast as `tokenizers`.

The two normalise unusual text differently, so here SentencePiece only cuts words into pieces. They
then agree unless two ways to cut a word are all but equally likely.
"""

import json
import re
from base64 import b64decode, b64encode
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray
lazy import sentencepiece
lazy from sentencepiece import sentencepiece_model_pb2

_SPACE = "▁"
_SPLITTERS = [
    {"type": "WhitespaceSplit"},
    {"type": "Metaspace", "replacement": _SPACE, "prepend_scheme": "always", "split": True},
]
# SentencePiece adds scores in float32. Multiples of this add up exactly over a post of the usual
# length, so a tie, as between "k kk" and "kk k", is settled as `tokenizers` settles it.
_SCORE_STEP = 2**-14


def convert(backend: tokenizers.Tokenizer) -> bytes | None:
    """Return the same tokenizer as `Unigram` reads it, if it is of XLM-R's kind."""
    if not isinstance(backend.model, tokenizers.models.Unigram):
        return None
    source = json.loads(backend.to_str())
    if not _is_plain(source):
        return None
    proto: Any = sentencepiece_model_pb2  # its classes are made on import
    as_written = {"add_dummy_prefix": False, "remove_extra_whitespaces": False}
    model = proto.ModelProto(normalizer_spec=as_written)
    for piece, score in source["model"]["vocab"]:
        model.pieces.add(piece=piece, score=round(score / _SCORE_STEP) * _SCORE_STEP)
    model.pieces[source["model"]["unk_id"]].type = proto.ModelProto.SentencePiece.UNKNOWN
    replacements = source["normalizer"]["precompiled_charsmap"]
    normaliser = proto.NormalizerSpec(
        precompiled_charsmap=b64decode(replacements), escape_whitespaces=False, **as_written
    )
    converted = {
        "model": b64encode(model.SerializeToString()).decode(),
        "normaliser": b64encode(normaliser.SerializeToString()).decode(),
        "replacements": replacements,
        "added": {token["content"]: token["id"] for token in source["added_tokens"]},
    }
    return json.dumps(converted).encode()


def _is_plain(source: dict[str, Any]) -> bool:
    """Whether `Unigram` does all that this tokenizer.json asks for."""
    model, added = source["model"], source["added_tokens"]
    pieces = [piece for piece, _ in model["vocab"]]
    return (
        bool((source["normalizer"] or {}).get("precompiled_charsmap"))
        and (source["pre_tokenizer"] or {}).get("pretokenizers") == _SPLITTERS
        and model["unk_id"] is not None
        and not model["byte_fallback"]
        and len(set(pieces)) == len(pieces)
        and _SPACE in pieces
        and all(piece and "\0" not in piece and _SPACE not in piece[1:] for piece in pieces)
        and bool(added)
        and not any(t["normalized"] or t["single_word"] or t["id"] >= len(pieces) for t in added)
    )


class Unigram:
    def __init__(self, converted: bytes) -> None:
        self.converted = converted
        parts = json.loads(converted)
        self._model = sentencepiece.SentencePieceProcessor(model_proto=b64decode(parts["model"]))
        self.id_to_token = self._model.id_to_piece
        self._quick_normaliser = sentencepiece.SentencePieceNormalizer(
            normalizer_spec=b64decode(parts["normaliser"])
        )
        self._normaliser = tokenizers.normalizers.Precompiled(b64decode(parts["replacements"]))
        self._splitters = tokenizers.pre_tokenizers.Sequence(
            [tokenizers.pre_tokenizers.WhitespaceSplit(), tokenizers.pre_tokenizers.Metaspace()]
        )
        # Tokens such as "<s>" are found before anything is normalised.
        self._added_ids: dict[str, int] = parts["added"]
        longest_first = sorted(self._added_ids, key=len, reverse=True)
        self._added = re.compile(f"({'|'.join(map(re.escape, longest_first))})")

    def __call__(self, texts: list[str], threads: int | None) -> list[NDArray[np.int32]]:
        """Return each text's ids. With no `threads`, it takes every core."""
        words = [self._words(text) for text in texts]
        rows = self._model.encode(words, return_type="numpy", num_threads=threads)
        return [
            self._around_added(text) if self._added.search(text) else row
            for text, row in zip(texts, rows, strict=True)
        ]

    def _words(self, text: str) -> str:
        """Return a text's normalised words, each after a space."""
        # Most texts have nothing to replace, and SentencePiece finds that out much sooner.
        plain = text.isprintable() and _SPACE not in text
        if plain and self._quick_normaliser.normalize(text) == text:
            return " ".join(["", *text.split()])
        words = self._splitters.pre_tokenize_str(self._normaliser.normalize_str(text))
        return "".join(word for word, _ in words)

    def _around_added(self, text: str) -> NDArray[np.int32]:
        ids: list[int] = []
        for n, part in enumerate(self._added.split(text)):  # an added token is at each odd index
            ids += [self._added_ids[part]] if n % 2 else self._model.encode(self._words(part))
        return np.array(ids, np.int32)
