"""Events in Parquet: a user's table, or an event table of our own."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from offaxis.events import parquet, store
from offaxis.events.readers.assumed import assume_kinds
from offaxis.events.readers.columns import read_table
from offaxis.events.readers.rows import SAMPLE_ROWS, Rows, Table
from offaxis.events.readers.source import BATCH_EVENTS, BATCH_PARTICLES, Source
from offaxis.events.table import Events

BUFFER_BYTES = 1 << 22  # without a buffer, Arrow reads each column of a row group whole


def read(source: Source) -> Iterator[Events]:
    with (
        source.decoding(pa.ArrowException),
        pq.ParquetFile(source.path, pre_buffer=False, buffer_size=BUFFER_BYTES) as file,
    ):
        if parquet.METADATA_KEY in (file.metadata.metadata or {}):
            yield from _read_own(source)
        else:
            source.metadata.update(format="Parquet", level="reconstructed")
            yield from read_table(source, _table(source, file))


def _table(source: Source, file: pq.ParquetFile) -> Table:
    field_of, lists, texts = {}, set(), set()
    for field in file.schema_arrow:
        for name, column, counts in _leaves(field.name, pa.nulls(0, field.type)):
            field_of[name] = field.name
            if counts is not None:
                lists.add(name)
            if not pa.types.is_primitive(column.type):
                texts.add(name)

    def batches(names: Sequence[str], most_rows: int = BATCH_EVENTS) -> Iterator[Rows]:
        fields = list(dict.fromkeys(field_of[name] for name in names))
        size = min(most_rows, _rows_in_a_batch(file, fields))
        for batch in file.iter_batches(size, columns=fields, use_threads=False):
            yield _rows(source, batch, names)

    def sample(names: Sequence[str]) -> Rows:
        return next(batches(names, SAMPLE_ROWS), Rows(dict.fromkeys(names, np.empty(0))))

    return Table(list(field_of), lists, texts, batches, sample)


def _rows_in_a_batch(file: pq.ParquetFile, fields: Sequence[str]) -> int:
    """So many as hold BATCH_PARTICLES, where the lists are longest."""
    longest = 1.0
    tops = [file.schema.column(place).path for place in range(len(file.schema))]
    places = [i for i, path in enumerate(tops) if path.startswith(tuple(f"{x}." for x in fields))]
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        for place in places:
            longest = max(longest, group.column(place).num_values / max(group.num_rows, 1))
    return max(int(BATCH_PARTICLES / longest), 1)


def _leaves(
    name: str, column: pa.Array, counts: pa.Array | None = None
) -> Iterator[tuple[str, pa.Array, pa.Array | None]]:
    """Plain columns and lists, with the fields of records named `record.field`."""
    column = getattr(column, "storage", column)
    if pa.types.is_struct(column.type):
        for field, child in zip(column.type, column.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", child, counts)
    elif not pa.types.is_nested(column.type):
        yield name, column, counts
    elif counts is None and not pa.types.is_map(column.type) and hasattr(column, "value_lengths"):
        yield from _leaves(name, column.flatten(), column.value_lengths())


def _rows(source: Source, batch: pa.RecordBatch, names: Sequence[str]) -> Rows:
    values, counts = {}, {}
    for field, top in zip(batch.column_names, batch.columns, strict=True):
        for name, column, lengths in _leaves(field, top):
            if name not in names:
                continue
            try:
                numbers = column if pa.types.is_integer(column.type) else column.cast(pa.float64())
            except pa.ArrowException:
                raise source.error(
                    f"column '{name}' holds {column.type}. Store it as numbers."
                ) from None
            values[name] = numbers.to_numpy(zero_copy_only=False)
            if lengths is not None:
                counts[name] = np.nan_to_num(lengths.to_numpy(zero_copy_only=False)).astype(int)
    return Rows(values, counts)


def _read_own(source: Source) -> Iterator[Events]:
    stored = parquet.read_metadata(source.path)
    if "pdg_id" not in pq.read_schema(source.path).names:
        raise source.error("this result of offaxis holds no particles. Name an event table.")
    source.metadata.update(stored, format="event table")
    batches = store.iterate_events(source.path)
    yield from assume_kinds(source, batches) if source.kinds else batches
