"""One blind scan of one histogram, to its most significant excess: our fit against pyBumpHunter.

The histogram has 1,000 bins of a falling spectrum with a small peak. Both scan the data once, with
no pseudo-experiments. The baseline fits an exponential background, which is the true form, and then
slides windows over our range of widths in steps of half a window. Ours has to find the form too.
"""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pyBumpHunter import BumpHunter1D
from scipy import optimize, stats

from benchmarks.measure import Row, cpu_seconds
from offaxis.stats.spectra.fit import fit_spectrum
from offaxis.stats.spectra.spectrum import Spectrum

BINS = 1000


def run(scratch: Path) -> Iterator[Row]:
    edges = np.linspace(2, 6, BINS + 1)
    masses = (edges[:-1] + edges[1:]) / 2
    mean = 140 * np.exp(-masses / 2.4) + 280 * np.diff(stats.norm.cdf(edges, 3.6, 0.032))
    counts = np.random.default_rng(1).poisson(mean)

    def ours() -> None:
        fit_spectrum(Spectrum(edges, counts))

    def theirs() -> None:
        def misfit(parameters: np.ndarray) -> float:
            log_mean = parameters[0] + parameters[1] * masses
            return float(np.sum(np.exp(log_mean) - counts * log_mean))

        level, slope = optimize.minimize(misfit, [4.0, 0.0]).x
        hunter = BumpHunter1D(width_min=1, width_max=100, scan_step="half", npe=0, nworker=1)
        hunter.bins = edges
        with contextlib.redirect_stdout(io.StringIO()):
            hunter.bump_scan(counts, np.exp(level + slope * masses), is_hist=True, do_pseudo=False)

    yield Row("bump_scan", BINS, "CPU-s", cpu_seconds(ours), cpu_seconds(theirs), "pyBumpHunter")
