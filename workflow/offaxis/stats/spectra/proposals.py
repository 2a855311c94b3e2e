"""Score tests that say which peak, edge or tail is worth fitting next.

For a change c of the expected counts mu, with J the Jacobian and V the covariance of all that is
fitted already, the efficient score and its variance are

    U = c.(n / mu - 1) - a.V.gradient,    I = c.c / mu - a.V.a,    a = J.(c / mu),

and adding the change would gain about q = U^2 / I in 2 ln L.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtr

from offaxis.arrays import Array
from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.features import KINK_SPREAD, SIZE, WIDEST_SIGMA, Feature, kink_reach
from offaxis.stats.spectra.line_shape import Tail, line_shape, tail_shape
from offaxis.stats.spectra.solver import Solution

LEAST_GAIN = 5.0
MAX_PROPOSALS = 12
TAIL_SCALES = {
    Tail.LOW: (1.0, 2.5, 6.0, 15.0),
    Tail.RADIATIVE: (3.0, 8.0),
    Tail.HIGH: (1.0, 2.5, 6.0, 15.0),
    Tail.WIDE: (1.6, 2.5, 5.0),
    Tail.LORENTZ: (1.2,),
}


@dataclass(frozen=True)
class Proposal:
    gain: float
    feature: Feature


def efficient_scores(solution: Solution, changes: Array) -> tuple[Array, Array, Array]:
    """U and I of each row of changes, and I as it would be if nothing else were fitted."""
    expected = solution.prediction.expected
    relative = changes / expected
    overlap = relative @ solution.jacobian.T
    response = overlap @ solution.covariance
    score = relative @ (solution.grid.bins.counts - expected) - response @ solution.gradient
    alone = np.einsum("cb,cb->c", relative, changes)
    absorbed = np.einsum("cp,cp->c", response, overlap)
    return score, np.maximum(alone - absorbed, 1e-7 * alone) + 1e-12, alone


def peak_proposals(
    solution: Solution, fine: Bins, least_gain: float = LEAST_GAIN
) -> list[Proposal]:
    """The best peaks, strongest first, no two in one place."""
    found = [_peaks_on_grid(solution)]
    if len(fine) > len(solution.grid.bins):
        found += _narrow_peaks(solution, fine)
    gain, events, centre, sigma = np.concatenate(found, axis=1)
    proposals: list[Proposal] = []
    open_places = (gain > least_gain) & (sigma < WIDEST_SIGMA * (centre - fine.origin_gev))
    while open_places.any() and len(proposals) < MAX_PROPOSALS:
        i = np.argmax(np.where(open_places, gain, 0))
        proposals.append(Proposal(gain[i], Feature.peak(events[i], centre[i], sigma[i])))
        similar = np.abs(np.log(sigma / sigma[i])) < 1.5
        open_places &= np.abs(centre - centre[i]) > 2 * np.where(
            similar, np.maximum(sigma, sigma[i]), 0
        )
    return proposals


def edge_proposals(solution: Solution) -> list[Proposal]:
    """The best rise and fall of each width, and the best kink, strongest first."""
    bins, proposals = solution.grid.bins, []
    background = bins.exposure * solution.prediction.background
    offsets = np.arange(1 - len(bins), len(bins))
    for width in (0.5, 2.0, 6.0):
        places, steps = _shifted(ndtr(offsets / width), width)
        score, information, _ = efficient_scores(solution, (steps - 0.5) * background)
        log_step = score / (information + 0.5)
        gain = score * log_step / (1 + np.abs(log_step) / 3)
        for direction in (1, -1):
            i = np.argmax(gain * (direction * log_step > 0))
            if gain[i] > LEAST_GAIN and direction * log_step[i] > 0:
                place = bins.centres_gev[places[i]], width * bins.widths_gev[places[i]]
                edge = Feature.edge(np.clip(log_step[i], -1.5, 1.5), *place, bins)
                proposals.append(Proposal(gain[i], edge))

    t = np.log(bins.centres_gev - bins.origin_gev)
    cusps = np.exp(-np.abs(t - t[:, None]) / (2 * kink_reach(bins)))
    score, information, _ = efficient_scores(solution, cusps * background)
    size = score / (information + KINK_SPREAD**-2)
    i = np.argmax(score * size)
    kink = Feature.kink(size[i], bins.centres_gev[i], bins.widths_gev[i] / 2, bins)
    proposals.append(Proposal(score[i] * size[i], kink))
    return sorted(proposals, key=lambda proposal: -proposal.gain)


def tail_proposals(solution: Solution, index: int) -> list[Proposal]:
    """This feature with one more tail, the most promising kind first."""
    feature, bins = solution.features[index], solution.grid.bins
    kinds = [tail for tail, scales in TAIL_SCALES.items() for _ in scales]
    scales = [scale for scales in TAIL_SCALES.values() for scale in scales]
    changes = sum(_tail_changes(solution, i) for i in solution.model.relatives(index))
    score, information, _ = efficient_scores(solution, changes * bins.exposure)
    share = score / (information + 1)  # no share can be much above 1
    gain = np.where(share > 0, score * share, 0)
    proposals: dict[Tail, Proposal] = {}
    for i in np.argsort(-gain):
        if kinds[i] not in proposals and gain[i] > 0 and feature.may_take(kinds[i]):
            weight = np.clip(share[i], 0.003, 0.5) * (1 + np.exp(feature.tail_values[::2]).sum())
            proposals[kinds[i]] = Proposal(gain[i], feature.with_tail(kinds[i], weight, scales[i]))
    return list(proposals.values())


def _tail_changes(solution: Solution, index: int) -> Array:
    """d(events) / d(share) of each tail in TAIL_SCALES."""
    feature, bins = solution.features[index], solution.grid.bins
    if feature.is_peak:
        z = (bins.edges_gev - feature.centre_gev) / feature.sigma_gev
    else:
        z = feature.kind.value * (bins.centres_gev - feature.centre_gev) / feature.sigma_gev
    present = line_shape(z, feature.tails, feature.tail_values)[0]
    tails = [tail_shape(tail, z, np.array(r)[:, None])[0] for tail, r in TAIL_SCALES.items()]
    change = np.concatenate(tails) - present
    if feature.is_peak:
        return np.exp(feature.values[SIZE]) * np.diff(change, axis=1)
    floor = np.exp(-feature.size)
    return change * (1 - floor) / (floor + (1 - floor) * present) * solution.prediction.background


def _shifted(kernel: Array, width: float) -> tuple[Array, Array]:
    """Places about half a width apart, and the kernel centred on each: (places, bins)."""
    size, stride = (len(kernel) + 1) // 2, max(int(0.7 * width), 1)
    return np.arange(0, size, stride), sliding_window_view(kernel, size)[::-1][::stride]


def _peaks_on_grid(solution: Solution) -> Array:
    """Rows of gain, events, centre and sigma. Widths are counted in the grid's own bins."""
    bins, expected, found = solution.grid.bins, solution.prediction.expected, []
    offsets = np.arange(1 - len(bins), len(bins))
    for width in 0.6 * 1.7 ** np.arange(7):
        places, kernels = _shifted(np.exp(-0.5 * np.minimum((offsets / width) ** 2, 200)), width)
        changes = kernels * expected
        score, information, alone = efficient_scores(solution, changes)
        gain, excess = _poisson_gain(score, changes.sum(axis=1), alone)
        inflation = np.minimum(alone / information, 100)
        events = (excess * np.minimum(inflation, 3) + 0.5) / bins.exposure[places]
        sigma = kernels @ bins.widths_gev / np.sqrt(2 * np.pi)
        found.append([gain * inflation, events, bins.centres_gev[places], sigma])
    return np.concatenate(found, axis=1)


def _narrow_peaks(solution: Solution, fine: Bins) -> Iterator[Array]:
    """The same for peaks narrower than the grid's bins. The continuum cannot follow those."""
    grid = solution.grid
    events = (solution.prediction.expected - grid.bins.pedestal) / grid.bins.exposure
    log_density = np.log(np.maximum(events, 1e-300) / grid.bins.widths_gev)
    density = np.exp(np.interp(fine.centres_gev, grid.bins.centres_gev, log_density))
    expected = fine.exposure * density * fine.widths_gev + fine.pedestal + 1e-10
    coarse_gev = np.interp(fine.centres_gev, grid.bins.centres_gev, grid.bins.widths_gev)
    width = 0.6
    while (narrow := width * fine.widths_gev < 0.8 * coarse_gev).any() and 7 * width + 2 < len(
        fine
    ):
        kernel = np.exp(-0.5 * (np.arange(-int(3 * width + 1), int(3 * width + 2)) / width) ** 2)
        score = np.convolve(fine.counts - expected, kernel, "same")
        total, variance = (np.convolve(expected, k, "same") for k in (kernel, kernel**2))
        gain, excess = _poisson_gain(score, total, variance)
        kept = narrow & (gain > LEAST_GAIN)
        columns = gain, (excess + 0.5) / fine.exposure, fine.centres_gev, width * fine.widths_gev
        yield np.array([column[kept] for column in columns])
        width *= 1.7


def _poisson_gain(score: Array, total: Array, variance: Array) -> tuple[Array, Array]:
    """2 ln L that the excess gains, and its size, in the counting experiment of the same variance.

    U^2 / I would take one event where none is expected for a discovery.
    """
    background, excess = total**2 / variance, np.maximum(score, 0) * total / variance
    return 2 * ((background + excess) * np.log1p(excess / background) - excess), excess
