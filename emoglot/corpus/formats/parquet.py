"""Parquet, a batch at a time."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emoglot.corpus.cleaning import clean_value
from emoglot.corpus.formats.header import column_names
from emoglot.corpus.limits import MAX_RECORD_CHARS, TOO_LONG
from emoglot.corpus.parsed import Broken, DamagedError, LimitError, ParsedTable, Record
from emoglot.corpus.streams import Allowance

_BATCH_ROWS = 2048
_BATCH_BYTES = 16 << 20
_FAULTS = (pa.ArrowException, OSError, ValueError, OverflowError)


def table(source: str, file: IO[bytes], allowance: Allowance) -> ParsedTable:
    try:
        parquet = pq.ParquetFile(file)
        metadata, schema = parquet.metadata, parquet.schema_arrow
        header = column_names(source, clean_value(schema.names))
        _charge(parquet, allowance)
        # A long string that is stored once and used by every row stays one string in memory.
        strings = [c.path for c in parquet.schema if c.physical_type == "BYTE_ARRAY"]
        parquet = pq.ParquetFile(
            file, metadata=metadata, read_dictionary=strings, buffer_size=1 << 20, pre_buffer=False
        )
    except _FAULTS as error:
        raise DamagedError(f"{source} is truncated or damaged ({error}).") from error
    spent_rows = 0

    def records() -> Iterator[Record]:
        nonlocal spent_rows
        number = 0
        try:
            for batch in _batches(parquet):
                size = sum(map(_size_bytes, batch.columns))
                if number >= spent_rows:
                    allowance.spend(size)
                    spent_rows = number + len(batch)
                for row in _rows(batch, size):
                    number += 1
                    yield number, dict(zip(header, row, strict=False)) if row else Broken(TOO_LONG)
        except RecursionError as error:
            raise LimitError(f"{source} is nested too deeply.") from error
        except _FAULTS as error:
            raise DamagedError(f"{source} is damaged after row {number:,} ({error}).") from error

    return ParsedTable(source, "Parquet", records, header, nested=True, unit="row")


def _charge(parquet: Any, allowance: Allowance) -> None:
    """Check the sizes that the file states against the limit, before reading the data."""
    groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
    allowance.spend(sum(max(0, group.total_byte_size, group.num_rows) for group in groups))
    # One row's list can hold any number of values in a few bytes.
    lists = [at for at, leaf in enumerate(parquet.schema) if leaf.max_repetition_level]
    if lists:
        # On damaged metadata `column` aborts the process, while a scan raises, so scan first.
        parquet.reader.scan_contents(lists)
        allowance.spend(sum(8 * max(0, g.column(at).num_values) for g in groups for at in lists))


def _batches(parquet: Any) -> Iterator[Any]:
    for index in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(index)
        rows = group.num_rows * _BATCH_BYTES // max(group.total_byte_size, 1)
        size = max(1, min(_BATCH_ROWS, rows))
        yield from parquet.iter_batches(size, row_groups=[index], use_threads=False)


def _is_string(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _rows(batch: Any, size: int) -> Iterator[tuple[Any, ...]]:
    """Yield a batch's rows, halving it while it is large. A row past the limit is empty."""
    if size <= MAX_RECORD_CHARS:
        yield from zip(*map(_values, batch.columns), strict=True)
    elif len(batch) == 1:
        yield ()
    else:
        for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
            yield from _rows(half, sum(map(_size_bytes, half.columns)))


def _size_bytes(column: Any) -> int:
    """Return the size of a column once each of its strings is written out."""
    kind = column.type
    if pa.types.is_dictionary(kind) and _is_string(kind.value_type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    if pa.types.is_map(kind):
        column = column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
    if pa.types.is_struct(kind):
        return sum(map(_size_bytes, column.flatten()))
    if pa.types.is_nested(kind):
        items = column.flatten()
        return len(items) + _size_bytes(items)
    return int(column.nbytes)


def _values(column: Any) -> list[Any]:
    """Return a column as JSON values."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_timestamp(kind):
        # Arrow writes times far faster than Python does. Nanoseconds are dropped.
        times = column.cast(pa.timestamp("us", kind.tz), safe=False).view(pa.timestamp("us"))
        written = pc.replace_substring(times.cast(pa.string()), " ", "T")
        written = pc.replace_substring(written, ".000000", "")
        column = pc.binary_join_element_wise(written, "Z" if kind.tz else "", "")
    elif _is_string(kind):
        raw = column.cast(pa.large_binary())
        try:
            column = pc.replace_substring(raw.cast(pa.large_string()), "\0", "")
        except pa.ArrowInvalid:
            return [clean_value(value) for value in raw.to_pylist()]
    elif not (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        return [clean_value(value) for value in column.to_pylist()]
    values: list[Any] = column.to_pylist()
    return values
