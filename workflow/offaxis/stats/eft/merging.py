"""Merge the bins that hold too little simulation, whose noise would pass for sensitivity."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.parabola import powers
from offaxis.stats.eft.yields import Yields

FEWEST_EFFECTIVE_EVENTS = 10  # among the tuning events; the limits use four times as many
MOST_NOISE = 0.02  # as a share of S^2


def merge_bins(
    tuning: Yields, evaluation: Yields, positions: Array, limits: tuple[float, float]
) -> Array:
    """The group of each bin. The weakest bin joins its nearest neighbour until all is well.

    Noise in a bin's signal s adds var(s - r b) / b to S^2 on average, with r = s / b.
    That is held to a small share of
    S^2 at the expected `limits`. The evaluation events enter only by that variance, which says
    nothing of the sign of their noise, and by the rare bin that they leave without SM events.
    """
    points = powers([0, *limits])
    sums, held_out = _moments(tuning, points), _moments(evaluation, points)
    groups, alive = np.arange(len(sums)), np.arange(len(sums))
    while len(alive) > 1:
        values, variances, _ = np.moveaxis(sums[alive], 1, 0)
        strength = (values / np.sqrt(np.maximum(variances, 1e-300))).min(axis=1)
        strength = strength.round(4)  # so that rounding errors do not decide ties
        strength[held_out[alive, 0, 0] <= 0] = -np.inf
        if strength.min() >= np.sqrt(FEWEST_EFFECTIVE_EVENTS):
            chi_squared = ((values[:, 1:] - values[:, :1]) ** 2 / values[:, :1]).sum(axis=0)
            if (_noise(held_out[alive]) <= MOST_NOISE * (chi_squared - _noise(sums[alive]))).all():
                break
        weakest = alive[strength.argmin()]
        alive = alive[alive != weakest]
        nearest = alive[((positions[alive] - positions[weakest]) ** 2).sum(axis=1).argmin()]
        sums[nearest] += sums[weakest]
        held_out[nearest] += held_out[weakest]
        groups[groups == weakest] = nearest
    return np.unique(groups, return_inverse=True)[1]


def _moments(yields: Yields, points: Array) -> Array:
    """(bins, 3, points): the cross section, its variance, and its covariance with the SM's."""
    covariance = points @ yields.covariance @ points.T
    rows = [yields.terms_fb @ points.T, np.einsum("bpp->bp", covariance), covariance[:, 0]]
    return np.stack(rows, axis=1)


def _noise(moments: Array) -> Array:
    """What noise adds to S^2 per unit luminosity, at each point but the SM."""
    values, variances, with_sm = np.moveaxis(moments, 1, 0)
    ratio = values / values[:, :1]
    scatter = variances - 2 * ratio * with_sm + ratio**2 * variances[:, :1]
    return (scatter / values[:, :1]).sum(axis=0)[1:]
