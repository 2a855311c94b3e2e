"""The default search from nothing, on one core, and the time to a first answer for a user's file.

CPU time is that of Snakemake and all its jobs, with their start-ups and every figure. The first
answer is bumps.csv for 50,000 dimuons of the realistic toy in a flat table. No other tool does this
work, so there is no baseline.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row
from benchmarks.search_toys import NO_TOYS, SEARCH, run_search, write_dimuons

FILE_EVENTS = 50_000


def run(scratch: Path) -> Iterator[Row]:
    events = sum(toy.events for toy in SEARCH.toys.values())
    yield Row("search_study", events, "CPU-s", run_search(scratch / "search", {}).cpu_s)
    files = [path for path in (scratch / "search/results").rglob("*") if path.is_file()]
    yield Row("search_study", events, "MB on disk", sum(x.stat().st_size for x in files) / 1e6)

    write_dimuons(path := scratch / "dimuons.parquet", FILE_EVENTS)
    datasets = NO_TOYS | {"file": {"data": str(path), "particle": "muon"}}
    usage = run_search(scratch / "first", datasets, "results/search/file/bumps.csv")
    yield Row("search_first_answer", FILE_EVENTS, "CPU-s", usage.cpu_s)
