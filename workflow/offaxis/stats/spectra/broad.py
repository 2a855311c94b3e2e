"""Broad structures: the clear maxima of all that is no narrow peak.

The rho looks no different from the hump that a turn-on makes of a falling continuum. So such a
structure gets a mass and a width, by which it can be named, but no significance.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.features import FWHM_PER_SIGMA
from offaxis.stats.spectra.line_shape import crossings
from offaxis.stats.spectra.measurement import LEAST_YIELD_OVER_ERROR, Peak
from offaxis.stats.spectra.solver import Solution

BROADEST = 0.3  # FWHM over the mass, or over the whole range
LOPSIDED = 2.5  # one flank over the other, above which a hump is an edge on a slope
LEAST_CONTRAST, LEAST_SIGNAL_TO_NOISE = 0.2, 7.0
ERROR_MODES = 12


def broad_structures(fit: Solution, fitted: Sequence[Peak]) -> list[Peak]:
    """The background's clear maxima, and the wide peaks that were fitted on its slopes."""
    found = [p for p in _maxima(fit, fitted) if p.events > LEAST_YIELD_OVER_ERROR * p.events_error]
    for peak in fitted:
        is_new = all(abs(peak.mass_gev - other.mass_gev) > other.width_gev for other in found)
        if peak.kind == "broad" and is_new and peak.width_gev < BROADEST * abs(peak.mass_gev):
            found.append(peak)
    return found


def _maxima(fit: Solution, fitted: Sequence[Peak]) -> Iterator[Peak]:
    bins, taken = fit.grid.bins, [index for peak in fitted for index in peak.parts]
    events = (fit.prediction.expected - bins.pedestal) / bins.exposure
    in_peaks, peak_rows = np.zeros(len(bins)), np.zeros_like(fit.jacobian)
    for index in taken:
        in_peaks += fit.prediction.shapes[index]
        fit.layout.feature_jacobian(index, fit.prediction, peak_rows)
    density, masses = (events - in_peaks) / bins.widths_gev, bins.centres_gev
    by_parameter = (fit.jacobian / bins.exposure - peak_rows) / bins.widths_gev

    is_maximum = (density[1:-1] > density[:-2]) & (density[1:-1] >= density[2:])
    for top in (np.flatnonzero(is_maximum) + 1).tolist():
        higher = np.flatnonzero(density > density[top])
        start, stop = (
            higher[higher < top].max(initial=-1) + 1,
            higher[higher > top].min(initial=len(bins)),
        )
        span = slice(start, stop)
        mass, width, excess, height = _describe(bins, density, span)
        noise = np.sqrt(max(density[top], 0) * width / bins.exposure[top])
        if (
            height <= LEAST_CONTRAST * density[top]
            or height * width <= LEAST_SIGNAL_TO_NOISE * noise
        ):
            continue
        halfway = np.array(crossings(masses, density, density[top] - height / 2, top))
        flanks = abs(halfway - masses[top])
        too_wide = width > BROADEST * min(abs(mass), 2 * (mass - bins.origin_gev), np.ptp(masses))
        foot_of_a_peak = in_peaks[np.abs(masses - mass) < width / 2].sum() > 0.5 * height * width
        if too_wide or foot_of_a_peak or flanks.max() > LOPSIDED * flanks.min():
            continue
        variances, modes = np.linalg.eigh(by_parameter.T @ fit.covariance @ by_parameter)
        changes = (modes * np.sqrt(np.maximum(variances, 0))).T[-ERROR_MODES:]
        shifts = [
            _describe(bins, density + c, span) - _describe(bins, density - c, span) for c in changes
        ]
        mass_error, width_error, excess_error, _ = np.linalg.norm(shifts, axis=0) / 2
        relative = width / FWHM_PER_SIGMA / (mass - bins.origin_gev)
        yield Peak(
            "broad", mass, mass_error, width, width_error, excess, excess_error, 0.0, relative
        )


def _describe(bins: Bins, density: Array, span: slice) -> Array:
    """Mass, FWHM, events and height of the maximum in the span, above its higher foot."""
    masses, density = bins.centres_gev[span], density[span]
    top = int(density.argmax())
    excess = np.maximum(density - max(density[: top + 1].min(), density[top:].min()), 0)
    low, high = crossings(masses, excess, excess[top] / 2, top)
    mass = np.mean(crossings(masses, excess, 0.8 * excess[top], top))
    inside = np.abs(masses - mass) < 2 * (high - low)
    return np.array([mass, high - low, excess[inside] @ bins.widths_gev[span][inside], excess[top]])
