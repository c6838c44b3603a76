"""Parquet, with a type for each column and the provenance in its metadata."""

from collections.abc import Sequence
from typing import IO, Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from emoglot.exports.writers import Sheet, as_text

PROVENANCE_KEY = "emoglot"
_GROUP_BYTES = 32 << 20
_TYPES = {
    "emotions": pa.list_(pa.string()),
    "score": pa.float64(),
    "level": pa.int8(),
    "time": pa.timestamp("us", "UTC"),
    "boolean": pa.bool_(),
    "integer": pa.int64(),
    "long": pa.string(),  # pandas makes floats of integers if one is missing, which rounds long ids
    "number": pa.float64(),
}


def write(sheet: Sheet, file: IO[bytes]) -> None:
    schema = pa.schema([(f.name, _TYPES.get(f.type, pa.string())) for f in sheet.fields])
    # If Arrow stored its own schema too, readers would hide the provenance, which is added last.
    with pq.ParquetWriter(file, schema, compression="zstd", store_schema=False) as writer:
        group, size = [], 0
        for batch in sheet.batches:
            columns = zip(batch, schema.types, strict=True)
            group.append(pa.record_batch([_array(*column) for column in columns], schema=schema))
            size += group[-1].nbytes
            if size > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
        writer.add_key_value_metadata({PROVENANCE_KEY: msgspec.json.encode(sheet.provenance())})


def _array(values: Sequence[Any], kind: Any) -> Any:
    if pa.types.is_timestamp(kind):
        return pa.array(values, pa.string()).cast(kind)
    if kind == pa.string() and not set(map(type, values)) <= {str, type(None)}:
        values = list(map(as_text, values))
    elif kind == pa.float64() and int in set(map(type, values)):
        # Postgres returns the float 1e20 as an integer, which is too large for Arrow to convert.
        values = [None if value is None else float(value) for value in values]
    return pa.array(values, kind)
