"""The line shape of a peak, whose integral is the profile of an edge.

It is a Gaussian core of weight 1, mixed with any number of tails, in z = (M - centre) / sigma:

    F(z) = (Phi(z) + sum_k w_k F_k(z; r_k)) / (1 + sum_k w_k).

Each tail has two parameters, ln w and ln r. Any such F rises monotonically.
"""

from collections.abc import Sequence
from enum import Enum

import numpy as np
from scipy.special import log_ndtr, ndtr

from offaxis.arrays import Array


class Tail(Enum):
    LOW = "the core, less an exponential loss of mean r"
    RADIATIVE = "a power law of scale r below the core, like that of a Crystal Ball function"
    HIGH = "the core, plus an exponential gain of mean r"
    WIDE = "a Gaussian of width r: a resolution that varies"
    LORENTZ = "a Breit-Wigner of half width r: a natural width"


RADIATIVE_ONSET, RADIATIVE_ROUNDING = -2.2, 0.35  # in z
SCALE_RANGES = {
    Tail.LOW: (0.5, 40.0),
    Tail.RADIATIVE: (1.8, 12.0),
    Tail.HIGH: (0.5, 40.0),
    Tail.WIDE: (1.3, 12.0),
    Tail.LORENTZ: (0.8, 3.0),
}


def normal_density(z: Array) -> Array:
    return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)


def tail_shape(tail: Tail, z: Array, scale: float | Array) -> tuple[Array, Array, Array]:
    """F_k, dF_k/dz and dF_k/d ln r."""
    if tail is Tail.WIDE:
        density = normal_density(z / scale) / scale
        return ndtr(z / scale), density, -z * density
    if tail is Tail.LORENTZ:
        density = scale / (np.pi * (scale**2 + z * z))
        return 0.5 + np.arctan(z / scale) / np.pi, density, -z * density
    if tail is Tail.RADIATIVE:
        beyond = (RADIATIVE_ONSET - z) / RADIATIVE_ROUNDING
        started = ndtr(beyond)
        loss = RADIATIVE_ROUNDING * np.maximum(normal_density(beyond) + beyond * started, 0)
        base = 1 / (1 + loss / scale)
        slope = 2 * base**3 / scale
        return base**2, slope * started, slope * loss
    side = 1 if tail is Tail.HIGH else -1
    outward, rate = side * z, 1 / scale
    moved = np.exp(rate * (rate / 2 - outward) + log_ndtr(outward - rate))
    by_scale = rate * (moved * (outward - rate) + normal_density(z))
    return ndtr(z) - side * moved, rate * moved, -side * by_scale


def line_shape(z: Array, tails: Sequence[Tail], values: Array) -> tuple[Array, Array, Array]:
    """F, dF/dz, and dF/d(values) with a row for each; the values are ln w, ln r of each tail."""
    cumulative, density = ndtr(z), normal_density(z)
    by_values = np.empty((len(values), len(z)))
    if not tails:
        return cumulative, density, by_values
    weights, scales = np.exp(values[::2]), np.exp(values[1::2])
    core_share = 1 / (1 + weights.sum())
    shares = weights * core_share
    cumulative, density = core_share * cumulative, core_share * density
    for index, tail in enumerate(tails):
        own, own_density, by_scale = tail_shape(tail, z, scales[index])
        cumulative += shares[index] * own
        density += shares[index] * own_density
        by_values[2 * index], by_values[2 * index + 1] = own, shares[index] * by_scale
    by_values[::2] = shares[:, None] * (by_values[::2] - cumulative)
    return cumulative, density, by_values


def crossings(
    masses: Array, density: Array, level: float, top: int | None = None
) -> tuple[float, float]:
    """Where the density first falls to the level on each side of its maximum."""
    top, ends = int(density.argmax()) if top is None else top, []
    for outward in (slice(top, None, -1), slice(top, None)):
        falling = np.minimum.accumulate(density[outward])
        ends.append(float(np.interp(-level, -falling, masses[outward])))
    return ends[0], ends[1]
