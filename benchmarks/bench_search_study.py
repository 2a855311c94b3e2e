"""The default search from nothing, on one core, against its budget of 90 CPU-seconds.

CPU time is that of Snakemake and all its jobs, with their start-ups and every figure.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row
from benchmarks.search_toys import SEARCH, run_search


def run(scratch: Path) -> Iterator[Row]:
    events = sum(dataset["events"] for dataset in SEARCH.datasets.values())
    usage = run_search(scratch / "search", {})
    yield Row("search_study", events, "CPU-s", usage.cpu_s, 90, "budget")
