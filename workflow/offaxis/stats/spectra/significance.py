"""The look-elsewhere effect, for one spectrum or for many.

A search for a Gaussian of free place and width finds, in noise, on average

    dN = z exp(-z^2 / 2) / (2 (2 pi)^(3/2)) * dt d(ln sigma) / sigma

maxima above z standard deviations (Siegmund and Worsley, Ann. Statist. 23 (1995) 608). Here
t = ln(M - origin), and sigma is in t. Narrow peaks have the most places to be in. So that they do
not take the sensitivity of all others, each part of the plane (t, ln sigma) gets a share of the
false alarms in proportion to its area. A peak's trials are then the whole area over its sigma, and
the areas of several spectra add.
"""

import math

import numpy as np

from offaxis.stats.sigma import log_p_of_sigma, sigma_of_log_p
from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.features import BROAD, FWHM_PER_SIGMA, NARROWEST_PEAK, WIDEST_SIGMA

BOUNDARY = 0.5  # maxima at the least width, as a further range of ln sigma


def search_area(bins: Bins) -> float:
    """The area of the plane (t, ln sigma) in which a discovery could be claimed."""
    above_origin = bins.centres_gev - bins.origin_gev
    widest = min(WIDEST_SIGMA, bins.log_range / 4) * above_origin
    widest = np.minimum(widest, BROAD / FWHM_PER_SIGMA * np.abs(bins.centres_gev))
    widest_over_narrowest = widest / (NARROWEST_PEAK * bins.widths_gev)
    log_widths = np.log(widest_over_narrowest.clip(min=1))
    return float(np.diff(bins.log_edges) @ (log_widths + BOUNDARY))


def global_sigma(local_sigma: float, relative_sigma: float, area: float) -> float:
    """The significance, allowing for the whole search: p = 1 - exp(-N). It is 0 for p > 1/2."""
    z = max(local_sigma, 1.0)
    log_density = math.log(z / (2 * (2 * math.pi) ** 1.5)) - z * z / 2
    log_false = np.logaddexp(
        math.log(area / relative_sigma) + log_density, log_p_of_sigma(local_sigma)
    )
    if log_false > 0:
        return 0.0
    log_p = log_false if log_false < -20 else math.log(-math.expm1(-math.exp(log_false)))
    return float(sigma_of_log_p(log_p))
