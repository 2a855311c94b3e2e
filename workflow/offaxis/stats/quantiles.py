"""Quantiles of weighted values."""

import numpy as np

from offaxis.arrays import Array


def weighted_quantiles(values: Array, weights: Array, levels: Array) -> Array:
    """NumPy's weighted quantiles, with equal weights where all are zero."""
    weights = weights.astype(np.float64) if weights.any() else np.ones(len(weights))
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")
