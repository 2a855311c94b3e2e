"""Binned cross sections as parabolas in one coefficient, with their Monte Carlo covariance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from offaxis.arrays import Array
from offaxis.stats.eft.parabola import powers

LEFT_OUT = -1


def sum_groups(values: Array, groups: Array) -> Array:
    """Sum the first axis by group."""
    sums = np.zeros((max(groups.max(), 0) + 2, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums[:-1]  # the last row took what is LEFT_OUT


@dataclass(frozen=True)
class Yields:
    terms_fb: Array  # (bins, 3): SM, interference, quadratic
    covariance: Array  # (bins, 3, 3)
    shift_fb: Array  # the change of `terms_fb` for one sigma of the energy scale

    def merged(self, groups: Array) -> "Yields":
        fields = (self.terms_fb, self.covariance, self.shift_fb)
        return Yields(*(sum_groups(values, groups) for values in fields))

    def total(self) -> "Yields":
        return self.merged(np.zeros(len(self.terms_fb), int))

    def at(self, coefficients: ArrayLike) -> Array:
        """(..., bins) cross sections, kept positive where a noisy fit dips below zero."""
        return np.maximum(powers(coefficients) @ self.terms_fb.T, 1e-4 * self.terms_fb[:, 0])

    def variance_at(self, coefficient: float) -> Array:
        return self.covariance @ powers(coefficient) @ powers(coefficient)

    def has_signal(self) -> bool:
        """Whether the dependence on the coefficient stands out from the simulation's noise."""
        signal = self.terms_fb[:, 1:]
        variance = np.einsum("bii->bi", self.covariance)[:, 1:]
        pulls = signal**2 / np.where(variance > 0, variance, np.inf)
        return bool(pulls.sum(axis=0).max() > len(signal) + 8 * np.sqrt(len(signal)))
