"""A global p-value for one histogram: our scan against pyBumpHunter.

The histogram has 1,000 bins of a falling spectrum with a small peak. pyBumpHunter is given the true
background, which we fit; it scans our range of widths and runs its default of 100
pseudo-experiments, on one worker. That resolves p down to 0.01, where our bound has no floor.
"""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pyBumpHunter import BumpHunter1D

from benchmarks.measure import Row, cpu_seconds
from offaxis.stats.spectra import bumps

BINS = 1000


def run(scratch: Path) -> Iterator[Row]:
    x = np.arange(BINS)
    background = 60 * np.exp(-x / 600)
    counts = np.random.default_rng(1).poisson(background + 14 * np.exp(-(((x - 400) / 8) ** 2) / 2))

    def ours() -> float:
        trials = bumps.count_windows(counts)
        return bumps.global_log_p(bumps.scan(counts, trials).peaks[0].window.log_p, trials)

    def theirs() -> None:
        # Twelve widths, and about as many windows as ours.
        hunter = BumpHunter1D(
            width_min=8, width_max=384, width_step=32, scan_step=4, nworker=1, seed=1
        )
        hunter.bins = np.arange(BINS + 1)
        with contextlib.redirect_stdout(io.StringIO()):
            hunter.bump_scan(counts, background, is_hist=True)

    yield Row("bump_scan", BINS, "CPU-s", cpu_seconds(ours), cpu_seconds(theirs), "pyBumpHunter")
