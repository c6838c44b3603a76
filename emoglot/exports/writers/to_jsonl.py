"""JSON lines."""

from typing import IO

import msgspec

from emoglot.exports.writers import Sheet


def write(sheet: Sheet, file: IO[bytes]) -> None:
    names = [field.name for field in sheet.fields]
    for batch in sheet.batches:
        rows = zip(*batch, strict=True)
        file.write(encode_lines([dict(zip(names, row, strict=False)) for row in rows]))


def encode_lines(rows: list[dict[str, object]]) -> bytes:
    """Encode rows so that tools which also break lines at U+0085, U+2028 and U+2029 read them."""
    data = msgspec.json.Encoder().encode_lines(rows)
    for char in "\x85\u2028\u2029":
        data = data.replace(char.encode(), b"\\u%04x" % ord(char))
    return data
