"""Merge the bins that hold too little simulation, whose noise would pass for sensitivity.

All is judged at benchmarks: each operator's expected limits. There, noise in a bin's N = N_bg + N_s
adds var(N - r N_bg) / N to S^2 on average, with r = N / N_bg. The tuning events decide. The
evaluation events enter only by that variance, which says nothing of the sign of their noise, and by
the rare bin that they leave without SM events.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import central_range, covering_grid
from offaxis.stats.eft.monomials import powers
from offaxis.stats.eft.significance import squared_significance
from offaxis.stats.eft.yields import Yields, stands_out, sum_groups

FEWEST_EFFECTIVE_EVENTS = 10  # of the SM, among the tuning events; the limits use four times more
SPOILING_COST = 1e9  # of making a neighbour thin, beyond any squared distance within a method
MOST_NOISE = 0.02  # as a share of S^2
MUCH_NOISE = 1.0  # in the S^2 = 4 of the tuning events, which have four times that of the others
MOST_LOSS = 0.05  # of S^2, to be rid of noise
# The rows of a bin's moments at each benchmark: N_bg, N, and their variances and covariance.
SM, TOTAL, SM_VARIANCE, TOTAL_VARIANCE, COVARIANCE = range(5)


@dataclass(frozen=True)
class Merging:
    groups: Array  # of each bin
    # For each operator: by what factor the simulation must grow for its noise not to matter.
    more_events: list[float]


def merge_bins(
    tuning: Sequence[Yields], evaluation: Sequence[Yields], positions: Array, luminosity: float
) -> Merging:
    """One set of bins for all operators, from each one's yields. `luminosity` is in 1/fb."""
    filled = fill_thin_bins(tuning, evaluation, positions)
    limits = [_rough_limits(yields.merged(filled), luminosity) for yields in tuning]
    owner = np.repeat(np.arange(len(limits)), list(map(len, limits)))
    if not len(owner):
        return Merging(filled, [1.0] * len(tuning))
    tuned, held_out = (
        np.concatenate([_moments(*pair, luminosity) for pair in zip(x, limits, strict=True)], 2)
        for x in (tuning, evaluation)
    )
    groups = filled
    sums = sum_groups(tuned, groups)
    if (_noise(sum_groups(held_out, groups)) > MOST_NOISE * _information(sums)).any():
        groups = _pool_neighbours(sums, group_centres(positions, groups))[groups]
        groups = _join_alike(sum_groups(tuned, groups), sum_groups(held_out, groups))[groups]
    final = sum_groups(held_out, groups)
    factors = _noise(final) / (MOST_NOISE * _information(final))
    # The signal of bins that had to join a neighbour would count for more in bins of its own.
    shortfall = FEWEST_EFFECTIVE_EVENTS / np.maximum(_effective_events(tuned), 0.2)
    share = np.abs((held_out[:, TOTAL] - held_out[:, SM]) * np.log(_ratio(final))[groups])
    for index, weights in enumerate(share.T):
        typical = np.quantile(shortfall, 0.5, weights=weights + 1e-300, method="inverted_cdf")
        factors[index] = max(factors[index], typical)
    return Merging(groups, [float(factors[owner == i].max(initial=1)) for i in range(len(tuning))])


def split_at_cut(
    groups: Array,
    is_above: Array,
    tuning: Sequence[Yields],
    evaluation: Sequence[Yields],
    positions: Array,
) -> Array:
    """Groups that each lie on one side of a cut. Their S then cannot be below the cut's."""
    groups = _renumbered(2 * groups + is_above)
    apart = np.column_stack([positions, 1e6 * np.ptp(positions) * is_above])
    tuning, evaluation = ([x.merged(groups) for x in half] for half in (tuning, evaluation))
    return fill_thin_bins(tuning, evaluation, group_centres(apart, groups))[groups]


def fill_thin_bins(
    tuning: Sequence[Yields], evaluation: Sequence[Yields], positions: Array
) -> Array:
    """The thinnest bin joins its nearest neighbour, until each has enough SM events."""
    rows = [
        [tuned.total_fb[:, 0], tuned.total_covariance[:, 0, 0], held_out.total_fb[:, 0]]
        for tuned, held_out in zip(tuning, evaluation, strict=True)
    ]
    sums = np.array(rows).T  # (bins, 3, operators)
    groups, alive = np.arange(len(sums)), np.arange(len(sums))
    is_empty = ~sums.any(axis=(1, 2))
    if not is_empty.all():  # those would go first, one by one
        alive = alive[~is_empty]
        for index in np.flatnonzero(is_empty):
            groups[index] = alive[((positions[alive] - positions[index]) ** 2).sum(axis=1).argmin()]
    while len(alive) > 1:
        sm, variance, held_out = np.moveaxis(sums[alive], 1, 0)
        # Rounded, so that rounding errors do not decide ties.
        strength = (sm / np.sqrt(np.maximum(variance, 1e-300))).min(axis=1).round(4)
        strength[(held_out <= 0).any(axis=1)] = -np.inf
        if strength.min() >= np.sqrt(FEWEST_EFFECTIVE_EVENTS):
            break
        weak = alive[strength.argmin()]
        other = _nearest(weak, alive, positions, sums[:, 0, 0], sums[:, 1, 0])
        alive = _join(weak, other, alive, sums, groups)
    return _renumbered(groups)


def _nearest(weak: int, alive: Array, positions: Array, sm: Array, variance: Array) -> int:
    """The neighbour that a thin bin joins, preferably one whose events weigh about as much.

    A few heavy events would otherwise swallow a well simulated tail beside them, and stay thin.
    """
    others = alive[alive != weak]
    cost = ((positions[others] - positions[weak]) ** 2).sum(axis=1)
    if sm[weak] > 0:
        log_weights = np.log(np.maximum(variance, 1e-300) / np.maximum(sm, 1e-150))
        cost *= 1 + (log_weights[others] - log_weights[weak]) ** 2
    is_thin = sm[others] ** 2 < FEWEST_EFFECTIVE_EVENTS * variance[others]
    joint_sm, joint_variance = sm[others] + sm[weak], variance[others] + variance[weak]
    cost[~is_thin & (joint_sm**2 < FEWEST_EFFECTIVE_EVENTS * joint_variance)] += SPOILING_COST
    return int(others[cost.argmin()])


def _join(weak: int, other: int, alive: Array, sums: Array, groups: Array) -> Array:
    """Changes `sums` and `groups`, and returns the bins that are left."""
    sums[other] += sums[weak]
    groups[groups == weak] = other
    return alive[alive != weak]


def _pool_neighbours(moments: Array, positions: Array) -> Array:
    """Where noise is spread over all bins, as for separate scan samples, neighbours average it out.

    `_join_alike` keeps about I^2 / (I + noise) of the information I, so that is made largest; but
    it is misled by much noise, so a step that still has much must be twice as good.
    """
    sums, groups, alive = moments.copy(), np.arange(len(moments)), np.arange(len(moments))

    def merit() -> float:
        information, noise = _information(sums[alive]), _noise(sums[alive])
        kept = np.exp(np.log(information / (1 + noise / information)).mean())
        return float(kept / np.clip(noise.max() / MUCH_NOISE, 1, 2))

    best, highest = groups.copy(), merit()
    for first, second in _cheapest_pairs(_effective_events(moments), positions):
        alive = _join(second, first, alive, sums, groups)
        if (own := merit()) > highest:
            best, highest = groups.copy(), own
    return _renumbered(best)


def _join_alike(tuned: Array, held_out: Array) -> Array:
    """Join bins of like N / N_bg for as long as that takes noise, and not sensitivity, away."""
    information, groups = _information(tuned), np.arange(len(tuned))
    is_alive = np.ones(len(tuned), bool)
    # The spread of sqrt(N / N_bg) within a bin is the S^2 that it loses.
    roots = np.sqrt(_ratio(tuned) / information)
    for first, second in _cheapest_pairs(tuned[:, SM, 0], roots):
        # With k bins, a share of 1 / k is half of the Monte Carlo error of S^2.
        is_noisy = _noise(held_out[is_alive]) > max(MOST_NOISE, 1 / is_alive.sum()) * information
        is_alive[second] = False
        tuned[first] += tuned[second]
        held_out[first] += held_out[second]
        can_afford = _squared(tuned[is_alive]) >= (1 - MOST_LOSS) * information
        if not (is_noisy.any() and can_afford.all()):
            break
        groups[groups == second] = first
    return _renumbered(groups)


def _cheapest_pairs(weight: Array, centre: Array) -> Iterator[tuple[int, int]]:
    """Ward's clustering: the pairs whose joining adds the least weighted spread, in turn."""
    weight, centre = weight + 1e-300, centre.astype(np.float64)
    cost = np.full((len(weight), len(weight)), np.inf)
    is_alive = np.ones(len(weight), bool)

    def update(row: int) -> None:
        reduced = weight * weight[row] / (weight + weight[row])
        costs = np.where(is_alive, reduced * ((centre - centre[row]) ** 2).sum(axis=1), np.inf)
        cost[row], cost[:, row], cost[row, row] = costs, costs, np.inf

    for row in range(len(weight)):
        update(row)
    for _ in range(len(weight) - 1):
        first, second = divmod(int(cost.argmin()), len(weight))
        yield first, second
        pair = [first, second]
        centre[first] = np.average(centre[pair], axis=0, weights=weight[pair])
        weight[first] += weight[second]
        is_alive[second], cost[second], cost[:, second] = False, np.inf, np.inf
        update(first)


def _rough_limits(yields: Yields, luminosity: float) -> list[float]:
    terms, variance = yields.total_fb, np.einsum("bii->bi", yields.total_covariance)
    total = stands_out(terms.sum(axis=0)[None, 1:], variance.sum(axis=0)[None, 1:])
    if not (stands_out(terms[:, 1:], variance[:, 1:]) | total).any():
        return []
    grid = covering_grid(luminosity * terms, 6, 1.3)
    significance = np.sqrt(_information(_moments(yields, grid.tolist(), luminosity)))
    return [end for end in central_range(grid, significance, 2) if np.isfinite(end)]


def _moments(yields: Yields, coefficients: list[float], luminosity: float) -> Array:
    """(bins, 5, benchmarks), in events."""
    values, terms = powers(coefficients), luminosity * yields.total_fb
    covariance = luminosity**2 * yields.total_covariance
    with_total = covariance @ values.T
    total_variance = (with_total * values.T).sum(axis=1)
    rows = [terms[:, :1], terms @ values.T, covariance[:, 0, :1], total_variance, with_total[:, 0]]
    return np.stack(np.broadcast_arrays(*rows), axis=1)


def _ratio(moments: Array) -> Array:
    return np.maximum(moments[:, TOTAL] / moments[:, SM], 1e-4)


def _effective_events(moments: Array) -> Array:
    return moments[:, SM, 0] ** 2 / moments[:, SM_VARIANCE, 0].clip(min=1e-300)


def _squared(moments: Array) -> Array:
    return squared_significance((_ratio(moments) - 1) * moments[:, SM], moments[:, SM]).sum(axis=0)


def _noise(moments: Array) -> Array:
    sm, _, sm_variance, total_variance, covariance = np.moveaxis(moments, 1, 0)
    ratio = _ratio(moments)
    scatter = np.abs(total_variance - 2 * ratio * covariance + ratio**2 * sm_variance)
    return (scatter / (sm * np.maximum(ratio, 0.3))).sum(axis=0)


def _information(moments: Array) -> Array:
    """S^2 less its noise and the scatter of that, but no less than the S^2 of all bins as one."""
    corrected = _squared(moments) - _noise(moments) * (1 + np.sqrt(2 / len(moments)))
    return np.maximum(corrected, _squared(moments.sum(axis=0, keepdims=True))) + 1e-30


def group_centres(positions: Array, groups: Array) -> Array:
    return sum_groups(positions, groups) / np.bincount(groups)[:, None]


def _renumbered(groups: Array) -> Array:
    return np.unique(groups, return_inverse=True)[1]
