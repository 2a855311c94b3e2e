"""The z-score standardisation of weighted events."""

import numpy as np

from offaxis.arrays import Array


def mean_and_std(features: Array, weights: Array) -> tuple[Array, Array]:
    """Weighted moments of each feature. A constant feature gets a spread of 1."""
    share = weights / weights.sum(dtype=np.float64)
    # Column by column, so that millions of single-precision rows need no double-precision copy.
    mean = np.array([share @ column for column in features.T])
    std = np.sqrt([max(share @ (x - m) ** 2, 0) for x, m in zip(features.T, mean, strict=True)])
    return mean, np.where(std > 1e-9 * np.abs(mean), std, 1.0)


def resample(features: Array, weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Up to `size` rows that follow the weights. Rows of negative weight are left out."""
    size = min(size, len(features))
    if np.ptp(weights) == 0:
        return features[rng.permutation(len(features))[:size]]
    ends = np.cumsum(np.maximum(weights, 0, dtype=np.float64))
    draws = rng.random(size)
    rows, order = np.empty(size, np.intp), np.argsort(draws)
    rows[order] = np.searchsorted(ends / ends[-1], draws[order], "right")  # far faster in order
    return features[rows]
