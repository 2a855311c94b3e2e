"""The best fits without a feature, which say whether it is needed and how significant it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from offaxis.stats.spectra import merit
from offaxis.stats.spectra.features import KINK, KINK_SPREAD, Box, Feature
from offaxis.stats.spectra.fitter import Fitter
from offaxis.stats.spectra.solver import Solution, reseated

# A step with a stronger kink soon falls back to where it rose from, and so is a one-sided peak.
USUAL_KINK = 3.5
MIMICRY_SHARE = 1 / 3  # as the lead over an edge counts several times in the significance


@dataclass(frozen=True)
class Rivals:
    smooth: Solution
    with_edge: Solution | None = None  # in a peak's place
    edge_evidence: float = -np.inf


def rivals(fitter: Fitter, fit: Solution, dropped: Sequence[int], within: float = np.inf) -> Rivals:
    """The first of the dropped features is the main one.

    A rival that cannot come `within` this much of the fit's evidence is not fitted to the end.
    """
    main, grid, continuum = fit.features[dropped[0]], fit.grid, fitter.continuum
    rest, needed = fit.model.without(dropped), fit.evidence - within
    if main.is_peak:  # or a lesser or a wider peak would just move into its place
        rest = replace(rest, features=tuple(_held(f, main) for f in rest.features))
    smooth = fitter.solve(rest, grid, 12, needed=needed)
    if fit.evidence - smooth.evidence < 5:
        return Rivals(_released(smooth))

    # The evidence can have one maximum for a stiff continuum and another for a supple one.
    peaks = [fit.prediction.shapes[i] for i in dropped if fit.features[i].is_peak]
    events = fit.prediction.background + sum(peaks)
    rest = replace(rest, smoothness=np.maximum(rest.smoothness - 4, continuum.roughest))
    start = reseated(rest, events, grid, continuum)
    supple = fitter.solve(start, grid, 30, needed=max(needed, smooth.evidence))
    smooth = max(smooth, supple, key=lambda solution: solution.evidence)
    for index, other in enumerate(smooth.features):
        near = abs(other.centre_gev - main.centre_gev) < 8 * (other.sigma_gev + main.sigma_gev)
        if near and not other.box and smooth.evidence > needed - 10 * within:
            smooth = fitter.add_tails(smooth, index)
    lead = fit.evidence - smooth.evidence
    if not main.is_peak or lead < 12:
        return Rivals(_released(smooth))

    edges = [*stand_ins(fit, dropped[0]), *_kink_for(fit, dropped[0])]
    starts = (reseated(rest.plus(edge), events, grid, continuum) for edge in edges)

    own_mimicry = merit.mimicry(fit.features, fitter.bins, dip_cost=0)

    def standing(rival: Solution) -> float:
        """Its evidence, less what it costs to have an edge do a peak's work."""
        if merit.edge_is_a_peak(rival, len(rest.features)):
            return -np.inf
        mimicry = merit.mimicry(rival.features, fitter.bins, dip_cost=0) - own_mimicry
        edge = rival.features[len(rest.features)]
        cusp = max(edge.values[KINK] ** 2 - USUAL_KINK**2, 0) if edge.size < merit.RIM_DEPTH else 0
        return float(rival.evidence - MIMICRY_SHARE * max(mimicry, 0) - cusp / KINK_SPREAD**2)

    with_edge = max((fitter.solve(m, grid, 20, needed=needed) for m in starts), key=standing)
    if fit.evidence - standing(with_edge) < min(lead / 2, 3 * within):
        with_edge = max(with_edge, fitter.solve(with_edge.model, grid), key=standing)
        with_edge = max(with_edge, fitter.add_tails(with_edge, len(rest.features)), key=standing)
    return Rivals(_released(smooth), _released(with_edge), standing(with_edge))


def _held(other: Feature, dropped: Feature) -> Feature:
    is_much_wider = other.sigma_gev > 3 * dropped.sigma_gev
    is_lesser = other.strength < dropped.strength and not merit.unresolved(other, dropped)
    if not (other.is_peak and (is_lesser or is_much_wider)):
        return other
    centre, sigma = other.centre_gev, other.sigma_gev
    return replace(other, box=Box(centre - sigma, centre + sigma, 1.35 * sigma, sigma / 1.5))


def _released(fit: Solution) -> Solution:
    features = tuple(replace(feature, box=None) for feature in fit.features)
    return replace(fit, model=replace(fit.model, features=features))


def _kink_for(fit: Solution, index: int) -> Iterator[Feature]:
    """A peak that is low beside its background may be where that changes its slope."""
    peak, bins = fit.features[index], fit.grid.bins
    top, centre_gev, sigma_gev = bins.index(peak.centre_gev), peak.centre_gev, peak.sigma_gev
    if fit.prediction.shapes[index][top] < fit.prediction.background[top]:
        box = Box(centre_gev - sigma_gev, centre_gev + sigma_gev, sigma_gev / 2)
        yield replace(Feature.kink(1.0, centre_gev, sigma_gev / 4, bins), box=box)


def stand_ins(fit: Solution, index: int) -> Iterator[Feature]:
    """A rise for the peak's low flank, and a fall for its high one."""
    peak, bins = fit.features[index], fit.grid.bins
    top, density = bins.index(peak.centre_gev), fit.prediction.background / bins.widths_gev
    height = fit.prediction.shapes[index][top] / bins.widths_gev[top]
    summit = density[top] + height + 1e-300
    for direction in (1, -1):
        foot = density[bins.index(peak.centre_gev - direction * 3 * peak.sigma_gev)] + 1e-300
        log_step = np.clip(np.log(summit / foot), np.log1p(height / summit) + 1e-3, 10)
        centre_gev = peak.centre_gev - direction * peak.sigma_gev
        edge = Feature.edge(direction * log_step, centre_gev, 0.7 * peak.sigma_gev, bins)
        # Held on the flank: the far foot of an edge, times a steep slope, is itself a Gaussian.
        flank = sorted(peak.centre_gev - direction * z * peak.sigma_gev for z in (0.3, 5))
        yield replace(edge, box=Box(flank[0], flank[1], peak.sigma_gev))
