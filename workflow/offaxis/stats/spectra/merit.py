"""Which of two models is better: the one with more evidence, less a cost for each feature."""

import math
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.features import BROAD, FWHM_PER_SIGMA, Feature, Kind
from offaxis.stats.spectra.line_shape import Tail, crossings
from offaxis.stats.spectra.model import Model
from offaxis.stats.spectra.solver import Solution

# All in units of 2 ln Z.
LEAST_PEAK_COST = 9.0
EDGE_COST, RIM_COST = 18.0, 8.0  # a rim is a deep edge, with next to nothing beyond it
HUMP_COST = 20.0
TAIL_COST = 1.0
TAIL_COSTS = {Tail.LOW: 3.0}  # where both would do, a tail to low mass is more often radiation's
BLEND_COST = 9.0  # of a peak much wider than a taller neighbour, which is likely to be two
FAMILY_COST = 8.0  # of a peak that takes its shape from a neighbour
MIMIC_COST, DIP_COST = 20.0, 10.0
FORBIDDEN = 1e11
FEWEST_EVENTS = 1.5  # in a peak
RIM_DEPTH, FLAT_EDGE = 6.0, 0.1  # steps in ln(events)
HUMP_SHARE = 0.2  # FWHM over the fitted range
# One flank over the other, below which a bump is a peak. Radiation widens a peak's low flank.
LOPSIDED = {Kind.RISE: 1.5, Kind.FALL: 2.2}


def relative_sigma(feature: Feature, bins: Bins) -> float:
    """Its width in t."""
    return feature.sigma_gev / (feature.centre_gev - bins.origin_gev)


def is_hump(feature: Feature, bins: Bins) -> bool:
    """A peak so wide that it may be a part of the continuum."""
    widest_gev = min(BROAD * abs(feature.centre_gev), HUMP_SHARE * bins.range_gev)
    wide = FWHM_PER_SIGMA * feature.sigma_gev > widest_gev
    return feature.is_peak and (wide or relative_sigma(feature, bins) > 0.15)


def feature_cost(feature: Feature, bins: Bins) -> float:
    if not feature.is_peak:
        return RIM_COST if feature.size > RIM_DEPTH else EDGE_COST
    if is_hump(feature, bins):
        return HUMP_COST
    places = bins.log_range / relative_sigma(feature, bins)
    # A row of wide peaks must not be a cheaper background than an edge or two.
    share_of_range = FWHM_PER_SIGMA * feature.sigma_gev / bins.range_gev
    wide_cost = LEAST_PEAK_COST + (HUMP_COST - LEAST_PEAK_COST) * share_of_range / HUMP_SHARE
    return float(max(wide_cost, 2 * math.log(places)))


def least_cost(model: Model, bins: Bins) -> float:
    """What the features cost if they stay much as they are, and none does another's work."""
    total = 0.0
    for index, feature in enumerate(model.features):
        if model.relatives(index)[0] == index:
            total += feature_cost(feature, bins) + sum(
                TAIL_COSTS.get(t, TAIL_COST) for t in feature.tails
            )
            lead = leader(model.features, feature) if feature.is_peak else None
            if lead is not None and 2 < feature.sigma_gev / model.features[lead].sigma_gev < 5:
                total += BLEND_COST
        else:
            total += FAMILY_COST
    return total


def cost(fit: Solution, bins: Bins) -> float:
    total = least_cost(fit.model, bins) + mimicry(fit.features, bins)
    for index, feature in enumerate(fit.features):
        if feature.is_peak:
            events = float(fit.prediction.shapes[index] @ fit.grid.bins.exposure)
            is_forbidden = events < FEWEST_EVENTS
        else:
            is_forbidden = edge_is_a_peak(fit, index)
        if is_forbidden:
            total += FORBIDDEN
    return total


def bump_flanks(fit: Solution, index: int) -> tuple[float, float] | None:
    """If the background falls back after this edge has raised it: that bump's two half widths."""
    edge, bins = fit.features[index], fit.grid.bins
    upwards = slice(None, None, edge.kind.value)
    density = (fit.prediction.background / bins.widths_gev)[upwards]
    distances = edge.kind.value * (bins.centres_gev[upwards] - edge.centre_gev)
    start, stop = distances.searchsorted(np.array([-6, 6]) * edge.sigma_gev)
    if stop - start < 3:
        return None
    top = start + int(density[start:stop].argmax())
    foot = density[distances.searchsorted(distances[top] - 6 * edge.sigma_gev) : top + 1].min()
    half = (density[top] + foot) / 2
    if density[top] < 1.5 * foot or density[top:].min() > half:
        return None
    near, far = crossings(distances, density, half, int(top))
    return abs(near - distances[top]), abs(far - distances[top])


def edge_is_a_peak(fit: Solution, index: int) -> bool:
    """Whether the background comes back about as fast as this edge raised it, in a narrow bump."""
    if not (flanks := bump_flanks(fit, index)):
        return False
    (near, far), edge = flanks, fit.features[index]
    return bool(far < LOPSIDED[edge.kind] * near and near + far < BROAD * abs(edge.centre_gev))


def overlap(first: Feature, second: Feature) -> bool:
    """Whether two peaks of similar width and height merge above their feet."""
    near = abs(first.centre_gev - second.centre_gev) < 2 * (first.sigma_gev + second.sigma_gev)
    similar_height = abs(first.log_height - second.log_height) < 2
    return near and similar_height and 1 / 6 < first.sigma_gev / second.sigma_gev < 6


def leader(features: Sequence[Feature], peak: Feature) -> int | None:
    """The tallest peak near enough to have the same resolution, if it is clearly taller."""
    near = [
        index
        for index, other in enumerate(features)
        if other.is_peak
        and abs(other.centre_gev - peak.centre_gev)
        < min(0.2 * abs(peak.centre_gev), 25 * other.sigma_gev)
        and other.log_height > peak.log_height + 0.3
    ]
    return max(near, key=lambda index: features[index].log_height, default=None)


def unresolved(first: Feature, second: Feature) -> bool:
    """Whether two peaks are too close to be two states, and so are one with an odd shape."""
    if not (first.is_peak and second.is_peak):
        return False
    similar_height = abs(first.log_height - second.log_height) < 2
    reach = (1.1 if similar_height else 1.8) * (first.sigma_gev + second.sigma_gev)
    similar_width = 1 / 4 < first.sigma_gev / second.sigma_gev < 4
    return similar_width and abs(first.centre_gev - second.centre_gev) < reach


def mimicry(features: Sequence[Feature], bins: Bins, dip_cost: float = DIP_COST) -> float:
    """The cost of edges that do a peak's work: two that make a bump, or one that shapes a peak."""
    total = 0.0
    for edge, other in permutations(features, 2):
        if edge.is_peak:
            continue
        gap_gev = other.centre_gev - edge.centre_gev
        near = abs(gap_gev) < min(0.1, bins.log_range / 3) * (edge.centre_gev - bins.origin_gev)
        if other.is_peak:
            inside = abs(gap_gev) < 1.5 * other.sigma_gev and not is_hump(other, bins)
            empties_its_place = near and edge.size > 2 and gap_gev * edge.kind.value < 0
            if inside or empties_its_place:
                total += MIMIC_COST
        elif edge.kind is Kind.RISE and other.kind is Kind.FALL and near:
            if min(edge.size, other.size) < FLAT_EDGE:
                continue
            if gap_gev < 0:  # a dip, which is rare
                total += dip_cost
                continue
            no_plateau = gap_gev < 1.5 * (edge.sigma_gev + other.sigma_gev)
            total += FORBIDDEN if no_plateau else MIMIC_COST
    return total
