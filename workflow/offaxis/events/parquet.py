"""Columns of arrays in a Parquet file with versioned metadata, written and read in batches."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from offaxis.arrays import Array
from offaxis.storage import require_known_version

FORMAT_VERSION = 1
METADATA_KEY = b"offaxis"


def to_arrow(column: Array) -> pa.Array:
    """Numbers go by buffer, here and back: Arrow's own conversions import pandas in every job."""
    if column.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(to_arrow(column.ravel()), column.shape[1])
    if column.dtype == bool:
        return to_arrow(column.view(np.uint8)).cast(pa.bool_())
    if column.dtype.kind not in "iuf":
        return pa.array(column)
    buffer = pa.py_buffer(np.ascontiguousarray(column, column.dtype.newbyteorder("=")))
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, buffer])


def to_numpy(column: pa.Array) -> Array:
    if pa.types.is_fixed_size_list(column.type):
        return to_numpy(column.flatten()).reshape(-1, column.type.list_size)
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(bool)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.from_dlpack(column)
    values: Array = column.to_numpy(zero_copy_only=False)
    return values.astype(str) if values.dtype == object else values


def write_batches(
    path: Path,
    batches: Iterable[Mapping[str, pa.Array]],
    metadata: Mapping[str, Any],
    repetitive: Sequence[str] = (),
    squeezed: Sequence[str] = (),
) -> None:
    """Write at least one batch. `metadata` is read last, so the batches' source may fill it."""
    tables = (pa.table(dict(batch)) for batch in batches)
    first = next(tables)
    # Random floats shrink by a seventh at most, and then take four times longer to read.
    coded, split = (
        [
            path
            for column in first.column_names
            if column.partition("[")[0] in names
            for path in (column, f"{column}.list.element")
        ]
        for names in (repetitive, squeezed)
    )
    with pq.ParquetWriter(
        path,
        first.schema,
        compression=dict.fromkeys(split, "zstd") or "none",
        use_byte_stream_split=split,
        use_dictionary=coded,
        write_statistics=False,
    ) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
        stamped = {**metadata, "format_version": FORMAT_VERSION}
        writer.add_key_value_metadata({METADATA_KEY: json.dumps(stamped)})


def read_metadata(path: Path) -> dict[str, Any]:
    metadata: dict[str, Any] = json.loads(pq.read_metadata(path).metadata[METADATA_KEY])
    require_known_version(path, metadata["format_version"], FORMAT_VERSION)
    return metadata


def read_batches(path: Path, skip: Sequence[str] = ()) -> Iterator[dict[str, pa.Array]]:
    """The batches as they were written."""
    read_metadata(path)
    with pq.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if name not in skip]
        for index in range(file.num_row_groups):
            table = file.read_row_group(index, names, use_threads=False)
            yield {name: table[name].combine_chunks() for name in table.column_names}


def write_arrays(
    path: Path,
    batches: Iterable[Mapping[str, Array]],
    metadata: Mapping[str, Any],
    repetitive: Sequence[str],
    squeezed: Sequence[str],
) -> None:
    """A matrix becomes the columns `name[0]`, `name[1]`, which read far faster than lists."""

    def columns(batch: Mapping[str, Array]) -> Iterator[tuple[str, pa.Array]]:
        for name, array in batch.items():
            if array.ndim == 1:
                yield name, to_arrow(array)
            else:
                yield from ((f"{name}[{i}]", to_arrow(x)) for i, x in enumerate(array.T))

    write_batches(path, (dict(columns(batch)) for batch in batches), metadata, repetitive, squeezed)


def read_arrays(path: Path, skip: str) -> Iterator[dict[str, Array]]:
    """What `write_arrays` wrote. Each column of a matrix is contiguous."""
    skipped = [name for name in pq.read_schema(path).names if name.partition("[")[0] == skip]
    for batch in read_batches(path, skipped):
        arrays, matrices = {}, defaultdict(list)
        for name, column in batch.items():
            if "[" in name:
                matrices[name.partition("[")[0]].append(to_numpy(column))
            else:
                arrays[name] = to_numpy(column)
        yield arrays | {name: np.array(columns).T for name, columns in matrices.items()}
