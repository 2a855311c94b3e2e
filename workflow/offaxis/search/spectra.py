"""The spectra of a dataset, and which of them are fitted.

They are binned in ln(M - threshold). There a threshold's power law is a straight line, and a
tracker's resolution is about the same everywhere.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.events.table import Events
from offaxis.search.axes import PARTS, WHOLE, Axis
from offaxis.search.combinations import Entries
from offaxis.stats.spectra.filling import ENERGY_RANGE_GEV, LogHistogram
from offaxis.stats.spectra.spectrum import Spectrum

type Filler = Callable[[Events], Iterable[Entries]]

# Fewer entries cannot be significant even with no background. A sub-system always has some.
LEAST_ENTRIES = {WHOLE: 8, PARTS: 30}
MAX_FITS = {WHOLE: 100, PARTS: 60}
MOST_PENDING = 10_000
ENTRIES_PER_BODY = 8  # a spectrum of one more body must be so many times fuller to rank as high


class _Filling:
    """Rare topologies run to thousands, so their entries are not binned until they are many."""

    def __init__(self, threshold_gev: float) -> None:
        self.threshold_gev, self.totals = threshold_gev, np.zeros(3)  # entries, sum w, sum w^2
        self.pending: list[tuple[Array, Array]] = []

    @cached_property
    def histogram(self) -> LogHistogram:
        return LogHistogram(self.threshold_gev)

    def add(self, masses_gev: Array, weights: Array) -> None:
        weights = weights.astype(np.float64)
        self.totals += np.array([len(weights), weights.sum(), weights @ weights])
        self.pending.append((masses_gev, weights))
        if self.totals[0] > MOST_PENDING:
            self._flush()

    def _flush(self) -> None:
        while self.pending:
            self.histogram.fill(*self.pending.pop())

    def total(self) -> Spectrum:
        """All in one bin."""
        entries, events, variance = self.totals[:, None]
        edges_gev = self.threshold_gev + np.array(ENERGY_RANGE_GEV)
        return Spectrum(edges_gev, events, None if entries == events == variance else variance)

    def spectrum(self) -> Spectrum:
        self._flush()
        return self.histogram.spectrum()


def fill_spectra(
    batches: Iterable[Events],
    entries_of: Filler,
    choose: Callable[[Mapping[Axis, Spectrum]], Iterable[Axis]] = list,
) -> dict[Axis, Spectrum]:
    """`choose` sees each spectrum in one bin. Those that it leaves out stay so."""
    fillings: dict[Axis, _Filling] = {}
    for events in batches:
        for axis, rows, masses_gev, _ in entries_of(events):
            if axis not in fillings:
                fillings[axis] = _Filling(axis.threshold_gev)
            fillings[axis].add(masses_gev, events.columns["weight"][rows])
    axes = sorted(fillings, key=lambda x: (x.family != WHOLE, x.scope, x.system, x.name))
    totals = {axis: fillings[axis].total() for axis in axes}
    return totals | {axis: fillings[axis].spectrum() for axis in choose(totals)}


def is_left_out(axis: Axis, spectrum: Spectrum) -> bool:
    """Whether it has enough entries, but did not fit into the budget."""
    return len(spectrum.counts) == 1 and not axis.is_histogram and has_enough(axis, spectrum)


def without_repeats(spectra: Mapping[Axis, Spectrum]) -> dict[Axis, Spectrum]:
    """Where most of a sub-system's entries are tagged, the untagged spectrum only blurs theirs."""
    blurred = {
        axis.plain
        for axis, spectrum in spectra.items()
        if axis.tag
        and axis.family == PARTS
        and axis.plain in spectra
        and spectrum.entries.sum() > spectra[axis.plain].entries.sum() / 2
    }
    return {axis: spectrum for axis, spectrum in spectra.items() if axis not in blurred}


def has_enough(axis: Axis, spectrum: Spectrum) -> bool:
    return bool(spectrum.entries.sum() >= LEAST_ENTRIES[axis.family])


def by_priority(spectra: Mapping[Axis, Spectrum]) -> list[Axis]:
    """The fullest first, but few bodies before many, and a tag before none."""

    def priority(axis: Axis) -> float:
        bodies = axis.bodies - 2 * bool(axis.tag) if axis.bodies else ENTRIES_PER_BODY
        return float(spectra[axis].entries.sum() / ENTRIES_PER_BODY ** float(bodies))

    return sorted(spectra, key=priority, reverse=True)


def axes_to_fit(spectra: Mapping[Axis, Spectrum]) -> list[Axis]:
    ranked = [x for x in by_priority(without_repeats(spectra)) if has_enough(x, spectra[x])]
    chosen = {
        axis
        for family, most in MAX_FITS.items()
        for axis in [axis for axis in ranked if axis.family == family][:most]
    }
    return [axis for axis in spectra if axis in chosen]
