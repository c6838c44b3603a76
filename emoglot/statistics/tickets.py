"""The record of how a post was drawn, which travels in its row of a sheet.

Each row holds the whole design, since a sheet may be sorted, cut or saved as CSV. It is encoded,
since a post's rate would tell the coder what the model thinks of it.
"""

import base64
import zlib

import msgspec

from emoglot.errors import InputError
from emoglot.statistics.options import Selection

_START = "draw1"  # letters first, so that no spreadsheet takes it for a number or a formula
_MOST_BYTES = 1 << 16


class Design(msgspec.Struct, frozen=True, array_like=True):
    """Samples with one design are in one order, so a larger one starts with a smaller one."""

    selection: Selection
    seed: int
    posts: int  # that the corpus had
    digest: str  # of the posts that could be drawn, and their groups
    rates: str  # a digest of the model's part in their chances; empty if it had none


class Ticket(msgspec.Struct, frozen=True, array_like=True):
    """Whoever labels a group up to this post has drawn each with the chance rate * reach."""

    design: Design
    rank: int  # in the sheet, from 0
    position: int  # in the corpus, from 0
    rate: float
    reach: float | None  # None after a group's last post

    def encode(self) -> str:
        packed = zlib.compress(msgspec.msgpack.encode(self))
        return _START + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> Ticket | None:
        """Return None if the text is no ticket, or was changed."""
        try:
            packed = base64.urlsafe_b64decode(text.strip().removeprefix(_START) + "===")
            reader = zlib.decompressobj()
            ticket = msgspec.msgpack.decode(reader.decompress(packed, _MOST_BYTES), type=cls)
        except ValueError, zlib.error, msgspec.DecodeError, InputError:
            return None
        return ticket if reader.eof and ticket.rate > 0 and ticket.reach != 0 else None
