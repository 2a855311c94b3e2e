"""Features that are plain to the eye: tall peaks, steps, and a turn-on or end at either end.

They are read off the counts with no fit, and serve only as a start for one.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.features import BROAD, FWHM_PER_SIGMA, Feature
from offaxis.stats.spectra.line_shape import crossings

MOST = 12  # of each kind
PLAIN_SIGMA = 7.0
GAP_SIGMA, GAP_DEPTH = 4.0, 0.25
FOOT_BINS = 7  # on each side of a tall peak, within which its feet lie
LEAST_CONTRAST = 1.3
MOST_LEAN = 0.08  # of a peak's width: how far its middle moves from its top to its foot
MOST_BEND = 0.2  # of a step: how much the slopes beside it may differ


def tall_peaks(bins: Bins) -> list[Feature]:
    """Narrow, symmetric maxima far above both their feet."""
    return _at_every_width(bins, _tall_peaks)


def steps(bins: Bins) -> list[Feature]:
    """Jumps between two stretches of much the same slope, and the two sides of a vetoed window."""
    return _at_every_width(bins, lambda merged: chain(_steps(merged), _gaps(merged)))


def rims(bins: Bins) -> list[Feature]:
    return [rim for direction in (1, -1) if (rim := _rim(bins, direction))]


def _at_every_width(fine: Bins, find: Callable[[Bins], Iterator[Feature]]) -> list[Feature]:
    """Each feature as it looks in the finest bins that show it."""
    found: list[Feature] = []
    factor = 1
    while len(fine) >= 12 * factor:
        for new in find(fine.merged_by(factor)):
            reach_gev = max(
                3 * new.sigma_gev, 1.2 * factor * fine.widths_gev[fine.index(new.centre_gev)]
            )
            gaps = (abs(new.centre_gev - old.centre_gev) for old in found)
            if min(gaps, default=np.inf) > reach_gev and len(found) < MOST:
                found.append(new)
        factor *= 2
    return found


def _tall_peaks(bins: Bins) -> Iterator[Feature]:
    masses, scale = bins.centres_gev, bins.exposure * bins.widths_gev
    density = np.maximum(bins.counts - bins.pedestal, 0) / scale
    nearby = sliding_window_view(np.pad(density, FOOT_BINS, mode="edge"), 2 * FOOT_BINS + 1)
    foot = np.maximum(nearby[:, :FOOT_BINS].min(axis=1), nearby[:, -FOOT_BINS:].min(axis=1))
    sigmas = np.sqrt(2 * bins.counts) - np.sqrt(2 * (foot * scale + bins.pedestal))
    is_top = density >= nearby[:, FOOT_BINS - 2 : FOOT_BINS + 3].max(axis=1)
    is_tall = is_top & (sigmas > PLAIN_SIGMA) & (density > LEAST_CONTRAST * foot)
    for top in np.flatnonzero(is_tall).tolist():
        height = density[top] - foot[top]
        upper, half, lower = (
            crossings(masses, density, foot[top] + share * height, top) for share in (0.8, 0.5, 0.3)
        )
        width_gev, centre_gev, bin_gev = half[1] - half[0], sum(half) / 2, bins.widths_gev[top]
        is_upright = abs(sum(upper) - sum(lower)) / 2 < MOST_LEAN * (width_gev + bin_gev)
        if is_upright and width_gev < min(5 * bin_gev, BROAD * abs(centre_gev), np.ptp(masses) / 3):
            yield Feature.peak(height * width_gev, centre_gev, width_gev / FWHM_PER_SIGMA)


def _steps(bins: Bins) -> Iterator[Feature]:
    """In windows of ten bins: the jump lies within the middle four, and three on each side."""
    counts = np.maximum(bins.counts - bins.pedestal, 0) + 1
    levels = sliding_window_view(np.log(counts / bins.exposure / bins.widths_gev), 10)
    slopes = np.diff(levels)
    beside = slopes[:, [0, 1, 2, 6, 7, 8]]
    trend = beside.mean(axis=1)
    changes = slopes[:, 3:6] - trend[:, None]
    jump = changes.sum(axis=1)
    noise = np.sqrt(1.5 * ((counts + bins.pedestal) / counts**2)[3:-6] + 1.5 / counts[6:-3])
    is_plain = np.abs(jump) > PLAIN_SIGMA * noise
    is_straight = np.abs(beside - trend[:, None]).max(axis=1) < MOST_BEND * np.abs(jump)
    is_centred = np.abs(changes).argmax(axis=1) == 1
    for i in np.flatnonzero(is_plain & is_straight & is_centred):
        # In proportion, a deep step falls fastest at its foot. Its centre is at half its height.
        heights = np.exp(np.append(0, np.cumsum(changes[i])))
        shares = np.abs(np.diff(heights))
        centre_gev = float(np.average(bins.edges_gev[i + 4 : i + 7], weights=shares))
        yield Feature.edge(jump[i], centre_gev, 0.5 * bins.widths_gev[i + 5], bins)


def _gaps(bins: Bins) -> Iterator[Feature]:
    """One to three low bins. To each side lie one that a cut runs through, and three level ones."""
    scale = bins.exposure * bins.widths_gev
    density = np.maximum(bins.counts - bins.pedestal, 0) / scale
    for length in (3, 2, 1):
        windows = sliding_window_view(density, length + 8)
        sides = np.stack([windows[:, :3], windows[:, -3:]])
        lower_side, floor = sides.min(axis=(0, 2)), windows[:, 4:-4].max(axis=1)
        sigmas = (np.sqrt(lower_side) - np.sqrt(floor)) * np.sqrt(2 * scale[4 : 4 + len(floor)])
        is_level = (sides.max(axis=2) < 2 * sides.min(axis=2)).all(axis=0)
        for i in np.flatnonzero(is_level & (floor < GAP_DEPTH * lower_side) & (sigmas > GAP_SIGMA)):
            log_step = np.log(lower_side[i] / floor[i]) if floor[i] else 12.0
            for direction, cut_bin in ((-1, i + 3), (1, i + length + 4)):
                filled = min(density[cut_bin] / density[cut_bin + direction], 1)
                bin_gev = bins.widths_gev[cut_bin]
                centre_gev = bins.centres_gev[cut_bin] + direction * (0.5 - filled) * bin_gev / 2
                yield Feature.edge(direction * log_step, centre_gev, 0.2 * bin_gev, bins)


def _rim(bins: Bins, direction: int) -> Feature | None:
    """A deep edge at one end, if the spectrum starts there from less than a tenth of its height."""
    coarse = bins.merged_by(max(len(bins) // 200, 1))
    counts, masses = coarse.counts[::direction], coarse.centres_gev[::direction]
    density = counts / coarse.widths_gev[::direction] / coarse.exposure[::direction]
    t = np.log(masses - bins.origin_gev)
    top = np.argmax(density * (np.abs(t - t[0]) < 0.4))
    tenth, half = (np.argmax(density > share * density[top]) for share in (0.1, 0.5))
    if tenth == 0 or counts[top] < 8:
        return None
    sigma_gev = max(abs(masses[half] - masses[tenth]) / 1.28, coarse.widths_gev[::direction][half])
    return Feature.edge(12.0 * direction, masses[half], sigma_gev, bins)
