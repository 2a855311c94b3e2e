"""The whole search on files of awkward shapes: crowded events, and one dataset in many files.

The tracks are random, in Parquet. Memory is the peak of the largest job. The baseline
for the many files is the same events in one.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import Row, Usage
from benchmarks.search_toys import NO_TOYS, run_search

CROWDED_EVENTS, TRACKS = 100_000, 1000
FILES, EVENTS_A_FILE = 500, 200


def tracks(first_event: int, events: int, count: int) -> pa.Table:
    rng = np.random.default_rng(first_event)
    columns = {f"p{axis}": rng.standard_normal(events * count, np.float32) for axis in "xyz"}
    columns["charge"] = np.resize(np.array([1, -1], np.int8), events * count)
    offsets = count * np.arange(events + 1, dtype=np.int32)
    lists = {name: pa.ListArray.from_arrays(offsets, x) for name, x in columns.items()}
    return pa.table(lists | {"event": first_event + np.arange(events)})


def write(path: Path, first_events: range, count: int) -> Path:
    schema = tracks(0, 1, count).schema
    with pq.ParquetWriter(path, schema, compression="none", use_dictionary=False) as writer:
        for first in first_events:
            writer.write_table(tracks(first, first_events.step, count))
    return path


def search(folder: Path, data: Path) -> Usage:
    return run_search(folder, NO_TOYS | {"file": {"data": str(data), "particle": "pion"}})


def crowded(scratch: Path, events: int = CROWDED_EVENTS) -> Iterator[Row]:
    path = write(scratch / "crowded.parquet", range(0, events, 1000), TRACKS)
    usage = search(scratch / "crowded", path)
    yield Row("crowded_events", events, "CPU-s", usage.cpu_s)
    yield Row("crowded_events", events, "MB", usage.peak_mb)


def many_files(scratch: Path) -> Row:
    first_events = range(0, FILES * EVENTS_A_FILE, EVENTS_A_FILE)
    (scratch / "parts").mkdir()
    for index in range(FILES):
        write(scratch / f"parts/{index}.parquet", first_events[index : index + 1], 2)
    parts = search(scratch / "many", scratch / "parts")
    whole = search(scratch / "one", write(scratch / "whole.parquet", first_events, 2))
    for name in ("bumps.csv", "channels.csv"):
        tables = [(scratch / x / "results/search/file" / name).read_text() for x in ("many", "one")]
        assert tables[0] == tables[1], f"{name} depends on how the events are split into files"
    return Row(
        "many_files", FILES, "CPU-s", parts.cpu_s, whole.cpu_s, "the same events in one file"
    )


def run(scratch: Path) -> Iterator[Row]:
    yield from crowded(scratch)
    yield many_files(scratch)
