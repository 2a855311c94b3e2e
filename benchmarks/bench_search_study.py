"""The default search from nothing, on one core.

CPU time is that of Snakemake and all its jobs, with their start-ups and every figure. No other tool
does this work, so there is no baseline.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, size_mb
from benchmarks.search_toys import SEARCH, run_search


def run(scratch: Path) -> Iterator[Row]:
    events = sum(toy.events for toy in SEARCH.toys.values())
    yield Row("search_study", events, "CPU-s", run_search(scratch / "search", {}).cpu_s)
    yield Row("search_study", events, "MB on disk", size_mb(scratch / "search/results"))
