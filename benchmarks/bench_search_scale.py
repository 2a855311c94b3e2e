"""How the whole search grows: both toys at ten times their events, and files of 1 and 10 million.

The files are flat Parquet tables of the realistic toy's two-muon events, with no reference, so the
run includes their conversion. The baseline for time is ten times that of the tenfold smaller input.
Memory is the peak of the largest job.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, Usage
from benchmarks.search_toys import NO_TOYS, SEARCH, run_search, write_dimuons

FILE_EVENTS = 10_000_000


def growth(name: str, size: int, small: Usage, large: Usage) -> Iterator[Row]:
    yield Row(name, size, "CPU-s", large.cpu_s, 10 * small.cpu_s, "10 times a tenth of the events")
    yield Row(name, size, "MB", large.peak_mb)


def run(scratch: Path) -> Iterator[Row]:
    tenfold = {name: {"events": 10 * SEARCH.toys[name].events} for name in SEARCH.toys}
    toys = run_search(scratch / "default", {}), run_search(scratch / "tenfold", tenfold)
    yield from growth("scale_search", sum(toy["events"] for toy in tenfold.values()), *toys)
    usages = []
    for events in (FILE_EVENTS // 10, FILE_EVENTS):
        write_dimuons(path := scratch / f"{events}.parquet", events)
        dataset = {"file": {"data": str(path), "particle": "muon"}}
        usages.append(run_search(scratch / str(events), NO_TOYS | dataset))
    yield from growth("scale_search_file", FILE_EVENTS, *usages)
