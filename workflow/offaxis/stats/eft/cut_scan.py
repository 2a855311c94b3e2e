"""The scan over cuts on a score: each cut keeps the bins above it."""

from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.monomials import powers
from offaxis.stats.eft.significance import squared_significance, squared_significance_variance
from offaxis.stats.eft.yields import LEFT_OUT, Yields, cross_sections

FEWEST_EFFECTIVE_EVENTS = 20
TIE = 1e-3


@dataclass(frozen=True)
class CutScan:
    """Entry i keeps the bins from `first_bin[i]` on."""

    first_bin: Array
    signal_over_background: Array
    significance: Array
    significance_error: Array

    @property
    def best(self) -> int:
        """Of cuts that tie, the tightest: noise then does not choose, and the sample is purer."""
        return int(self.first_bin[self.significance >= (1 - TIE) * self.significance.max()][-1])


def scan_cuts(yields: Yields, coefficient: float, luminosity_per_fb: float) -> CutScan:
    """Every cut that leaves enough simulation, for the yields of one operator."""
    values = powers([coefficient])
    above = luminosity_per_fb * np.cumsum(yields.total_fb[::-1], axis=0)[::-1]
    covariance = luminosity_per_fb**2 * np.cumsum(yields.total_covariance[::-1], axis=0)[::-1]
    usable = above[:, 0] > np.sqrt(FEWEST_EFFECTIVE_EVENTS * covariance[:, 0, 0])
    usable &= above @ values[0] > 0
    usable[0] = True
    background, total = above[usable, 0], cross_sections(above[usable], values)
    signal = total[0] - background
    significance = np.sqrt(squared_significance(signal, background))
    (variance,) = squared_significance_variance(total, background, values, covariance[usable])
    error = np.sqrt(variance) / np.maximum(2 * significance, 1e-12)
    return CutScan(np.flatnonzero(usable), signal / background, significance, error)


def groups_above(first_bin: int, bins: int) -> Array:
    return np.where(np.arange(bins) >= first_bin, 0, LEFT_OUT)
