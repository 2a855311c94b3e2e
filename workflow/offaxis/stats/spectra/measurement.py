"""A fitted peak's mass, width and yield, with errors.

A tail that is too small to be sure of still holds events. So each peak gets two more, a radiative
one and a Breit-Wigner's. Their shares are measured by one linear step from the fit, and may come
out negative. So the numbers are about right with such tails or without.
"""

from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.spectra import merit, significance
from offaxis.stats.spectra.features import FWHM_PER_SIGMA
from offaxis.stats.spectra.line_shape import Tail, crossings, line_shape, tail_shape
from offaxis.stats.spectra.model import Layout
from offaxis.stats.spectra.proposals import efficient_scores
from offaxis.stats.spectra.solver import Solution

LEAST_YIELD_OVER_ERROR = 2.0  # below which a peak cannot be told from an edge or a tail
# Their scales, which leave the FWHM alone, and the spreads that keep their shares near 0 where the
# data cannot tell.
EXTRA_SCALES = {Tail.RADIATIVE: 3.0, Tail.LORENTZ: 1.18}
EXTRA_SPREADS = np.array([0.2, 0.35])


@dataclass(frozen=True)
class Peak:
    kind: str  # "peak"; or "broad", which may be background and has no significance
    mass_gev: float  # where it is highest
    mass_error_gev: float
    width_gev: float  # full width at half maximum, with the resolution
    width_error_gev: float
    events: float  # with its tails, inside the fitted range
    events_error: float
    local_sigma: float
    relative_sigma: float  # its width over its mass above threshold, for the trials
    parts: tuple[int, ...] = ()  # the features of the model that make it up

    @property
    def sigma_gev(self) -> float:
        """Of the Gaussian with the same width."""
        return self.width_gev / FWHM_PER_SIGMA

    def global_sigma(self, search_area: float) -> float:
        """Allowing for every place and width in a search of this area: one fit's, or a sum."""
        return significance.global_sigma(self.local_sigma, self.relative_sigma, search_area)


def is_measured(fit: Solution, parts: tuple[int, ...]) -> bool:
    """Whether the fit knows the yield of these features."""
    gradient = _rows(fit, parts).sum(axis=1)
    events = sum(fit.prediction.shapes[index].sum() for index in parts)
    return bool(events > LEAST_YIELD_OVER_ERROR * np.sqrt(gradient @ fit.covariance @ gradient))


def _rows(fit: Solution, parts: tuple[int, ...]) -> Array:
    """d(events) / d(parameter): (parameters, bins)."""
    rows = np.zeros_like(fit.jacobian)
    for index in parts:
        fit.layout.feature_jacobian(index, fit.prediction, rows)
    return rows


def measure(fit: Solution, parts: tuple[int, ...]) -> Peak:
    """The sum of these features of the model, as one peak with no significance yet."""
    bins, main, rows = fit.grid.bins, fit.features[parts[0]], _rows(fit, parts)
    events = sum(fit.prediction.shapes[index].sum() for index in parts)

    vector = Layout(fit.model).start
    place_and_width = _place_and_width(fit, parts, vector)
    by_parameter = np.zeros((2, len(vector)))
    for parameter in np.flatnonzero(np.abs(rows).sum(axis=1)):
        step = np.zeros(len(vector))
        step[parameter] = 1e-3 * np.sqrt(fit.covariance[parameter, parameter])
        moved = _place_and_width(fit, parts, vector + step)
        by_parameter[:, parameter] = (moved - place_and_width) / step[parameter]
    by_parameter = np.vstack([by_parameter, rows.sum(axis=1)])
    variances = np.sum((by_parameter @ fit.covariance) * by_parameter, axis=1)

    changes = (
        sum(_extra_tails(fit, index) for index in fit.model.relatives(parts[0])) * bins.exposure
    )
    scores, _, _ = efficient_scores(fit, changes)
    relative_changes = changes / fit.prediction.expected
    overlaps = fit.jacobian @ relative_changes.T
    responses = fit.covariance @ overlaps
    information = relative_changes @ changes.T - overlaps.T @ responses
    by_share = -by_parameter @ responses
    by_share[-1] += _extra_tails(fit, parts[0]).sum(axis=1)
    by_score = by_share @ np.linalg.pinv(information + np.diag(EXTRA_SPREADS**-2), hermitian=True)
    fitted = np.append(place_and_width, events)
    # A linear step that halves the width or the yield has gone beyond where it holds.
    mass, width, events = np.maximum(fitted + by_score @ scores, [-np.inf, *fitted[1:] / 2])
    errors = np.sqrt(variances + np.abs(np.sum((by_score @ information) * by_score, axis=1)))
    relative = merit.relative_sigma(main, bins)
    return Peak("peak", mass, errors[0], width, errors[1], events, errors[2], 0.0, relative, parts)


def _extra_tails(fit: Solution, index: int) -> Array:
    """d(events) / d(share): (tails, bins)."""
    peak = fit.features[index]
    z = (fit.grid.bins.edges_gev - peak.centre_gev) / peak.sigma_gev
    tails = np.diff([tail_shape(tail, z, scale)[0] for tail, scale in EXTRA_SCALES.items()])
    return np.asarray(np.exp(peak.size) * tails - fit.prediction.shapes[index])


def _place_and_width(fit: Solution, parts: tuple[int, ...], vector: Array) -> Array:
    """The middle of the top and the FWHM, on a fine grid, as bins may be wider than the peak."""
    layout, main = fit.layout, fit.features[parts[0]]
    masses = main.centre_gev + main.sigma_gev * np.sinh(np.linspace(-3.5, 3.5, 401))
    density = np.zeros(len(masses))
    for index in parts:
        size, centre, log_sigma = vector[layout.own[index]]
        z = (masses - centre) / np.exp(log_sigma)
        shape = line_shape(z, fit.features[index].tails, vector[layout.tails[index]])[1]
        density += np.exp(size - log_sigma - main.log_height) * shape
    low, high = crossings(masses, density, density.max() / 2)
    return np.array([np.mean(crossings(masses, density, 0.8 * density.max())), high - low])
