"""The scan over cuts on a score: each cut keeps the bins above it."""

from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.parabola import powers
from offaxis.stats.eft.significance import significance_gradient, squared_significance
from offaxis.stats.eft.yields import LEFT_OUT, Yields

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


def scan_cuts(
    yields: Yields,
    coefficient: float,
    luminosity_per_fb: float,
    noise: np.random.Generator | None = None,
) -> CutScan:
    """Every cut that leaves enough simulation. `noise` redraws the yields within their errors."""
    terms = yields.terms_fb
    if noise:
        variances, axes = np.linalg.eigh(yields.covariance * np.outer(*[powers(coefficient)] * 2))
        steps = np.sqrt(np.maximum(variances, 0)) * noise.standard_normal(variances.shape)
        terms = terms + np.einsum("bij,bj->bi", axes, steps) / powers(coefficient)
    above, covariance = (np.cumsum(x[::-1], axis=0)[::-1] for x in (terms, yields.covariance))
    usable = above[:, 0] > np.sqrt(FEWEST_EFFECTIVE_EVENTS * covariance[:, 0, 0])
    usable &= above @ powers(coefficient) > 0
    usable[0] = True
    background, signal = above[usable, 0], above[usable, 1:] @ powers(coefficient)[1:]
    significance = np.sqrt(luminosity_per_fb * squared_significance(signal, background))
    slope = significance_gradient(signal + background, background, coefficient)
    variance = np.einsum("bi,bij,bj->b", slope, covariance[usable], slope)
    error = luminosity_per_fb * np.sqrt(np.abs(variance)) / np.maximum(2 * significance, 1e-12)
    return CutScan(np.flatnonzero(usable), signal / background, significance, error)


def groups_above(first_bin: int, bins: int) -> Array:
    return np.where(np.arange(bins) >= first_bin, 0, LEFT_OUT)
