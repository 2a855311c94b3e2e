"""Merge the bins that hold too little simulation, whose noise would pass for sensitivity."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.parabola import powers
from offaxis.stats.yields import Yields

FEWEST_EFFECTIVE_EVENTS = 10  # among the tuning events; the limits use four times as many
MOST_NOISE = 0.02  # as a share of S^2


def merge_bins(
    tuning: Yields, evaluation: Yields, positions: Array, limits: tuple[float, float]
) -> Array:
    """The group of each bin. The weakest bin joins its nearest neighbour until all is well.

    Noise in a bin's signal s adds var(s) / b to S^2 on average. That is held to a small share of
    S^2 at the expected `limits`. The evaluation events enter only by their variance, which says
    nothing of the sign of their noise, and by the rare bin that they leave without SM events.
    """
    points = powers([0, *limits])
    signals = points[1:] * [0, 1, 1]
    # Everything that the criteria need adds over bins.
    sums = np.column_stack(
        [
            tuning.terms_fb @ points.T,
            evaluation.terms_fb[:, 0],
            np.einsum("pi,bij,pj->bp", points, tuning.covariance, points),
            np.einsum("pi,bij,pj->bp", signals, evaluation.covariance, signals),
            np.einsum("pi,bij,pj->bp", signals, tuning.covariance, signals),
        ]
    )
    groups, alive = np.arange(len(sums)), np.arange(len(sums))
    while len(alive) > 1:
        values, evaluated, variances, noise, tuning_noise = np.split(sums[alive], [3, 4, 7, 9], 1)
        strength = (values / np.sqrt(np.maximum(variances, 1e-300))).min(axis=1)
        strength = strength.round(4)  # so that rounding errors do not decide ties
        strength[evaluated[:, 0] <= 0] = -np.inf
        if strength.min() ** 2 >= FEWEST_EFFECTIVE_EVENTS and strength.min() > 0:
            background = values[:, :1]
            chi_squared = ((values[:, 1:] - background) ** 2 - tuning_noise) / background
            if ((noise / background).sum(axis=0) <= MOST_NOISE * chi_squared.sum(axis=0)).all():
                break
        weakest = alive[strength.argmin()]
        alive = alive[alive != weakest]
        nearest = alive[((positions[alive] - positions[weakest]) ** 2).sum(axis=1).argmin()]
        sums[nearest] += sums[weakest]
        groups[groups == weakest] = nearest
    return np.unique(groups, return_inverse=True)[1]
