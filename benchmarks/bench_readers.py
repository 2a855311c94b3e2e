"""Each reader beside the bare library's loop over the same file, and its peak memory.

Speed: the least CPU time of three passes over a file of 100,000 events (1,000,000 for the binary
formats and CSV) with three final particles each. offaxis checks the file and builds batches of
events. The bare loop only gets the same numbers out of the file into Python or numpy; for LHCO,
which no library reads, it is `split` and `float`.

Memory: the peak resident size of a new process that converts a file of 1,000,000 events, with
that for 100,000 events as the baseline, so a ratio near 1 means flat.

Start-up: the wall time of `offaxis inspect` on 100 events.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq
import pyhepmc
import pylhe
import uproot

from benchmarks import event_files
from benchmarks.measure import Row, cpu_seconds, run_command
from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source

SMALL, LARGE = 100_000, 1_000_000
# ru_maxrss would include the memory of the process that started this one.
CONVERT_AND_PRINT_PEAK = """
import re, sys
from pathlib import Path
from offaxis.events.readers.reading import convert
convert(Path(sys.argv[1]), Path(sys.argv[1] + ".table"))
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def loop_pylhe(path: Path) -> None:
    for event in pylhe.LHEFile.fromfile(path).events:
        [(p.id, p.px, p.py, p.pz, p.m) for p in event.particles if p.status == 1]


def loop_pyhepmc(path: Path) -> None:
    with pyhepmc.open(path) as file:
        for event in file:
            [(p.pid, p.momentum) for p in event.particles if p.status == 1]


def loop_python(path: Path) -> None:
    with path.open() as file:
        for line in file:
            list(map(float, line.split()))


def loop_pyarrow_csv(path: Path) -> None:
    for batch in pyarrow.csv.open_csv(path, pyarrow.csv.ReadOptions(use_threads=False)):
        [column.to_numpy() for column in batch.columns]


def loop_pyarrow(path: Path) -> None:
    for batch in pq.ParquetFile(path).iter_batches(50_000, use_threads=False):
        [column.to_numpy() for column in batch.columns]


def loop_uproot(path: Path) -> None:
    with uproot.open(path, array_cache=None) as file:
        for _ in file.values()[0].iterate(filter_name=["Muon_*", "Photon.*"], step_size=60_000):
            pass


FORMATS = {
    "LHE": (event_files.write_lhe, loop_pylhe, SMALL),
    "HepMC": (event_files.write_hepmc, loop_pyhepmc, SMALL),
    "LHCO": (event_files.write_lhco, loop_python, SMALL),
    "CSV": (event_files.write_csv, loop_pyarrow_csv, LARGE),
    "Parquet": (event_files.write_parquet, loop_pyarrow, LARGE),
    "NanoAOD": (event_files.write_nanoaod, loop_uproot, LARGE),
    "Delphes": (event_files.write_delphes, loop_uproot, LARGE),
}


def peak_mb(path: Path) -> float:
    return int(subprocess.check_output([sys.executable, "-c", CONVERT_AND_PRINT_PEAK, path])) / 1024


def run(scratch: Path) -> Iterator[Row]:
    for name, (write, loop, size) in FORMATS.items():
        files = {events: scratch / f"events{events}" for events in (100, SMALL, LARGE)}
        for events, path in files.items():
            write(path, events)
        ours = cpu_seconds(lambda path=files[size]: sum(map(len, read_file(Source(path)))))
        bare = cpu_seconds(partial(loop, files[size]))
        library = loop.__name__.removeprefix("loop_")
        yield Row(
            f"read {name}", size, "events/s", size / ours, size / bare, f"bare {library} loop"
        )
        large, small = peak_mb(files[LARGE]), peak_mb(files[SMALL])
        yield Row(f"peak memory, {name}", LARGE, "MB", large, small, "offaxis on 100,000 events")
        command = [sys.executable, "-m", "offaxis", "inspect", files[100]]
        wall_s = min(run_command(command, scratch).wall_s for _ in range(3))
        yield Row(f"inspect {name}", 100, "s", wall_s)
