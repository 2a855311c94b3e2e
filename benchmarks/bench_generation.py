"""Effective events a CPU-second, (sum w)^2 / sum w^2 of the SM weight, on the shipped scan sample.

`generation` covers the pilot run, all weights and the detector, at 3 TeV. `generation_to_disk` adds
writing the event table.
The baseline is one MadGraph and Delphes run (`paper_route.py`), if they are installed.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import ROOT, Row, cpu_seconds
from benchmarks.paper_route import RUN_EVENTS, one_run_cpu_s
from offaxis.events.store import read_events, write_events
from offaxis.events.table import Events
from offaxis.pipeline.configuration import load_config
from offaxis.simulate.triphoton.generator import SIGNAL_EMPHASIS, Generator
from offaxis.simulate.triphoton.phase_space import Cuts


def run(scratch: Path) -> Iterator[Row]:
    plan = load_config(ROOT, {}).plans["triphoton"]
    cuts, detector = Cuts(**vars(plan.photon_cuts(3, "scan"))), plan.study.detector
    events, path = plan.events("scan"), scratch / "scan.parquet"
    metadata: dict[str, Any] = {}

    def batches() -> Iterator[Events]:
        return Generator(3, cuts, detector, SIGNAL_EMPHASIS["scan"]).generate(events, 1, metadata)

    cpu_s = {
        "generation": cpu_seconds(lambda: sum(map(len, batches()))),
        "generation_to_disk": cpu_seconds(lambda: write_events(path, batches(), metadata)),
    }
    weights = read_events(path).columns["weight"].astype(np.float64)
    effective = float(weights.sum() ** 2 / (weights @ weights))
    baseline = np.nan, "none: MadGraph and Delphes are not installed"
    if run_cpu_s := one_run_cpu_s():
        baseline = RUN_EVENTS / run_cpu_s, "MadGraph and Delphes"
    for name, seconds in cpu_s.items():
        yield Row(name, events, "effective events/CPU-s", effective / seconds, *baseline)
