"""From a fitted model to what is reported: each peak's numbers, and how sure it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from offaxis.arrays import Array
from offaxis.stats.spectra import merit, significance
from offaxis.stats.spectra.features import BROAD, CENTRE, FWHM_PER_SIGMA
from offaxis.stats.spectra.line_shape import crossings, line_shape
from offaxis.stats.spectra.selection import Selection
from offaxis.stats.spectra.solver import Solution

EDGE_MARGIN = 4.0  # q is at most this many times the margin over an edge in the peak's place
FEWEST_EVENTS = 2.5
FLAW = 0.4
SKIRT = 0.2  # a peak below this share of a taller one's tail is a flaw of that tail
LEAST_EXPECTED = 5.0  # in a bin of the chi-square


@dataclass(frozen=True)
class Peak:
    kind: str  # "peak"; or "broad", which may be background and has no significance
    mass_gev: float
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


def measure_peaks(selection: Selection, fit: Solution) -> list[Peak]:
    """The peaks that are narrow enough to be told from the background."""
    peaks = []
    for parts in _groups(fit):
        peak = _measure(fit, parts)
        counts = peak.events * fit.grid.bins.exposure[fit.grid.bins.index(peak.mass_gev)]
        narrow = peak.width_gev < BROAD * abs(peak.mass_gev)
        if narrow and counts > FEWEST_EVENTS and not _is_background(fit, parts):
            q = _test_statistic(selection, fit, parts)
            if q > 0:
                peaks.append(replace(peak, local_sigma=q**0.5))
    return peaks


def chi_square(counts: Array, expected: Array) -> tuple[float, int]:
    """Pearson's statistic and its number of bins, once sparse bins are merged."""
    starts, total = [0], 0.0
    for index, value in enumerate(expected.tolist()):
        if total >= LEAST_EXPECTED:
            starts.append(index)
            total = 0.0
        total += value
    if total < LEAST_EXPECTED and len(starts) > 1:
        starts.pop()
    counts, expected = np.add.reduceat(counts, starts), np.add.reduceat(expected, starts)
    return float(np.sum((counts - expected) ** 2 / expected)), len(starts)


def _groups(fit: Solution) -> list[tuple[int, ...]]:
    """The model's peaks, gathered where several only describe the shape of one. Tallest first."""
    features, widths = fit.features, fit.grid.bins.widths_gev
    densities = [shape / widths for shape in fit.prediction.shapes]
    groups: list[list[int]] = []
    peaks = [index for index, feature in enumerate(features) if feature.is_peak]
    for index in sorted(peaks, key=lambda index: -densities[index].max()):
        for group in groups:
            main, own = np.sum([densities[i] for i in group], axis=0), densities[index]
            ratio = features[index].sigma_gev / features[group[0]].sigma_gev
            related = index in fit.model.relatives(group[0])
            narrow = not merit.is_hump(features[group[0]], fit.grid.bins)
            in_skirt = narrow and ratio > 1 / 6 and own.max() < SKIRT * main[own.argmax()]
            shoulder = 1 / 4 < ratio < 4 and not related and _no_dip(main, own)
            if merit.unresolved(features[group[0]], features[index]) or in_skirt or shoulder:
                group.append(index)
                break
        else:
            groups.append([index])
    return [tuple(group) for group in groups]


def _no_dip(first: Array, second: Array) -> bool:
    low, high = sorted([first.argmax(), second.argmax()])
    between = (first + second)[low : high + 1]
    return bool(between.min() >= 0.97 * min(between[0], between[-1]))


def _is_background(fit: Solution, parts: Sequence[int]) -> bool:
    """Whether the peak is cut off by the range, or is small beside what the background does there.

    No background is known to a small part of a step or a bend of its own.
    """
    bins, peak = fit.grid.bins, fit.features[parts[0]]
    if (
        min(peak.centre_gev - bins.edges_gev[0], bins.edges_gev[-1] - peak.centre_gev)
        < 1.2 * peak.sigma_gev
    ):
        return True
    low, top, high = (bins.index(peak.centre_gev + z * peak.sigma_gev) for z in (-2, 0, 2))
    background = fit.prediction.background + 1e-300
    height = np.log1p(sum(fit.prediction.shapes[index][top] for index in parts) / background[top])
    under = slice(max(low - 1, 0), high + 2)
    edges = (s for f, s in zip(fit.features, fit.prediction.shapes, strict=True) if not f.is_peak)
    masses, log_density = bins.centres_gev[under], np.log(background / bins.widths_gev)[under]
    bend = np.abs(log_density - np.interp(masses, masses[[0, -1]], log_density[[0, -1]])).max()
    change = max([bend, *(np.ptp(log_factor[under]) for log_factor in edges)])
    return bool(height < min(FLAW * change, 2))


def _test_statistic(selection: Selection, fit: Solution, parts: Sequence[int]) -> float:
    """q = 2 ln(Z with the peak / Z without), of which the local significance is the root.

    It is capped where an edge would do nearly as well, and scaled down where the events in the
    peak are heavier than those around, or the fit around it is poor.
    """
    rivals = selection.rivals(fit, parts)
    extra_parts = sum(merit.feature_cost(fit.features[i], selection.bins) for i in parts[1:])
    q = fit.evidence - extra_parts - rivals.smooth.evidence
    if rivals.with_edge:
        q = min(q, EDGE_MARGIN * (fit.evidence - extra_parts - rivals.with_edge.evidence))

    bins, expected, main = fit.grid.bins, fit.prediction.expected, fit.features[parts[0]]
    filter_weights = (fit.prediction.shapes[parts[0]] * bins.exposure / expected) ** 2
    heaviness = filter_weights @ bins.variances / max(filter_weights @ bins.counts, 1e-300)
    nearby = np.abs(bins.centres_gev - main.centre_gev) < 12 * main.sigma_gev + 5 * bins.widths_gev
    chi2, count = chi_square(bins.counts[nearby], expected[nearby])
    dispersion = chi2 / count if chdtrc(count, chi2) < 0.001 else 1.0
    return float(q / max(heaviness, dispersion, 1.0))


def _measure(fit: Solution, parts: tuple[int, ...]) -> Peak:
    """Mass, width and yield, with errors propagated from the covariance of all parameters."""
    layout, main = fit.layout, fit.features[parts[0]]
    rows = np.zeros_like(fit.jacobian)
    for index in parts:
        layout.feature_jacobian(index, fit.prediction, rows)
    events = float(sum(fit.prediction.shapes[index].sum() for index in parts))

    # On a fine grid of its own, since the bins may be wider than the peak.
    masses = main.centre_gev + main.sigma_gev * np.sinh(np.linspace(-3.5, 3.5, 401))
    vector = layout.start.copy()
    for feature, own, tails in zip(fit.features, layout.own, layout.tails, strict=True):
        vector[own], vector[tails] = feature.values, feature.tail_values

    def place_and_width(vector: Array) -> Array:
        density = np.zeros(len(masses))
        for index in parts:
            size, centre, log_sigma = vector[layout.own[index]]
            z = (masses - centre) / np.exp(log_sigma)
            shape = line_shape(z, fit.features[index].tails, vector[layout.tails[index]])[1]
            density += np.exp(size - log_sigma - main.log_height) * shape
        low, high = crossings(masses, density, density.max() / 2)
        if len(parts) == 1:
            return np.array([vector[layout.own[parts[0]]][CENTRE], high - low])
        return np.array([np.mean(crossings(masses, density, 0.8 * density.max())), high - low])

    values, gradient = place_and_width(vector), np.zeros((2, len(vector)))
    for parameter in np.flatnonzero(np.abs(rows).sum(axis=1)):
        step = np.zeros(len(vector))
        step[parameter] = 1e-3 * np.sqrt(fit.covariance[parameter, parameter])
        gradient[:, parameter] = (place_and_width(vector + step) - values) / step[parameter]
    mass_error, width_error, events_error = _errors(fit, np.vstack([gradient, rows.sum(axis=1)]))
    mass, width = values.tolist()
    relative = merit.relative_sigma(main, fit.grid.bins)
    return Peak(
        "peak", mass, mass_error, width, width_error, events, events_error, 0.0, relative, parts
    )


def _errors(fit: Solution, gradients: Array) -> list[float]:
    return list(np.sqrt(np.sum((gradients @ fit.covariance) * gradients, axis=1)).tolist())
