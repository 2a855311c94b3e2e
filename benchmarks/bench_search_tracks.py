"""The whole search of a million events of two to eight tracks, from a user's Parquet file.

The tracks are independent and of all five kinds, which gives the most topologies and sub-systems.
Memory is the peak of the largest job. No other tool does this work, so there is no baseline.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import Row
from benchmarks.search_toys import NO_TOYS, run_search

EVENTS = 1_000_000
SHARES = {211: 0.7, 321: 0.12, 2212: 0.08, 13: 0.08, 11: 0.02}


def write_tracks(path: Path, events: int) -> None:
    rng = np.random.default_rng(1)
    event = np.repeat(np.arange(events), rng.integers(2, 9, events))
    size = len(event)
    columns = {
        "event": event,
        "pt": 0.1 + rng.gamma(2, 0.35, size).astype("f4"),
        "eta": rng.uniform(-2.5, 2.5, size).astype("f4"),
        "phi": rng.uniform(-np.pi, np.pi, size).astype("f4"),
        "pid": rng.choice(list(SHARES), size, p=list(SHARES.values())) * rng.choice([-1, 1], size),
    }
    pq.write_table(pa.table(columns), path)


def run(scratch: Path) -> Iterator[Row]:
    write_tracks(path := scratch / "tracks.parquet", EVENTS)
    usage = run_search(scratch / "search", NO_TOYS | {"file": {"data": str(path)}})
    yield Row("search_tracks", EVENTS, "CPU-s", usage.cpu_s)
    yield Row("search_tracks", EVENTS, "MB", usage.peak_mb)
