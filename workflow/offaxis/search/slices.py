"""Slices of a spectrum by scores that are decorrelated from its mass.

A plain cut on a score sculpts peaks. Here each cut moves with the mass, so that it keeps the same
share of the events everywhere. Each half of the events is cut by what the other half has taught.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import invariant_mass, rapidity
from offaxis.events.table import Events
from offaxis.scores import pca
from offaxis.search.axes import SLICES, WHOLE, Axis
from offaxis.search.combinations import Combiner, Entries
from offaxis.search.folds import fold_of
from offaxis.search.hunt import Hunt
from offaxis.search.particles import Members, Particles
from offaxis.search.samples import Reader
from offaxis.search.spectra import by_priority, fill_spectra
from offaxis.stats.spectra.fit import SpectrumFit, fit_spectrum
from offaxis.stats.spectra.measurement import Peak
from offaxis.stats.spectra.spectrum import Spectrum

MAX_STRETCHES, LEAST_EVENTS, MAX_TRAINING_EVENTS = 10, 500, 40_000
EVENTS_PER_KNOT, MAX_KNOTS = 100, 40
STRONG_SIGMA, STRONG_WIDTHS = 8, 3  # a peak that needs no slice, and how far from it slices begin
PROMISING_SIGMA = 3.5  # a slice is fitted if some window stands so far above its share
GREATEST_DEFICIT_SIGMA = 2.5
SUB_MASS, PT, ANOMALY = "sub-mass", "pT", "anomaly score"


class Slice(NamedTuple):
    score: str
    share: float
    is_top: bool = True

    @property
    def name(self) -> str:
        return f"{'top' if self.is_top else 'bottom'} {self.share:.0%} in {self.score}"


TRIED = (Slice(SUB_MASS, 0.3), Slice(SUB_MASS, 0.3, False), Slice(PT, 0.2), Slice(ANOMALY, 0.1))


class Stretch(NamedTuple):
    """The part of a spectrum between its strong peaks."""

    axis: Axis
    low_gev: float
    high_gev: float

    @property
    def slices(self) -> list[Slice]:
        return [x for x in TRIED if x.score != SUB_MASS or self.axis.bodies > 2]

    def sliced(self, part: Slice) -> Axis:
        name = f"{part.name} ({self.low_gev:.4g}-{self.high_gev:.4g} GeV)"
        return replace(self.axis, slice=name)


@dataclass(frozen=True)
class Scorer:
    """Quantiles against the mass, from groups of events of about the same mass."""

    knots_gev: Array
    quartiles: Array  # (3, features, knots)
    anomaly: pca.Model
    cuts: dict[Slice, Array]  # at the knots

    @classmethod
    def fit(cls, masses_gev: Array, features: Array, slices: Sequence[Slice]) -> Self:
        knots = int(np.clip(len(masses_gev) // EVENTS_PER_KNOT, 2, MAX_KNOTS))
        groups = np.array_split(np.argsort(masses_gev), knots)
        knots_gev = np.array([np.median(masses_gev[rows]) for rows in groups])
        quartiles = [np.quantile(features[:, rows], [0.25, 0.5, 0.75], axis=1) for rows in groups]
        pulls = _pulls(masses_gev, features, knots_gev, np.stack(quartiles, axis=-1))
        anomaly = pca.Model.fit(pulls.T, np.ones(len(masses_gev)), seed=0, components=1)
        scorer = cls(knots_gev, np.stack(quartiles, axis=-1), anomaly, {})
        scores = scorer.scores(masses_gev, features)
        for part in slices:
            level = 1 - part.share if part.is_top else part.share
            scorer.cuts[part] = np.array(
                [np.quantile(scores[part.score][x], level) for x in groups]
            )
        return scorer

    def scores(self, masses_gev: Array, features: Array) -> dict[str, Array]:
        pulls = _pulls(masses_gev, features, self.knots_gev, self.quartiles)
        return {PT: features[0], SUB_MASS: features[-1], ANOMALY: self.anomaly.score(pulls.T)}

    def passing(self, masses_gev: Array, features: Array) -> dict[Slice, Array]:
        scores = self.scores(masses_gev, features)
        return {
            part: (scores[part.score] > np.interp(masses_gev, self.knots_gev, cuts)) == part.is_top
            for part, cuts in self.cuts.items()
        }


def _pulls(masses_gev: Array, features: Array, knots_gev: Array, quartiles: Array) -> Array:
    low, middle, high = ([np.interp(masses_gev, knots_gev, x) for x in q] for q in quartiles)
    return np.clip((features - middle) / np.maximum(np.subtract(high, low), 1e-9), -10, 10)


def _features(members: Members) -> Array:
    """ln pT, |rapidity|, the hardest and softest pT over the mass, and any sub-mass.

    That is the mass of all but the tag, or else of the heaviest pair. It is given as a share of its
    range, which leaves it little dependence on the whole mass.
    """
    momenta, total = members.momenta_gev, members.momenta_gev.sum(axis=1)
    mass_gev, pt = np.maximum(invariant_mass(total), 1e-9), np.hypot(momenta[1], momenta[2])
    features = [np.log(np.hypot(total[1], total[2]) + 1e-3), np.abs(rapidity(total))]
    features += [pt.max(axis=0) / mass_gev, pt.min(axis=0) / mass_gev]
    own_gev = invariant_mass(momenta)
    if members.is_in_tag.any() and len(pt) > 3:
        least_gev = (own_gev * ~members.is_in_tag).sum(axis=0)
        range_gev = mass_gev - members.mass_gev(members.is_in_tag) - least_gev
        above_gev = members.mass_gev(~members.is_in_tag) - least_gev
        features.append(above_gev / np.maximum(range_gev, 1e-9))
    elif len(pt) > 2 and not members.is_in_tag.any():
        first, second = np.triu_indices(len(pt), 1)
        pairs_gev = invariant_mass(momenta[:, first] + momenta[:, second])
        above_gev = (pairs_gev - own_gev[first] - own_gev[second]).max(axis=0)
        features.append(above_gev / np.maximum(mass_gev - own_gev.sum(axis=0), 1e-9))
    return np.array(features)


@dataclass(frozen=True)
class Slicer:
    combiner: Combiner
    scorers: Mapping[Stretch, Sequence[Scorer]]  # one for each fold, trained on the other

    @classmethod
    def train(cls, read: Reader, combiner: Combiner, hunt: Hunt) -> Self:
        events = _stretches(hunt)
        samples = defaultdict(list)
        rng = np.random.default_rng(0)
        for batch in read() if events else ():
            for stretch, entries, features in _described(batch, combiner, list(events)):
                kept = rng.random(len(entries.rows)) * events[stretch] < MAX_TRAINING_EVENTS
                for peak in hunt.fits[stretch.axis].peaks:  # a signal would drag the cut along
                    if peak.kind == "peak":
                        kept &= np.abs(entries.masses_gev - peak.mass_gev) > peak.width_gev
                folds = fold_of(batch.columns["row"][entries.rows], 2)
                samples[stretch].append(np.vstack([folds, entries.masses_gev, features])[:, kept])
        scorers = {}
        for stretch, parts in samples.items():
            sample = np.hstack(parts)
            halves = [sample[1:, sample[0] != fold] for fold in range(2)]
            if min(half.shape[1] for half in halves) >= LEAST_EVENTS // 4:
                scorers[stretch] = [Scorer.fit(x[0], x[1:], stretch.slices) for x in halves]
        return cls(combiner, scorers)

    def entries(self, events: Events) -> Iterator[Entries]:
        for stretch, entries, features in _described(events, self.combiner, list(self.scorers)):
            folds = fold_of(events.columns["row"][entries.rows], 2)
            for fold, scorer in enumerate(self.scorers[stretch]):
                own = np.flatnonzero(folds == fold)
                for part, passes in scorer.passing(
                    entries.masses_gev[own], features[:, own]
                ).items():
                    yield Entries(stretch.sliced(part), *(x[own[passes]] for x in entries[1:]))

    def add_to(self, hunt: Hunt, read: Reader) -> Hunt:
        """Every slice counts as a trial. Only those that show an excess are worth a fit."""
        sliced = fill_spectra(read(), self.entries) if self.scorers else {}
        spectra, fits, vetoed, area = dict(hunt.spectra), dict(hunt.fits), set(), 0.0
        for stretch in self.scorers:
            whole = hunt.fits[stretch.axis]
            ends = np.log(np.subtract([stretch[1:], whole.range_gev], stretch.axis.threshold_gev))
            for part in stretch.slices:
                area += whole.search_area * min(np.ptp(ends[0]) / np.ptp(ends[1]), 1)
                if (axis := stretch.sliced(part)) not in sliced:
                    continue
                spectra[axis] = _within(sliced[axis], stretch)
                is_promising = _is_promising(spectra[axis], whole, part.share)
                if is_promising and (fit := fit_spectrum(spectra[axis])):
                    fits[axis] = fit
                    vetoed |= {peak for peak in fit.peaks if _is_sculpted(peak, fit, whole)}
        return Hunt(spectra, fits, {**hunt.areas, SLICES: area}, vetoed=frozenset(vetoed))


def _stretches(hunt: Hunt) -> dict[Stretch, float]:
    """The fullest of whole events, with their numbers of events."""
    found: dict[Stretch, float] = {}
    for axis in by_priority({x: hunt.spectra[x] for x in hunt.fits if _can_be_sliced(x)}):
        fit, spectrum = hunt.fits[axis], hunt.spectra[axis]
        strong = [peak for peak in fit.peaks if hunt.global_sigma(peak) > STRONG_SIGMA]
        gaps = [[x.mass_gev + z * STRONG_WIDTHS * x.width_gev for z in (-1, 1)] for x in strong]
        below = np.append(0, np.cumsum(spectrum.entries))
        ends = [(0.0, fit.range_gev[0]), *gaps, (fit.range_gev[1], 0.0)]
        for (_, low_gev), (high_gev, _) in pairwise(ends):
            first, last = np.interp([low_gev, high_gev], spectrum.edges_gev, below)
            if last - first >= LEAST_EVENTS and len(found) < MAX_STRETCHES:
                # The outermost events are too sparse to teach a cut, or to hide a peak.
                inner = np.add([first, last], [0.005 * (last - first), 0.005 * (first - last)])
                edges_gev = spectrum.edges_gev[below.searchsorted(inner)]
                found[Stretch(axis, *edges_gev.tolist())] = last - first
    return found


def _can_be_sliced(axis: Axis) -> bool:
    """Each hypothesis for unidentified tracks is a trial already, and holds the same events."""
    return axis.family == WHOLE and axis.bodies > 0 and bool(axis.tag or not axis.is_assumed)


def _described(
    events: Events, combiner: Combiner, stretches: Sequence[Stretch]
) -> Iterator[tuple[Stretch, Entries, Array]]:
    particles = Particles.of(events)
    for axis, rows, masses_gev, members in combiner.entries(events, whole_only=True):
        for stretch in (stretch for stretch in stretches if stretch.axis == axis):
            inside = (masses_gev >= stretch.low_gev) & (masses_gev < stretch.high_gev)
            if inside.any():
                entries = Entries(axis, rows[inside], masses_gev[inside], members[inside])
                yield (
                    stretch,
                    entries,
                    _features(particles.of_members(rows[inside], members[inside])),
                )


def _within(spectrum: Spectrum, stretch: Stretch) -> Spectrum:
    """Without the empty bins beyond the stretch, which would pass for a lack of events."""
    first, last = spectrum.edges_gev.searchsorted([stretch.low_gev, stretch.high_gev]).tolist()
    last = min(last, len(spectrum.counts))
    variances = None if spectrum.variances is None else spectrum.variances[first:last]
    edges_gev, counts = spectrum.edges_gev[first : last + 1], spectrum.counts[first:last]
    return Spectrum(edges_gev, counts, variances, spectrum.threshold_gev)


def _background(fit: SpectrumFit, edges_gev: Array) -> Array:
    """The fitted background below each edge."""
    curves = fit.curves
    return np.interp(edges_gev, curves.edges_gev, np.append(0, np.cumsum(curves.background)))


def _is_promising(spectrum: Spectrum, whole: SpectrumFit, share: float) -> bool:
    weight = spectrum.squared_weights.sum() / max(spectrum.counts.sum(), 1e-300)
    seen = np.append(0, np.cumsum(spectrum.counts)) / weight
    expected = share * _background(whole, spectrum.edges_gev) / weight
    for bins in 2 ** np.arange(1, 9):
        n, b = (np.maximum(x[bins:] - x[:-bins], 1e-9) for x in (seen, expected))
        if ((n > b) & (2 * (n * np.log(n / b) - n + b) > PROMISING_SIGMA**2)).any():
            return True
    return False


def _is_sculpted(peak: Peak, fit: SpectrumFit, whole: SpectrumFit) -> bool:
    """A state adds events. A cut that has slipped moves them, and leaves a dip in the rest."""
    window, spectrum = fit.window(peak), whole.spectrum
    edges_gev = np.array([window.low_gev, window.high_gev])
    observed, variance = (
        np.ptp(np.interp(edges_gev, spectrum.edges_gev, np.append(0, np.cumsum(values))))
        for values in (spectrum.counts, spectrum.squared_weights)
    )
    expected = np.ptp(_background(whole, edges_gev)) - window.background
    error = np.sqrt(max(expected, 0) * variance / max(observed, 1e-300))
    return bool(expected - (observed - window.observed) > GREATEST_DEFICIT_SIGMA * error > 0)
