"""Events in Parquet: a user's table, or an event table of our own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from offaxis.events import parquet, store
from offaxis.events.readers.columns import Rows, to_events
from offaxis.events.readers.layout import find_layout
from offaxis.events.readers.source import BATCH_EVENTS, Source
from offaxis.events.species import mass_of, signed
from offaxis.events.table import KINDS, Events


def read(source: Source) -> Iterator[Events]:
    with source.decoding(pa.ArrowException), pq.ParquetFile(source.path, pre_buffer=False) as file:
        if parquet.METADATA_KEY in (file.metadata.metadata or {}):
            yield from _read_own(source)
            return
        source.metadata.update(format="Parquet", level="reconstructed")
        leaves = {
            name: (field.name, counts is not None)
            for field in file.schema_arrow
            for name, _, counts in _leaves(field.name, pa.nulls(0, field.type))
        }
        layout = find_layout(source, list(leaves), [name for name in leaves if leaves[name][1]])
        fields = list(dict.fromkeys(leaves[name][0] for name in layout.names))
        batches = file.iter_batches(BATCH_EVENTS, columns=fields, use_threads=False)
        yield from to_events(source, layout, (_rows(source, b, layout.names) for b in batches))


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


def _rows(source: Source, batch: pa.RecordBatch, names: list[str]) -> Rows:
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
    for events in store.iterate_events(source.path):
        if source.particle and (unknown := events.pdg_id == 0).any():
            pdg_id = signed(np.where(unknown, KINDS[source.particle], events.pdg_id), events.charge)
            mass_gev = np.where(unknown, np.nan_to_num(mass_of(pdg_id)), events.mass_gev)
            events = replace(events, pdg_id=pdg_id, mass_gev=mass_gev)
        yield events
