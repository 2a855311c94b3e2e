"""How many signal events a discovery needs: the blind fit, on fresh toys with signal added."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.events.table import Events
from offaxis.search import topology as topo
from offaxis.search.axes import Axis
from offaxis.search.combinations import Combiner, Entries
from offaxis.search.hunt import DISCOVERY_SIGMA, Hunt
from offaxis.search.particles import Particles
from offaxis.search.performance import share
from offaxis.search.samples import select_events
from offaxis.search.scan import fit_all
from offaxis.search.selection import CutFlow
from offaxis.search.settings import Injecting
from offaxis.search.slices import Slicer
from offaxis.search.spectra import fill_spectra
from offaxis.stats.spectra.fit import fit_spectrum


@dataclass(frozen=True)
class Target:
    """Where a signal stands out most, in a search of a known size."""

    axis: Axis
    mass_gev: float
    combiner: Combiner
    areas: Mapping[str, float]

    @classmethod
    def of(cls, signal: Events, events: int, baseline: Hunt, combiner: Combiner) -> Target:
        """Of the spectra of all its particles, that with the greatest s / sqrt(s + b)."""
        scope = int(Particles.of(signal).topology[0])
        combiner = replace(combiner, own_scopes=(*combiner.own_scopes, scope))
        masses: dict[Axis, Array] = {}
        for axis, _, masses_gev, _ in combiner.entries(signal):
            masses[axis] = np.append(masses.get(axis, []), masses_gev)

        def rank(axis: Axis) -> tuple[int, float]:
            core_gev, background = np.quantile(masses[axis], [0.1, 0.9]), 0.0
            if spectrum := baseline.spectra.get(axis):
                background = spectrum.counts[
                    slice(*spectrum.edges_gev.searchsorted(core_gev))
                ].sum()
            in_core = 0.8 * events * len(masses[axis]) / len(signal)
            size = topo.MAX_TRACKS + 1 if axis.system == topo.CROWDED else sum(axis.counts)
            return size, float(in_core / np.sqrt(in_core + background))

        best = max(masses, key=rank)
        return cls(best, float(np.median(masses[best])), combiner, baseline.areas)

    def entries(self, events: Events) -> Iterator[Entries]:
        everything = self.combiner.entries(events, whole_only=not self.axis.counts[topo.GAMMA])
        return (entries for entries in everything if entries.axis == self.axis)

    def global_sigma(self, batches: Sequence[Events]) -> float:
        """In the spectrum, or in its slices if that falls short of a discovery, as in a scan."""
        spectra = fill_spectra(batches, self.entries)
        if not (spectra and (fit := fit_spectrum(spectra[self.axis]))):
            return 0.0
        areas = {**self.areas}
        areas[self.axis.family] = max(areas[self.axis.family], fit.search_area)
        hunt = Hunt(spectra, {self.axis: fit}, areas)
        if self._best(hunt) < DISCOVERY_SIGMA:
            hunt = Slicer.train(lambda: batches, self.combiner, hunt).add_to(hunt, lambda: batches)
            larger = {family: max(x, areas[family]) for family, x in hunt.areas.items()}
            hunt = replace(hunt, areas=larger)
        return self._best(hunt)

    def _best(self, hunt: Hunt) -> float:
        peaks = [peak for fit in hunt.fits.values() for peak in fit.peaks]
        there = [peak for peak in peaks if abs(peak.mass_gev - self.mass_gev) < peak.width_gev]
        return max(map(hunt.global_sigma, there), default=0.0)


def injection_curve(settings: Injecting) -> pd.DataFrame:
    """The share of trials with a peak above a global 5 sigma at the signal's mass.

    The look-elsewhere factor is that of one full search without signal. Each trial then simulates
    the signal's topology again, and fits the one spectrum in which the signal stands out most.
    """
    rng, toy, cocktail = np.random.default_rng(settings.seed), settings.toy, settings.toy.cocktail
    sizes, trials = sorted(set(settings.grid.events)), settings.grid.trials

    def selected(events: Events) -> Events:
        numbered = replace(events, columns={**events.columns, "row": np.arange(len(events))})
        return select_events(numbered, settings.cuts, CutFlow())

    typical = list(map(selected, cocktail.batches(toy.typical, rng)))
    baseline, slicer, _ = fit_all(lambda: typical, settings.tags)
    topology = {x: Particles.of(cocktail.accepted(x, 1, rng)).topology[0] for x in toy.counts}
    rows = []
    for signal in toy.signals:
        alike = {name: n for name, n in toy.typical.items() if topology[name] == topology[signal]}
        pool = cocktail.accepted(signal, trials * max(sizes), rng)
        target = Target.of(pool, max(sizes), baseline, slicer.combiner)
        sigmas = np.zeros((len(sizes), trials))
        for trial in range(trials):
            background = list(map(selected, cocktail.batches(alike, rng))) if alike else []
            for index, size in enumerate(sizes):
                added = pool.slice(trial * max(sizes), trial * max(sizes) + size)
                sigmas[index, trial] = target.global_sigma([*background, selected(added)])
        for size, values in zip(sizes, sigmas, strict=True):
            discovered = share(int((values >= DISCOVERY_SIGMA).sum()), trials)
            rows.append((signal, size, trials, *discovered, np.median(values)))
    columns = ["signal", "events", "trials", "discovered", "discovered_error"]
    return pd.DataFrame(rows, columns=[*columns, "median_global_sigma"])
