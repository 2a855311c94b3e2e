"""How many signal events a discovery needs: the blind fit, on fresh toys with signal added."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.search.hunt import Hunt
from offaxis.search.performance import share
from offaxis.search.spectra import Axis, entries, fill_spectra
from offaxis.search.topology import topologies
from offaxis.search.tracks import Described, describe
from offaxis.simulate.toys.cocktail import Cocktail
from offaxis.stats.spectra.fit import fit_spectrum
from offaxis.stats.spectra.spectrum import Spectrum

DISCOVERY_SIGMA = 5


def injection_curve(
    cocktail: Cocktail,
    typical: Mapping[str, int],
    signals: Sequence[str],
    tags: Mapping[str, Any],
    events: Sequence[int],
    trials: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The share of trials with a peak above a global 5 sigma at the signal's mass.

    The look-elsewhere factor is that of one full search without signal. Each trial then simulates
    the signal's topology again, and fits the one spectrum in which the signal stands out most.
    """

    def unweighted(counts: Mapping[str, int]) -> list[tuple[Described, None]]:
        return [(describe(batch, tags), None) for batch in cocktail.batches(counts, rng)]

    baseline = Hunt.run(fill_spectra(unweighted(typical), tags))
    topology = {
        name: topologies(cocktail.accepted(name, 1, rng))[0] for name in [*typical, *signals]
    }
    rows = []
    for signal in signals:
        alike = {name: n for name, n in typical.items() if topology[name] == topology[signal]}
        pool = describe(cocktail.accepted(signal, trials * max(events), rng), tags)
        axis, mass_gev = _best_spectrum(pool, max(events), baseline, tags)
        sigmas = np.zeros((len(events), trials))
        for trial in range(trials):
            background = unweighted(alike) if alike else []
            for index, count in enumerate(events):
                added = pool[trial * max(events) + np.arange(count)]
                spectra = fill_spectra([*background, (added, None)], tags)
                if axis in spectra:
                    sigmas[index, trial] = _global_sigma_at(mass_gev, axis, spectra[axis], baseline)
        for count, values in zip(events, sigmas, strict=True):
            discovered = share(int((values >= DISCOVERY_SIGMA).sum()), trials)
            rows.append((signal, count, trials, *discovered, np.median(values)))
    columns = ["signal", "events", "trials", "discovered", "discovered_error"]
    return pd.DataFrame(rows, columns=[*columns, "median_global_sigma"])


def _best_spectrum(
    signal: Described, events: int, baseline: Hunt, tags: Mapping[str, Any]
) -> tuple[Axis, float]:
    """The spectrum with the greatest s / sqrt(s + b) in the signal's core, and its mass there."""

    def sensitivity(entry: tuple[Axis, Array, Array]) -> float:
        axis, _, masses = entry
        core_gev, background = np.quantile(masses, [0.1, 0.9]), 0.0
        if spectrum := baseline.spectra.get(axis):
            first, stop = spectrum.edges_gev.searchsorted(core_gev)
            background = spectrum.counts[first:stop].sum()
        in_core = 0.8 * events * len(masses) / len(signal)
        return float(in_core / np.sqrt(in_core + background))

    axis, _, masses = max(entries(signal, tags), key=sensitivity)
    return axis, float(np.median(masses))


def _global_sigma_at(mass_gev: float, axis: Axis, spectrum: Spectrum, baseline: Hunt) -> float:
    fit = fit_spectrum(spectrum)
    if fit is None:
        return 0.0
    area = baseline.search_area + (0 if axis in baseline.fits else fit.search_area)
    there = [peak for peak in fit.peaks if abs(peak.mass_gev - mass_gev) < peak.width_gev]
    return max((peak.global_sigma(area) for peak in there), default=0.0)
