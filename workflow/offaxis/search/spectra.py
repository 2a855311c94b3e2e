"""The spectra of a dataset, and which of them are fitted.

They are binned in ln(M - threshold). There a threshold's power law is a straight line, and a
tracker's resolution is about the same everywhere.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from offaxis.events.table import Events
from offaxis.search.axes import PARTS, WHOLE, Axis
from offaxis.search.combinations import Entries
from offaxis.stats.spectra.filling import LogHistogram
from offaxis.stats.spectra.spectrum import Spectrum

Filler: TypeAlias = Callable[[Events], Iterable[Entries]]

# Fewer entries cannot be significant even with no background. A sub-system always has some.
LEAST_ENTRIES = {WHOLE: 8, PARTS: 30}
MAX_FITS = {WHOLE: 100, PARTS: 60}
ENTRIES_PER_BODY = 8  # a spectrum of one more body must be so many times fuller to rank as high


def fill_spectra(batches: Iterable[Events], entries_of: Filler) -> dict[Axis, Spectrum]:
    histograms: dict[Axis, LogHistogram] = {}
    for events in batches:
        for axis, rows, masses_gev, _ in entries_of(events):
            if axis not in histograms:
                histograms[axis] = LogHistogram(axis.threshold_gev)
            histograms[axis].fill(masses_gev, events.columns["weight"][rows])
    axes = sorted(histograms, key=lambda x: (x.family != WHOLE, x.scope, x.system, x.name))
    return {axis: histograms.pop(axis).spectrum() for axis in axes}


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
    ranked = [axis for axis in by_priority(spectra) if has_enough(axis, spectra[axis])]
    chosen = {
        axis
        for family, most in MAX_FITS.items()
        for axis in [axis for axis in ranked if axis.family == family][:most]
    }
    return [axis for axis in spectra if axis in chosen]
