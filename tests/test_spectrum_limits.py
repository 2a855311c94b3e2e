"""Upper limits on a peak's yield."""

import numpy as np
import pytest
from scipy import optimize, stats

from offaxis.stats.spectra.fit import fit_spectrum
from offaxis.stats.spectra.spectrum import Spectrum
from offaxis.stats.spectra.upper_limits import upper_limits
from spectrum_toys import EDGES, falling, fitted, gaussian

MASS, SIGMA = 4.01, 0.0401


def at_mass(limits, values):
    return float(np.interp(MASS, limits.masses_gev, values))


def test_limit_and_band_are_those_of_asymptotic_cls_with_an_exponential_background():
    counts, signal = np.random.default_rng(3).poisson(falling(50_000)), gaussian(1, MASS, SIGMA)
    masses = EDGES[1:] - 4

    def profile(events, data):
        def misfit(p):
            mean = np.exp(np.polyval(p, masses)) + events * signal
            return 2 * np.sum(mean - data - data * np.log(mean / data))

        return optimize.minimize(misfit, np.polyfit(masses, np.log(data), 2)).fun

    best = optimize.minimize_scalar(lambda s: profile(s, counts), (-10, 10))
    error = 100 / profile(100, falling(50_000)) ** 0.5

    def cls(events):
        root = np.sqrt(profile(events, counts) - best.fun)
        return stats.norm.sf(root) / stats.norm.cdf(events / error - root)

    limits = upper_limits(fit_spectrum(Spectrum(EDGES, counts)))
    reference = optimize.brentq(lambda s: cls(s) - 0.05, max(best.x, 0) + 5, 500, xtol=0.1)
    assert at_mass(limits, limits.observed_events) == pytest.approx(reference, rel=0.06)
    for z, values in limits.expected_events.items():
        band = error * (stats.norm.isf(0.05 * stats.norm.cdf(z)) + z)
        assert at_mass(limits, values) == pytest.approx(band, rel=0.06)


def test_limit_is_three_events_where_there_are_none():
    mean = falling(3000) * (np.abs(EDGES[1:] - 4) > 1)
    limits = upper_limits(fitted(mean))
    assert 2.99 < at_mass(limits, limits.observed_events) < 3.3


@pytest.mark.parametrize(("background", "signal"), [(100, 6), (20_000, 70), (20_000, 1000)])
def test_limits_cover(background, signal):
    mean = falling(background) + gaussian(signal, MASS, SIGMA)
    every = [upper_limits(fitted(mean, seed)) for seed in range(40)]
    found = np.array([at_mass(limits, limits.observed_events) for limits in every])
    assert (found < signal).sum() <= 5
    assert np.median(found) < signal + 2.5 * np.sqrt(signal + background / 25)


def test_limits_scale_with_the_weights_and_grow_with_the_width():
    counts = np.random.default_rng(1).poisson(falling(20_000))
    fit = fit_spectrum(Spectrum(EDGES, counts))
    weighted = upper_limits(fit_spectrum(Spectrum(EDGES, 0.1 * counts, 0.01 * counts)))
    np.testing.assert_allclose(
        10 * weighted.observed_events, upper_limits(fit).observed_events, 0.01
    )
    narrow, wide = (upper_limits(fit, resolution) for resolution in (0.005, 0.02))
    ratio = at_mass(wide, wide.expected_events[0]) / at_mass(narrow, narrow.expected_events[0])
    assert 1.9 < ratio < 2.4
