"""The fits to all spectra of a dataset, with one look-elsewhere correction for them all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from offaxis.search.axes import PARTS, SLICES, WHOLE, Axis
from offaxis.search.naming import NARROW_STATE_GEV
from offaxis.search.pdg_particles import State
from offaxis.search.spectra import has_enough
from offaxis.stats.spectra.fit import SpectrumFit, fit_spectrum
from offaxis.stats.spectra.measurement import Peak
from offaxis.stats.spectra.spectrum import Spectrum

EVIDENCE_SIGMA, DISCOVERY_SIGMA = 3.0, 5.0
GOOD_RESOLUTION = 0.06  # FWHM over the energy above threshold
# Of the false alarms. However many sub-systems there are, whole events keep half.
SHARES = {WHOLE: 2, PARTS: 1, SLICES: 1}


@dataclass(frozen=True)
class Bump:
    """A peak or a broad structure, and what it is taken for."""

    axis: Axis
    peak: Peak
    local_sigma: float
    global_sigma: float
    number: int = 0
    entries_per_event: float = 1.0  # in its window: the factor on the variance of a count
    states: tuple[State, ...] = ()
    explanation: str = ""  # of a reflection
    parent: str = ""
    is_repeat: bool = False  # of a more significant bump, in events of another topology

    @property
    def known_as(self) -> str:
        return " + ".join(state.name for state in self.states)

    @property
    def kind(self) -> str:
        return "reflection" if self.explanation else self.peak.kind

    @property
    def has_convincing_name(self) -> bool:
        """A narrow state's, on a peak that is as sharp as that state would be."""
        resolution_gev = GOOD_RESOLUTION * (self.peak.mass_gev - self.axis.threshold_gev)
        return any(
            self.peak.width_gev < 2 * state.greatest_width_gev + resolution_gev
            for state in self.states
            if state.greatest_width_gev < NARROW_STATE_GEV
        )

    def explained(self, explanation: str) -> Bump:
        return replace(self, explanation=explanation, states=(), parent="")

    @property
    def label(self) -> str:
        return self.known_as or f"the peak at {self.peak.mass_gev:.4g} GeV"


@dataclass(frozen=True)
class Hunt:
    spectra: Mapping[Axis, Spectrum]
    fits: Mapping[Axis, SpectrumFit]
    areas: Mapping[str, float]  # the size of the search in each family of spectra
    bumps: Sequence[Bump] = ()
    vetoed: frozenset[Peak] = frozenset()

    @classmethod
    def of(cls, spectra: Mapping[Axis, Spectrum]) -> Hunt:
        """With the fits, but no list of bumps yet. Spectra that share events count in full."""
        fits, areas = {}, dict.fromkeys(SHARES, 0.0)
        for axis, spectrum in spectra.items():
            if has_enough(axis, spectrum) and (fit := fit_spectrum(spectrum)):
                fits[axis] = fit
                areas[axis.family] += fit.search_area
        return cls(spectra, fits, areas)

    @cached_property
    def _axis_of(self) -> dict[Peak, Axis]:
        return {peak: axis for axis, fit in self.fits.items() for peak in fit.peaks}

    def global_sigma(self, peak: Peak, entries_per_event: float = 1.0) -> float:
        if peak in self.vetoed:
            return 0.0
        family = self._axis_of[peak].family
        share = SHARES[family] / sum(SHARES[x] for x in SHARES if self.areas[x] or x == family)
        local_sigma = peak.local_sigma / entries_per_event**0.5
        return replace(peak, local_sigma=local_sigma).global_sigma(self.areas[family] / share)

    def candidates(self) -> list[Bump]:
        """The peaks with a global p below 1/2 and the broad structures, each in one spectrum."""
        found = [
            Bump(axis, peak, peak.local_sigma, self.global_sigma(peak))
            for peak, axis in self._axis_of.items()
            if self.global_sigma(peak) or (peak.kind == "broad" and not axis.slice)
        ]
        found = _without_twins(found, lambda axis: replace(axis, slice=""), prefer_finer=False)
        return _without_twins(found, lambda axis: axis.plain, prefer_finer=True)

    def listing(self, bumps: Sequence[Bump]) -> Hunt:
        """Each state once, by falling significance; then their repeats, and the reflections."""
        found = [bump for bump in bumps if bump.global_sigma or bump.peak.kind == "broad"]
        found.sort(key=lambda x: (-x.global_sigma, -x.peak.events))
        listed = [
            replace(bump, is_repeat=any(_repeats(bump, other) for other in found[:index]))
            for index, bump in enumerate(found)
        ]
        listed.sort(key=lambda bump: (bool(bump.explanation), bump.is_repeat))
        return replace(self, bumps=[replace(x, number=i + 1) for i, x in enumerate(listed)])


def _repeats(bump: Bump, other: Bump) -> bool:
    is_alike = other.axis.system == bump.axis.system and other.axis.scope != bump.axis.scope
    has_same_verdict = other.states == bump.states and not other.explanation
    return is_alike and has_same_verdict and are_at_one_mass(other.peak, bump.peak)


def are_at_one_mass(first: Peak, second: Peak) -> bool:
    return abs(first.mass_gev - second.mass_gev) < 2 * max(first.sigma_gev, second.sigma_gev)


def _without_twins(
    bumps: list[Bump], coarser: Callable[[Axis], Axis], prefer_finer: bool
) -> list[Bump]:
    """One state shows in a spectrum, and again in its slices or with a tag. Keep the best view.

    A tag sharpens the peak, so it is preferred if it keeps the events. A slice loses some, so it
    is preferred only where it adds significance that is needed.
    """
    kept = [bump for bump in bumps if bump.axis == coarser(bump.axis)]
    finer = [bump for bump in bumps if bump.axis != coarser(bump.axis)]
    for bump in sorted(finer, key=lambda bump: -bump.global_sigma):
        twins = [
            other
            for other in kept
            if other.axis != bump.axis
            and coarser(other.axis) == coarser(bump.axis)
            and are_at_one_mass(other.peak, bump.peak)
            and not _stands_on(bump.peak, other.peak)
        ]
        if all(_is_better(bump, twin, finer, prefer_finer) for twin in twins):
            kept = [*(other for other in kept if other not in twins), bump]
    return kept


def _stands_on(narrow: Peak, wide: Peak) -> bool:
    return narrow.width_gev < wide.width_gev / 3 and narrow.events < wide.events / 4


def _is_better(bump: Bump, twin: Bump, finer: list[Bump], prefer_finer: bool) -> bool:
    if not prefer_finer or twin in finer:
        return twin.global_sigma < min(bump.global_sigma, DISCOVERY_SIGMA)
    resolved = [x for x in finer if x.axis == bump.axis and are_at_one_mass(x.peak, twin.peak)]
    keeps_events = sum(x.peak.events for x in resolved) > twin.peak.events / 2
    is_sure = bump.global_sigma >= min(twin.global_sigma, DISCOVERY_SIGMA)
    return bump.global_sigma > twin.global_sigma or (keeps_events and is_sure)
