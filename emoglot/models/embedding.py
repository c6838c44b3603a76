"""What the embed stage stores for one text."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("<IHH")  # windows, width, route


class Embedding(NamedTuple):
    vectors: NDArray[np.float16]  # (windows, width); a short post has one window
    tokens: NDArray[np.int32]  # (n,) the whole text's token ids, without special tokens
    route: int = 0  # which of the pipeline's encoders made it, so that its own head reads it

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(*self.vectors.shape, self.route)
        return b"".join((header, self.tokens.tobytes(), self.vectors.tobytes()))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Embedding":
        windows, width, route = _HEADER.unpack_from(data)
        start = len(data) - 2 * windows * width
        tokens = np.frombuffer(data, np.int32, (start - _HEADER.size) // 4, _HEADER.size)
        return cls(np.ndarray((windows, width), np.float16, data, start), tokens, route)
