"""Models to start from, with the features that are plain to the eye.

Small steps do not find those, since the continuum first bends towards them.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from offaxis.stats.spectra import landmarks
from offaxis.stats.spectra.features import Feature
from offaxis.stats.spectra.fitter import Fitter
from offaxis.stats.spectra.model import Grid, Model
from offaxis.stats.spectra.solver import Solution, reseated

SUPPLE = np.array([np.log(1e-4), 2, 2, 2, 2])  # the smoothness to start with


def starts(fitter: Fitter) -> Iterator[Solution]:
    """One; or two where a turn-on may as well be the flank of a tall peak."""
    peaks = landmarks.tall_peaks(fitter.bins)
    steps = [s for s in landmarks.steps(fitter.bins) if not any(_is_flank(s, p) for p in peaks)]
    # A rim that is much softer than a step on it is that step, and what lies before it.
    rims = [
        rim
        for rim in landmarks.rims(fitter.bins)
        if not any(_is_flank(step, rim) and 2 * step.sigma_gev < rim.sigma_gev for step in steps)
    ]
    steps = [step for step in steps if not any(_is_flank(step, rim) for rim in rims)]
    flanks = [rim for rim in rims if any(_is_flank(rim, peak) for peak in peaks)]
    yield _with_rims(fitter, [*peaks, *steps], [rim for rim in rims if rim not in flanks])
    if flanks:
        others = [peak for peak in peaks if not any(_is_flank(rim, peak) for rim in flanks)]
        yield _with_rims(fitter, [*others, *steps], rims)


def _is_flank(edge: Feature, other: Feature) -> bool:
    return abs(edge.centre_gev - other.centre_gev) < 3 * other.sigma_gev + edge.sigma_gev


def _with_rims(fitter: Fitter, features: Sequence[Feature], rims: Sequence[Feature]) -> Solution:
    grid = Grid.around(fitter.continuum, [*features, *rims])
    best = start_with(fitter, features, grid)
    for rim in rims:
        trial = start_with(fitter, [*best.features, rim], grid)
        if fitter.merit(trial) > fitter.merit(best) - 10 or not best.is_good:
            trial = fitter.add_tails(trial, len(trial.features) - 1, most=1)
        best = fitter.better(best, trial)
    return best


def start_with(fitter: Fitter, features: Sequence[Feature], grid: Grid) -> Solution:
    """The continuum starts at the data, and in a straight line under each peak."""
    bins, continuum = grid.bins, fitter.continuum
    events = (np.maximum(bins.counts - bins.pedestal, 0) + 0.5) / bins.exposure
    is_free = np.ones(len(bins), bool)
    for peak in (feature for feature in features if feature.is_peak):
        is_free &= np.abs(bins.centres_gev - peak.centre_gev) > 3 * peak.sigma_gev
    if is_free.any():
        masses, log_density = bins.centres_gev, np.log(events / bins.widths_gev)
        events = np.exp(np.interp(masses, masses[is_free], log_density[is_free])) * bins.widths_gev
    supple = np.clip(SUPPLE, continuum.roughest, continuum.smoothest)
    model = Model(np.zeros(len(continuum)), supple, tuple(features))
    return fitter.solve(reseated(model, events, grid, continuum), grid)
