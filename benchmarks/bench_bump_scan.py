"""A global p-value for one histogram: our blind fit against pyBumpHunter.

The histogram has 1,000 bins of a falling spectrum with a small peak. The baseline fits an
exponential background, which is the true form, slides 13 widths of window in half steps, and
makes 100 pseudo-experiments, which reach about 2 sigma. Ours has to find the form too.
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
        hunter = BumpHunter1D(
            width_min=4, width_max=100, width_step=8, scan_step="half", npe=100, nworker=1
        )
        hunter.bins = edges
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            hunter.bump_scan(counts, np.exp(level + slope * masses), is_hist=True)

    yield Row("bump_scan", BINS, "CPU-s", cpu_seconds(ours), cpu_seconds(theirs), "pyBumpHunter")
