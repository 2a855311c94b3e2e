"""From a fitted model to what is reported: which peaks it has, and how sure each is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from offaxis.arrays import Array
from offaxis.stats.spectra import merit
from offaxis.stats.spectra.features import BROAD
from offaxis.stats.spectra.fitter import Fitter
from offaxis.stats.spectra.measurement import Peak, is_measured, measure
from offaxis.stats.spectra.rivals import rivals
from offaxis.stats.spectra.solver import Solution

# q is at most offset + margin * (the peak's lead over an edge in its place).
EDGE_OFFSET, EDGE_MARGIN = 4.0, 4.5
FEWEST_EVENTS = 2.5
WIDEST_SHARE = 0.35  # FWHM over the fitted range
BEND_FLAW, STEP_FLAW, NEARBY_STEP_FLAW = 0.4, 0.25, 0.3  # shares of each
SKIRT = 0.2  # a peak below this share of a taller one's tail is a flaw of that tail
LEAST_EXPECTED = 5.0  # in a bin of the chi-square


def measure_peaks(fitter: Fitter, fit: Solution) -> list[Peak]:
    """The model's peaks, but for those that only help to shape the background."""
    peaks, bins = [], fit.grid.bins
    for parts in _groups(fit):
        is_known = is_measured(fit, parts) or is_measured(fit, parts[:1])
        if not is_known or _is_background(fit, parts):
            continue
        peak = measure(fit, parts)
        counts = peak.events * bins.exposure[bins.index(peak.mass_gev)]
        if counts < FEWEST_EVENTS:
            continue
        least_gev = max(peak.width_gev - peak.width_error_gev, 0.85 * peak.width_gev)
        if least_gev > BROAD * abs(peak.mass_gev) or peak.width_gev > WIDEST_SHARE * bins.range_gev:
            peaks.append(replace(peak, kind="broad", parts=()))
        elif (q := _test_statistic(fitter, fit, parts)) > 0:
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

    No background is known to a small part of a step, a bend or an end of its own.
    """
    bins, peak = fit.grid.bins, fit.features[parts[0]]
    centre_gev, sigma_gev, top = peak.centre_gev, peak.sigma_gev, bins.index(peak.centre_gev)
    to_end_gev = min(centre_gev - bins.edges_gev[0], bins.edges_gev[-1] - centre_gev)
    if to_end_gev < 1.2 * sigma_gev or top in (0, len(bins) - 1):
        return True

    def within(sigmas: float) -> slice:
        low, high = (bins.index(centre_gev + side * sigmas * sigma_gev) for side in (-1, 1))
        return slice(max(low - 1, 0), high + 2)

    background, under, beside = fit.prediction.background + 1e-300, within(2), within(4)
    masses, log_density = bins.centres_gev[under], np.log(background / bins.widths_gev)[under]
    bend = np.abs(log_density - np.interp(masses, masses[[0, -1]], log_density[[0, -1]])).max()
    flaws = [BEND_FLAW * bend]
    if to_end_gev < 4 * sigma_gev:
        flaws.append(STEP_FLAW * np.ptp(log_density))
    for feature, log_factor in zip(fit.features, fit.prediction.shapes, strict=True):
        if not feature.is_peak:
            flaws.append(STEP_FLAW * np.ptp(log_factor[under]))
            flaws.append(NEARBY_STEP_FLAW * (1 - np.exp(-np.ptp(log_factor[beside]))))
    height = np.log1p(sum(fit.prediction.shapes[index][top] for index in parts) / background[top])
    return bool(height < min(max(flaws), 2))


def _test_statistic(fitter: Fitter, fit: Solution, parts: Sequence[int]) -> float:
    """q = 2 ln(Z with the peak / Z without), of which the local significance is the root.

    It is capped where an edge would do nearly as well, and scaled down where the events in the
    peak are heavier than those around, or the fit around it is poor.
    """
    found = rivals(fitter, fit, parts)
    extra_parts = sum(merit.feature_cost(fit.features[i], fitter.bins) for i in parts[1:])
    q = fit.evidence - extra_parts - found.smooth.evidence
    q = min(q, EDGE_OFFSET + EDGE_MARGIN * (fit.evidence - extra_parts - found.edge_evidence))

    bins, expected, main = fit.grid.bins, fit.prediction.expected, fit.features[parts[0]]
    filter_weights = (fit.prediction.shapes[parts[0]] * bins.exposure / expected) ** 2
    heaviness = filter_weights @ bins.variances / max(filter_weights @ bins.counts, 1e-300)
    nearby = np.abs(bins.centres_gev - main.centre_gev) < 12 * main.sigma_gev + 5 * bins.widths_gev
    chi2, count = chi_square(bins.counts[nearby], expected[nearby])
    dispersion = chi2 / count if chdtrc(count, chi2) < 0.001 else 1.0
    return float(q / max(heaviness, dispersion, 1.0))
