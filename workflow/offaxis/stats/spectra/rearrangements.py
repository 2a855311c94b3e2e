"""The changes to a model that adding or dropping one feature at a time cannot make."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from offaxis.stats.spectra import merit
from offaxis.stats.spectra.features import BROAD, Feature
from offaxis.stats.spectra.fitter import Fitter
from offaxis.stats.spectra.growth import Growth
from offaxis.stats.spectra.line_shape import Tail
from offaxis.stats.spectra.model import Model
from offaxis.stats.spectra.rivals import stand_ins
from offaxis.stats.spectra.solver import Solution, reseated

FEWEST_TO_SPLIT = 30
SYMMETRIC = 1.4  # one flank over the other
WEAK_EDGE = 150.0  # the evidence of an edge, below which peaks may do its work


def rearrangements(fitter: Fitter, fit: Solution, index: int) -> Iterator[Solution]:
    feature = fit.features[index]
    for dropped in range(len(feature.tails)):
        yield fitter.challenge(fit, fit.model.with_tails_of(index, feature.without_tail(dropped)))
    if not feature.is_peak:
        yield from _peaks_for_edge(fitter, fit, index)
        return
    yield from _plateau(fitter, fit, index)
    yield from _one_edge_for_both(fitter, fit, index)
    yield from _splits(fitter, fit, index)
    if _counts(fitter, feature) > FEWEST_TO_SPLIT:
        # The continuum may have taken the tails, which no score test then sees.
        for tail, weight, scale in ((Tail.LORENTZ, 2.0, 1.2), (Tail.RADIATIVE, 0.1, 3.5)):
            if tail not in feature.tails and feature.may_take(tail):
                tailed = fit.model.with_tails_of(index, feature.with_tail(tail, weight, scale))
                yield fitter.challenge(fit, fitter.stiffened(tailed))


def _counts(fitter: Fitter, peak: Feature) -> float:
    return float(np.exp(peak.size) * fitter.bins.exposure[fitter.bins.index(peak.centre_gev)])


def _peaks_for_edge(fitter: Fitter, fit: Solution, index: int) -> Iterator[Solution]:
    """An edge may be the flank of a peak."""
    flanks = merit.bump_flanks(fit, index)
    if flanks and max(flanks) < SYMMETRIC * min(flanks):
        yield _hump_for_edge(fitter, fit, index, sum(flanks))
    is_bump = flanks and sum(flanks) < 2 * BROAD * abs(fit.features[index].centre_gev)
    needed = -np.inf if is_bump else fit.evidence - WEAK_EDGE
    rest = fitter.solve(fit.model.without([index]), fit.grid, 8, needed=needed)
    if rest.evidence > needed:
        yield Growth(fitter, with_edges=False).grow(rest, rounds=2)


def _hump_for_edge(fitter: Fitter, fit: Solution, index: int, width_gev: float) -> Solution:
    """The cusp of an edge can imitate a Breit-Wigner together with a narrow peak on top of it."""
    bins, centre_gev = fit.grid.bins, fit.features[index].centre_gev
    shares = 1 / (1 + (2 * (bins.centres_gev - centre_gev) / width_gev) ** 2)
    hump = Feature.peak(
        float(fit.prediction.background @ np.sqrt(shares)), centre_gev, width_gev / 2.355
    )
    model = fit.model.without([index]).plus(hump.with_tail(Tail.LORENTZ, 5.0, 1.2))
    below = fit.prediction.background * (1 - 0.9 * np.sqrt(shares))
    with_hump = fitter.solve(reseated(model, below, fit.grid, fitter.continuum), fit.grid)
    return Growth(fitter, with_edges=False).grow(with_hump, rounds=1)


def _plateau(fitter: Fitter, fit: Solution, first: int) -> Iterator[Solution]:
    """A row of peaks that overlap may be a plateau between two edges."""
    features = fit.features
    peaks = [index for index, feature in enumerate(features) if feature.is_peak]
    rows: list[list[int]] = []
    for index in sorted(peaks, key=lambda index: features[index].centre_gev):
        if rows and merit.overlap(features[rows[-1][-1]], features[index]):
            rows[-1].append(index)
        else:
            rows.append([index])
    for row in (row for row in rows if row[0] == first and len(row) > 1):
        (rise, _), (_, fall) = stand_ins(fit, row[0]), stand_ins(fit, row[-1])
        model = fit.model.without(row).plus(replace(rise, box=None), replace(fall, box=None))
        events = fit.prediction.background + sum(fit.prediction.shapes[i] for i in row)
        yield fitter.challenge(fit, reseated(model, events, fit.grid, fitter.continuum))


def _one_edge_for_both(fitter: Fitter, fit: Solution, index: int) -> Iterator[Solution]:
    """A peak and an edge or a wider peak beside it may be one edge, on the peak's other flank.

    Two such peaks prop each other up: neither can be dropped alone.
    """
    peak, shapes = fit.features[index], fit.prediction.shapes
    for other, neighbour in enumerate(fit.features):
        gap_gev = neighbour.centre_gev - peak.centre_gev
        is_near = abs(gap_gev) < 4 * (peak.sigma_gev + neighbour.sigma_gev)
        if is_near and (not neighbour.is_peak or neighbour.sigma_gev > peak.sigma_gev):
            events = fit.prediction.background + shapes[index]
            if neighbour.is_peak:
                events = events + shapes[other]
            rise, fall = stand_ins(fit, index)
            model = fit.model.without([index, other]).plus(
                replace(rise if gap_gev > 0 else fall, box=None)
            )
            start = reseated(model, events, fit.grid, fitter.continuum)
            yield _tidied(fitter, fit, fitter.challenge(fit, start, merit.EDGE_COST))


def _tidied(fitter: Fitter, fit: Solution, rival: Solution) -> Solution:
    """A rival that comes close gets tails on its new edge, and loses the edges that went flat."""
    if fitter.merit(rival) < fitter.merit(fit) - merit.EDGE_COST:
        return rival
    rival = fitter.add_tails(rival, len(rival.features) - 1)
    flat = [i for i, f in enumerate(rival.features) if not f.is_peak and f.size < merit.FLAT_EDGE]
    return fitter.solve(rival.model.without(flat), rival.grid) if flat else rival


def _splits(fitter: Fitter, fit: Solution, index: int) -> Iterator[Solution]:
    """A peak may be two, and may have the shape of a taller neighbour."""
    peak, rest = fit.features[index], fit.model.without([index])
    centres_gev = peak.centre_gev + np.array([-0.8, 0.8]) * peak.sigma_gev
    halves = [Feature.peak(np.exp(peak.size) / 2, at, peak.sigma_gev / 2) for at in centres_gev]
    fit = fitter.regrid(fit, halves)
    if (lead := merit.leader(rest.features, peak)) is not None:
        ratio = peak.sigma_gev / rest.features[lead].sigma_gev
        if 1.5 < ratio < 5 and _resolved(
            split := fitter.challenge(fit, _joined(rest, lead, halves))
        ):
            yield split
        if 0.5 < ratio < 2 and not peak.family:
            yield fitter.challenge(fit, _joined(rest, lead, [peak]))
    if _counts(fitter, peak) > FEWEST_TO_SPLIT:
        split = fitter.challenge(fit, rest.plus(*halves), slack=20 * len(peak.tails))
        if _resolved(split):
            yield fitter.add_tails(
                fitter.add_tails(split, len(rest.features)), len(rest.features) + 1
            )


def _resolved(split: Solution) -> bool:
    return not merit.unresolved(*split.features[-2:])


def _joined(model: Model, lead: int, peaks: Sequence[Feature]) -> Model:
    """The model with these peaks added to the family of one that it has."""
    features = list(model.features)
    family = features[lead].family or 1 + max(feature.family for feature in features)
    leader = features[lead] = replace(features[lead], family=family)
    for peak in peaks:
        features.append(replace(leader, values=np.append(peak.values[:2], leader.values[2])))
    return replace(model, features=tuple(features))
