"""The fit to one spectrum. `python -m benchmarks.validate_spectra` has far more toys."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, ndimage, optimize, special, stats

from offaxis.stats.spectra.bins import filled_bins, prepare
from offaxis.stats.spectra.features import Feature
from offaxis.stats.spectra.filling import LogHistogram
from offaxis.stats.spectra.fit import fit_spectrum
from offaxis.stats.spectra.line_shape import Tail, line_shape
from offaxis.stats.spectra.significance import global_sigma
from offaxis.stats.spectra.spectrum import Spectrum
from offaxis.stats.spectra.upper_limits import upper_limits
from spectrum_toys import EDGES, above, binned, falling, fitted, gaussian

BACKGROUNDS = {
    "steep fall above a cut": lambda m: np.exp(-m / 0.15) * (m > 2.513),
    "steep fall above a turn-on": lambda m: np.exp(-m / 0.2) * special.ndtr((m - 3) / 0.02),
    "tail of a huge peak": lambda m: 1 / ((m - 1.9) ** 2 + 0.03**2),
    "steep end point": lambda m: m**6 * np.maximum(5.5 - m, 0) ** 0.3,
    "threshold": lambda m: np.maximum(m - 3.38, 0) ** 1.5 * np.exp(-m / 0.3),
    "step up": lambda m: 1.0 + (m > 4.01),
    "step down": lambda m: 1.0 + 4 * (m < 4.01),
    "narrow slice": lambda m: 1.0 * (np.abs(m - 4) < 0.15),
    "step with a new slope": lambda m: np.where(m < 3.71, m + 2, 7 * np.exp(0.75 * (3.71 - m))),
    "box on a dome": lambda m: np.sqrt((m - 2) * (6 - m)) + 2 * (np.abs(m - 3.6) < 0.7),
    "flank of a huge Gaussian": lambda m: np.exp(-0.5 * ((m - 1.95) / 0.04) ** 2) + 1e-4,
    "vetoed window": lambda m: np.exp(-m / 2) * (np.abs(m - 3.1) > 0.2),
}


@pytest.mark.parametrize("events", [300, 30_000, 10_000_000])
@pytest.mark.parametrize("shape", BACKGROUNDS)
def test_edges_and_steps_are_no_peaks(shape, events):
    assert not above(3, fitted(binned(BACKGROUNDS[shape], events)))


def test_a_thousand_events_above_a_threshold_are_no_discovery():
    rng = np.random.default_rng(1)
    for _ in range(25):
        histogram = LogHistogram(3.376)
        histogram.fill(3.376 + rng.gamma(2.5, 0.3, 1000))
        assert not above(3, fit_spectrum(histogram.spectrum()))


def test_false_alarms_and_goodness_of_fit_are_calibrated():
    fits = [fitted(falling(20_000), seed) for seed in range(100)]
    alarms = sum(bool(above(1.645, fit)) for fit in fits)
    assert stats.binom.sf(alarms - 1, len(fits), 0.05) > 0.05
    assert 0.4 < np.mean([fit.goodness.p_value for fit in fits]) < 0.65


def test_goodness_of_fit_sees_a_comb():
    comb = 1 + 0.2 * (np.arange(200) % 2)
    assert fitted(falling(20_000) * comb).goodness.p_value < 1e-6


@pytest.mark.parametrize(("tail", "density"), [
    (Tail.HIGH, lambda z: stats.exponnorm.pdf(z, 2.5)),
    (Tail.LOW, lambda z: stats.exponnorm.pdf(-z, 2.5)),
    (Tail.WIDE, lambda z: stats.norm.pdf(z, scale=2.5)),
    (Tail.LORENTZ, lambda z: stats.cauchy.pdf(z, scale=2.5)),
])  # fmt: skip
def test_line_shape_is_the_stated_mixture(tail, density):
    z = np.linspace(-12, 12, 2401)
    cumulative, ours, _ = line_shape(z, [tail], np.log([0.5, 2.5]))
    np.testing.assert_allclose(ours, (stats.norm.pdf(z) + 0.5 * density(z)) / 1.5, atol=1e-10)
    integral = integrate.cumulative_trapezoid(ours, z, initial=0)
    np.testing.assert_allclose(cumulative - cumulative[0], integral, atol=1e-5)


def test_radiative_tail_makes_a_crystal_ball_function():
    z = np.linspace(-20, 5, 1001)
    beyond_the_core = stats.norm.pdf(0) / stats.crystalball.pdf(0, 1.5, 3) - 1
    cumulative, density, _ = line_shape(z, [Tail.RADIATIVE], np.log([beyond_the_core, 3.0]))
    np.testing.assert_allclose(cumulative, stats.crystalball.cdf(z, 1.5, 3), atol=0.008)
    np.testing.assert_allclose(np.gradient(cumulative, z), density, atol=2e-4)


@pytest.mark.parametrize(
    "density",
    [lambda z: stats.crystalball.pdf(z, 1.5, 3), lambda z: special.voigt_profile(z, 0.8, 0.4)],
)
def test_a_tail_too_small_to_fit_is_allowed_for_in_the_yield(density):
    signal = binned(lambda mass: density((mass - 4) / 0.07), 1000)
    fit = fit_spectrum(Spectrum(EDGES, falling(30_000) + signal))
    ((peak,), (in_the_core,)) = fit.peaks, fit.curves.signals.sum(axis=1)
    assert not fit.solution.features[0].tails
    assert abs(peak.events - 1000) < 0.9 * (1000 - in_the_core)


@pytest.mark.parametrize("log_step", [None, 2.0, -2.0])
def test_derivatives_match_finite_differences(log_step):
    spectrum = Spectrum(EDGES, np.ones(200))
    bins = prepare(spectrum, filled_bins(spectrum))
    feature = Feature.edge(log_step, 4, 0.1, bins) if log_step else Feature.peak(10, 4, 0.1)
    for tail in Tail:
        feature = feature.with_tail(tail, 0.3, 2.0)
    values, own = np.append(feature.values + 0.1, feature.tail_values), len(feature.values)
    numeric = optimize.approx_fprime(values, lambda v: feature.shape(bins, v[:own], v[own:])[0])
    _, derivatives = feature.shape(bins, values[:own], values[own:])
    np.testing.assert_allclose(derivatives, numeric.T, atol=1e-4)


def test_local_significance_is_a_plain_likelihood_ratio_on_a_simple_background():
    counts = np.random.default_rng(1).poisson(falling(20_000) + gaussian(150, 4, 0.03))

    def least_misfit(start, signal):
        def misfit(p):
            mean = binned(lambda m: np.exp(-m / p[1]), p[0] * 1e4) + signal(*p[2:])
            return -2 * stats.poisson.logpmf(counts, mean).sum()

        return optimize.minimize(misfit, start, method="Nelder-Mead")

    null = least_misfit([2, 2], lambda: 0)
    best = least_misfit([2, 2, 150, 4, 0.03], gaussian)
    fit = fit_spectrum(Spectrum(EDGES, counts))
    (peak,) = above(3, fit)
    assert peak.local_sigma == pytest.approx(np.sqrt(null.fun - best.fun), rel=0.06)
    assert fit.curves.signals[fit.peaks.index(peak)].sum() == pytest.approx(best.x[2], rel=0.06)


def test_trials_formula_counts_the_maxima_in_white_noise():
    sigmas, length, level = np.geomspace(3, 24, 19), 400_000, 3.5
    noise = np.random.default_rng(1).normal(size=length)
    field = np.array([ndimage.gaussian_filter1d(noise, sigma) for sigma in sigmas])
    field /= field.std(axis=1, keepdims=True)
    maxima = (field == ndimage.maximum_filter(field, 3)) & (field > level)
    # The formula, for a search so small that p is the expected number of maxima.
    area = 1e-4 * length * np.log(sigmas[1] / sigmas[0])
    p_values = [special.ndtr(-global_sigma(level, s, 1e3 * area)) for s in sigmas[1:-1]]
    expected = 10 * sum(-np.log1p(-p) - special.ndtr(-level) for p in p_values)
    assert maxima[1:-1].sum() == pytest.approx(expected, rel=0.35)


@pytest.mark.parametrize("sigma", [0.015, 0.06])
def test_mass_width_and_yield_have_honest_errors(sigma):
    pulls = []
    for seed in range(25):
        (peak,) = above(5, fitted(falling(3000) + gaussian(600, 4, sigma), seed))
        found = peak.mass_gev - 4, peak.width_gev - 2.3548 * sigma, peak.events - 600
        pulls.append(
            np.divide(found, (peak.mass_error_gev, peak.width_error_gev, peak.events_error))
        )
    assert np.abs(np.mean(pulls, axis=0)).max() < 0.6
    np.testing.assert_allclose(np.std(pulls, axis=0), 1, atol=0.35)


@pytest.mark.parametrize(
    ("mean", "masses"),
    [
        (gaussian(15, 4, 0.04), [4]),
        (gaussian(1e5, 4, 0.04), [4]),
        (falling(400) + gaussian(1e5, 3.1, 0.03) + gaussian(300, 3.5, 0.03), [3.1, 3.5]),
        (falling(400) * (EDGES[1:] < 3.5) + gaussian(60, 5, 0.05), [5]),
        (falling(1e4) + gaussian(400, 5.9, 0.02), [5.9]),
        (binned(lambda m: special.voigt_profile(m - 5, 0.08, 0.07) + 0.02, 300), [5]),
        (binned(lambda m: special.voigt_profile(m - 5, 0.08, 0.07) + 0.02, 1e6), [5]),
        (binned(lambda m: (m - 2) ** 3 * (6 - m), 4e5) + gaussian(3e6, 4, 0.12), [4]),
        (binned(BACKGROUNDS["step up"], 1e4) + gaussian(300, 4.4, 0.03), [4.4]),
    ],
    ids=["alone", "huge and alone", "beside a giant", "beyond a continuum", "near the end",
         "long tails", "huge with long tails", "huge and wide", "after a step"],
)  # fmt: skip
def test_peak_is_found(mean, masses):
    assert [peak.mass_gev for peak in above(5, fitted(mean))] == pytest.approx(masses, abs=0.04)


@pytest.mark.parametrize("radiating", [0, 0.15])
def test_three_upsilons_are_three_peaks(radiating):
    edges, states = np.linspace(8, 12, 201), {9.460: 10_000, 10.023: 3000, 10.355: 1700}
    mean = falling(20_000, edges)
    for mass, events in states.items():
        mean += gaussian((1 - radiating) * events, mass, 0.07, edges)
        mean += radiating * events * np.diff(stats.exponnorm.sf(-edges, 3, -mass, 0.07))
    peaks = above(5, fitted(mean, 1, edges))
    for peak, (mass, events) in zip(peaks, states.items(), strict=True):
        assert abs(peak.mass_gev - mass) < 3 * peak.mass_error_gev
        assert abs(peak.events - events) < 3 * peak.events_error < 0.25 * events


def test_narrow_state_on_top_of_a_wide_one_is_a_peak_of_its_own():
    wide = binned(lambda mass: stats.cauchy.pdf(mass, 4, 0.3), 20_000)
    fit = fitted(wide + gaussian(1500, 4, 0.03))
    (peak,) = above(5, fit)
    assert peak.events == pytest.approx(1500, abs=3 * peak.events_error)
    assert [p.width_gev for p in fit.peaks if p.kind == "broad"] == pytest.approx([0.6], rel=0.15)


def test_wide_structure_is_broad_and_no_discovery():
    fit = fitted(falling(20_000) + gaussian(20_000, 3.5, 0.25))
    (peak,) = [peak for peak in fit.peaks if peak.kind == "broad"]
    assert not above(3, fit)
    assert (peak.kind, peak.local_sigma) == ("broad", 0)
    assert peak.mass_gev == pytest.approx(3.5, abs=0.05)
    assert peak.width_gev == pytest.approx(0.59, rel=0.2)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(-6, 6), st.floats(-3, 3))
def test_units_of_weight_and_mass_do_not_matter(log_weight, log_unit):
    counts = np.random.default_rng(1).poisson(falling(5000) + gaussian(150, 4, 0.03))
    weight, unit = 10**log_weight, 10**log_unit
    (plain,) = above(3, fit_spectrum(Spectrum(EDGES, counts)))
    (scaled,) = above(3, fit_spectrum(Spectrum(unit * EDGES, weight * counts, weight**2 * counts)))
    assert scaled.local_sigma == pytest.approx(plain.local_sigma, rel=0.01)
    assert scaled.mass_gev == pytest.approx(unit * plain.mass_gev, rel=1e-4)
    assert scaled.events_error == pytest.approx(weight * plain.events_error, rel=0.02)


WEIGHTS = {
    "lognormal": lambda rng, masses: rng.lognormal(0, 1, len(masses)),
    "prescaled below 4 GeV": lambda rng, masses: np.where(masses < 4, 20.0, 1.0),
    "a quarter negative": lambda rng, masses: rng.choice([1.0, 1, 1, -1], len(masses)),
}


def weighted_fit(weights_of, seed, signal):
    """The spectrum of the weights is smooth, whatever that of the events is."""
    rng = np.random.default_rng(seed)
    masses = np.append(2 + rng.exponential(2, 100_000), rng.normal(4.5, 0.03, rng.poisson(signal)))
    weights = weights_of(rng, masses)
    if weights.max() == 20:
        kept = rng.random(len(masses)) < 1 / weights
        masses, weights = masses[kept], weights[kept]
    sums = (np.histogram(masses, EDGES, weights=weights**power)[0] for power in (1, 2))
    return fit_spectrum(Spectrum(EDGES, *sums))


@pytest.mark.parametrize("kind", WEIGHTS)
def test_weights_fake_no_peak_and_set_the_errors(kind):
    assert not [
        peak for seed in range(8) for peak in above(3, weighted_fit(WEIGHTS[kind], seed, 0))
    ]
    truth = 2000 * WEIGHTS[kind](np.random.default_rng(0), np.full(10**5, 4.5)).mean()
    peaks = [above(5, weighted_fit(WEIGHTS[kind], seed, 2000))[0] for seed in range(16)]
    pulls = [(peak.events - truth) / peak.events_error for peak in peaks]
    assert abs(np.mean(pulls)) < 0.75 and 0.5 < np.std(pulls) < 1.5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0, 0, 0, 1, 2, 30, 10**6]), max_size=24), st.floats(-5, 5))
def test_any_counts_give_finite_numbers(counts, start):
    fit = fit_spectrum(Spectrum(start + 0.1 * np.arange(len(counts) + 1), np.array(counts)))
    for peak in fit.peaks if fit else ():
        assert np.isfinite([peak.mass_error_gev, peak.events_error, peak.local_sigma]).all()
        assert 0 <= peak.global_sigma(fit.search_area) <= peak.local_sigma
    if fit:
        limits = upper_limits(fit)
        assert (np.array([limits.observed_events, *limits.expected_events.values()]) > 0).all()


@pytest.mark.parametrize("negative_share", [0.05, 0.25])
def test_sparse_events_with_negative_weights_give_their_one_peak(negative_share):
    rng = np.random.default_rng(3)
    masses_gev = np.append(2 * rng.uniform(0.01, 1, 300) ** (-1 / 3), rng.normal(3.1, 0.02, 600))
    weights = np.where(rng.random(900) < negative_share, -1.0, 1.0)
    histogram = LogHistogram(0.211)
    histogram.fill(masses_gev, weights)
    fit = fit_spectrum(histogram.spectrum())
    (peak,) = (x for x in fit.peaks if x.global_sigma(fit.search_area) > 3)
    assert peak.events == pytest.approx(weights[300:].sum(), abs=25)
