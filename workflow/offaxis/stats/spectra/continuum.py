"""The smooth part of the background, and how smooth it is believed to be.

    ln(events per unit t) = spline(t) + terms for the two ends,    t = ln(M - origin)

The spline f is cubic, with the prior

    -2 ln prior = STIFF_LENGTH^3 * integral f''^2 dt + lambda * integral f'''^2 dt.

The first term is fixed, and says that a continuum does not bend within a few percent of its mass.
The data choose lambda. Each end has a power law, for a threshold or an end point, and exponentials
of several lengths, for whatever else happens there. The data choose their precisions too.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.interpolate import BSpline

from offaxis.arrays import Array
from offaxis.stats.spectra.bins import Bins

STIFF_LENGTH = 0.1  # in t
STIFFER_AT_THRESHOLD = 12.0  # where a step in t is a far smaller part of the mass
KNOT_SPACING = 0.025
MIN_INTERVALS, MAX_INTERVALS = 6, 48
SLOPE_SPREAD, LEVEL_SPREAD = 40.0, 30.0
END_LENGTH_RATIO, LONGEST_END = 2.5, 0.06
LARGEST_END_TERM, LARGEST_POWER, NO_END_TERM = 2.0, 2.0, 0.005  # as spreads of their priors
GAUSS_NODES = np.array([[-0.5], [0.5]]) / np.sqrt(3)  # in bin widths, for an integral over a bin


@dataclass(frozen=True, eq=False)
class Continuum:
    """A basis in which the prior is diagonal: precision = fixed + exp(smoothness) @ penalties."""

    bins: Bins
    spline: BSpline
    low_lengths: Array
    high_lengths: Array
    fixed: Array  # (terms,)
    penalties: Array  # (groups, terms): the spline, each end's exponentials, each end's power
    roughest: Array  # (groups,): the bounds of the smoothness
    smoothest: Array

    @classmethod
    def over(cls, bins: Bins, free_ends: tuple[bool, bool] = (True, True)) -> Continuum:
        """An end that is not free has no terms of its own."""
        length = min(STIFF_LENGTH, bins.log_range)
        spline, roughness = _diagonal_spline(_knots(bins), length, bins.origin_gev)
        steps = np.diff(bins.log_edges)
        low, high = (_end_lengths(step, bins.log_range) for step in (steps[0], steps[-1]))
        sizes = [len(roughness), len(low), len(high), 1, 1]
        group_of_term = np.repeat(np.arange(len(sizes)), sizes)
        penalties = (group_of_term == np.arange(len(sizes))[:, None]).astype(float)
        penalties[0, : len(roughness)] = roughness
        spreads = np.array([LARGEST_END_TERM] * 2 + [LARGEST_POWER] * 2)
        spreads = np.where(np.tile(free_ends, 2), spreads, NO_END_TERM)
        roughest = np.append(np.log(length**5 / 15), -2 * np.log(spreads))
        stiffest_spline = np.log(10 * min(bins.log_range, 3) ** 5)
        smoothest = np.append(stiffest_spline, np.full(4, -2 * np.log(NO_END_TERM)))
        fixed = (group_of_term == 0).astype(float)
        return cls(bins, spline, low, high, fixed, penalties, roughest, smoothest)

    def __len__(self) -> int:
        return len(self.fixed)

    def precisions(self, smoothness: Array) -> Array:
        return self.fixed + np.exp(smoothness) @ self.penalties

    def basis(self, bins: Bins) -> Array:
        """Every term at two points of each bin: (2, bins, terms)."""
        steps = np.diff(bins.log_edges)
        t = bins.log_edges[:-1] + steps * (0.5 + GAUSS_NODES)
        above_low = (t - self.bins.log_edges[0])[..., None]
        below_high = (self.bins.log_edges[-1] - t)[..., None]
        terms = [
            self.spline(t),
            np.exp(-above_low / self.low_lengths),
            np.exp(-below_high / self.high_lengths),
            _power_law(above_low, self.low_lengths[0], self.bins.log_range),
            _power_law(below_high, self.high_lengths[0], self.bins.log_range),
        ]
        return np.concatenate(terms, axis=-1)


def _power_law(distance: Array, shortest: float, log_range: float) -> Array:
    """ln(distance to the end), which lies within the bin that was left out."""
    return np.log((distance + shortest / 3) / log_range)


def _end_lengths(step: float, log_range: float) -> Array:
    shortest, longest = 1.5 * step, min(log_range / 6, LONGEST_END)
    more = max(int(np.log(longest / shortest) / np.log(END_LENGTH_RATIO)), 0)
    return shortest * END_LENGTH_RATIO ** np.arange(more + 1)


def _knots(bins: Bins) -> Array:
    """Closer together where there are more events, as those can show finer detail."""
    events = bins.counts.sum()
    wanted = max(bins.log_range / KNOT_SPACING, 1.2 * events**0.2, MIN_INTERVALS)
    intervals = int(min(wanted, MAX_INTERVALS, max(len(bins) // 3, 2), 8 + np.sqrt(events)))
    coarse = bins.merged_by(max(len(bins) // 40, 1))
    steps = np.diff(coarse.log_edges)
    density = coarse.counts / steps + 0.002 * events / bins.log_range
    measure = np.append(0, np.cumsum(density**0.25 * steps))
    return np.interp(np.linspace(0, measure[-1], intervals + 1), measure, coarse.log_edges)


def _diagonal_spline(knots: Array, stiff_length: float, origin_gev: float) -> tuple[BSpline, Array]:
    """Splines that are orthonormal under the fixed prior, and integral f'''^2 dt of each."""
    size, steps = len(knots) + 2, np.diff(knots)
    padded = np.pad(knots, 3, mode="edge")
    plain = BSpline(padded, np.eye(size), 3)
    nodes = (knots[:-1] + steps * (0.5 + GAUSS_NODES)).ravel()

    def integral_of_square(derivative: int, weights: Array | float = 1.0) -> Array:
        values = plain(nodes, derivative)
        return (values.T * weights * np.tile(steps / 2, 2)) @ values

    log_range = knots[-1] - knots[0]
    mass_over_energy = 1 + origin_gev * np.exp(-nodes)
    stiffness = np.clip(mass_over_energy / 2, 1, STIFFER_AT_THRESHOLD)
    fixed = stiff_length**3 * integral_of_square(2, stiffness)
    fixed += integral_of_square(1) / log_range / max(SLOPE_SPREAD, 10 / log_range) ** 2
    fixed += integral_of_square(0) / log_range / LEVEL_SPREAD**2
    roughness, rotation = linalg.eigh(integral_of_square(3), fixed)
    roughness[:3] = 0  # parabolas, but for rounding
    return BSpline(padded, rotation, 3), np.maximum(roughness, 0)
