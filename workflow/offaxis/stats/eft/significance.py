"""The paper's signal significance."""

import numpy as np

from offaxis.arrays import Array


def squared_significance(signal: Array, background: Array) -> Array:
    """S^2 = 2 [(N_bg + N_s) ln(1 + N_s / N_bg) - N_s], the Asimov significance of one bin.

    Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727. It adds over independent bins. It is also
    -2 ln(L / L_saturated) for N_bg + N_s events seen where N_bg are expected.

    >>> round(float(squared_significance(np.array(10.0), np.array(100.0))) ** 0.5, 3)
    0.984
    """
    log_ratio = np.log1p(np.maximum(signal / background, -1 + 1e-15))
    return np.maximum(2 * ((background + signal) * log_ratio - signal), 0)


def squared_significance_variance(
    total: Array, background: Array, values: Array, covariance: Array
) -> Array:
    """(points, bins): what the covariance of each bin's terms leaves on its S^2.

    `total` is N_bg + N_s, and `values` holds the monomials, at each point.
    """
    ratio = (total / background).T[..., None]
    gradient = 2 * np.log(ratio) * values
    gradient[..., :1] -= 2 * (ratio - 1)
    return np.abs(np.einsum("bpi,bpi->pb", gradient @ covariance, gradient))
