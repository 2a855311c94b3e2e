"""One-sided p-values as Gaussian standard deviations, and back."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from offaxis.arrays import Array


def sigma_of_log_p(log_p: ArrayLike) -> Array:
    """Z = Phi^-1(1 - p), and 0 for p above one half. ln p serves far past 38 sigma, unlike p.

    >>> round(float(sigma_of_log_p(np.log(2.867e-7))), 3)
    5.0
    """
    return np.maximum(-special.ndtri_exp(np.minimum(log_p, -0.1)), 0)


def log_p_of_sigma(sigma: ArrayLike) -> Array:
    return special.log_ndtr(-np.asarray(sigma))
