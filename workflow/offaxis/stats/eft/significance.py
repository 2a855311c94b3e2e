"""The paper's signal significance."""

import numpy as np
from numpy.typing import ArrayLike

from offaxis.arrays import Array
from offaxis.stats.eft.parabola import powers


def squared_significance(signal: Array, background: Array) -> Array:
    """S^2 = 2 [(N_bg + N_s) ln(1 + N_s / N_bg) - N_s], the Asimov significance of one bin.

    Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727. It adds over independent bins.

    >>> round(float(squared_significance(np.array(10.0), np.array(100.0))) ** 0.5, 3)
    0.984
    """
    return np.maximum(2 * ((background + signal) * np.log1p(signal / background) - signal), 0)


def significance_gradient(total: Array, background: Array, coefficient: ArrayLike) -> Array:
    """(..., bins, 3): the derivative of each bin's S^2 by its three terms."""
    gradient = 2 * np.log(total / background)[..., None] * powers(coefficient)[..., None, :]
    gradient[..., 0] -= 2 * (total / background - 1)
    return gradient
