"""The cross section as a parabola in a coefficient: sigma = sm + f interference + f^2 quadratic."""

import numpy as np
from numpy.typing import ArrayLike

from offaxis.arrays import Array


def powers(coefficients: ArrayLike) -> Array:
    """(..., 3): 1, f and f^2."""
    f = np.asarray(coefficients, np.float64)
    return np.stack([np.ones_like(f), f, f * f], axis=-1)


def fit_weights(coefficients: ArrayLike) -> Array:
    """The (3, points) matrix that turns cross sections into the least-squares parabola.

    The fit is linear, so the same matrix applies to the weights of single events.
    """
    f = np.asarray(coefficients, np.float64)
    scale = np.abs(f).max()
    return np.linalg.pinv(powers(f / scale)) / powers(scale)[:, None]
