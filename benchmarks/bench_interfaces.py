"""What a user waits for, through each way in, on small and large inputs.

The first answer is the wall time from the start of a whole run on two cores until it prints the
states of a file of toy dimuons. A call of the API is timed with the start of Python and all
imports, as the least of three.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.bench_triphoton import OFFAXIS_RUN, OUR_SNAKEFILE, study
from benchmarks.measure import Row, run_command
from benchmarks.search_toys import NO_TOYS, write_dimuons

FILE_EVENTS = (2000, 50_000, 1_000_000)
HISTOGRAM = """import numpy as np
rng = np.random.default_rng(1)
masses = np.append(2 + rng.exponential(1, 100 * {bins}), rng.normal(3.097, 0.03, 3 * {bins}))
offaxis.find_peaks(*np.histogram(masses, {bins}, (2, 6))[::-1])"""
LIKELIHOOD = "offaxis.load('results/triphoton').likelihood(3, '{method}', systematics=True)"


def first_answer_s(folder: Path, way: list[str], data: Path) -> float:
    folder.mkdir()
    datasets = NO_TOYS | {"file": {"data": str(data), "particle": "muon"}}
    config = {"triphoton": None, "search": {"datasets": datasets}}
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    start, command = time.perf_counter(), [*way, "--configfile=my.yaml"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as run:
        assert any("Known states found: J/psi" in line for line in run.stdout)
        wall_s = time.perf_counter() - start
        run.communicate()
    return wall_s


def python_s(folder: Path, code: str) -> float:
    command = [sys.executable, "-c", f"import offaxis\n{code}"]
    return min(run_command(command, folder).wall_s for _ in range(3))


def run(scratch: Path) -> Iterator[Row]:
    yield Row("import offaxis", 0, "s", python_s(scratch, ""))
    for events in FILE_EVENTS:
        write_dimuons(data := scratch / f"{events}.parquet", events)
        for name, way in (("snakemake", OUR_SNAKEFILE), ("offaxis run", OFFAXIS_RUN)):
            wall_s = first_answer_s(scratch / f"{name} {events}", way, data)
            yield Row(f"first_answer, {name}", events, "s", wall_s)
        code = f"offaxis.read_events({str(data)!r}, particle='muon')"
        yield Row("offaxis.read_events", events, "s", python_s(scratch, code))
    for bins in (100, 100_000):
        yield Row("offaxis.find_peaks", bins, "s", python_s(scratch, HISTOGRAM.format(bins=bins)))

    folder = scratch / "study"
    study(folder, {"triphoton": {"energies_tev": [3]}}, "results/triphoton/study.json")
    for method, bins in (("pca", 1), ("cells", 512)):
        for name, arguments in (("interval", "'T0'"), ("profiled interval", "'T0', ['T2', 'T8']")):
            code = f"{LIKELIHOOD.format(method=method)}.interval({arguments})"
            yield Row(f"offaxis.load and {name}", bins, "s", python_s(folder, code))
