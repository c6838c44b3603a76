"""What the embed stage stores for one text."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("<IHH")  # windows, width, route


class Embedding(NamedTuple):
    vectors: NDArray[np.float16]  # (windows, width); a short post has one window
    tokens: NDArray[np.int32]  # (n,) the whole text's token ids, without special tokens
    # Where in `tokens` each window after the first starts. Windows follow sentences and differ in
    # length: `np.split(tokens, cuts)` gives each one's tokens.
    cuts: tuple[int, ...] = ()
    route: int = 0  # which of the pipeline's encoders made it, so that its own head reads it

    def to_bytes(self) -> bytes:
        windows, width = self.vectors.shape
        header = _HEADER.pack(windows, width, self.route)
        cuts = struct.pack(f"<{windows - 1}I", *self.cuts)
        return b"".join((header, cuts, self.tokens.tobytes(), self.vectors.tobytes()))

    @classmethod
    def from_bytes(cls, data: bytes) -> Embedding:
        windows, width, route = _HEADER.unpack_from(data)
        cuts = struct.unpack_from(f"<{windows - 1}I", data, _HEADER.size) if windows > 1 else ()
        start, end = _HEADER.size + 4 * len(cuts), len(data) - 2 * windows * width
        tokens = np.frombuffer(data, np.int32, (end - start) // 4, start)
        return cls(np.ndarray((windows, width), np.float16, data, end), tokens, cuts, route)
