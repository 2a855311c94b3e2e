from dataclasses import replace

import numpy as np
import pyhf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from offaxis.stats.eft.parabola import fit_weights, powers
from scipy import optimize, stats

from offaxis.stats.eft.calibration import Calibration
from offaxis.stats.eft.cut_scan import scan_cuts
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.goodness import sm_p_values
from offaxis.stats.eft.intervals import allowed_ranges
from offaxis.stats.eft.likelihood import Likelihood, Systematics
from offaxis.stats.eft.merging import merge_bins
from offaxis.stats.eft.pairs import blind_directions, significance_map
from offaxis.stats.eft.workspace import to_workspace
from offaxis.stats.eft.yields import Yields

SYSTEMATICS = Systematics(0.01, 0.03, 0.02, True)


def exact(terms):
    terms = np.atleast_2d(terms).astype(float)
    return Yields(terms, 1e-8 * terms[:, :, None] * terms[:, None, :], 0 * terms)


def simulated(rng, events=20_000, bins=12):
    """Weights |1 + f a(x)|^2 + f^2 b(x) on a falling spectrum, in bins of x."""
    x = rng.random(rng.poisson(events))
    sm = np.exp(-3 * x) / events
    weights = np.column_stack([sm, 2 * sm * x, sm * (x**2 + 4 * x**6)])
    each = Yields(
        weights, weights[:, :, None] * weights[:, None, :], 0.05 * weights * (x - 0.3)[:, None]
    )
    return each.merged((x * bins).astype(int))


def paper_significance(signal, background):
    return np.sqrt(2 * ((background + signal) * np.log1p(signal / background) - signal))


@given(st.integers(0, 2**32), st.integers(3, 21), st.sampled_from([1e-12, 1e-6, 1, 1e3]))
def test_fit_weights_are_least_squares(seed, points, scale):
    rng = np.random.default_rng(seed)
    f, values = np.linspace(-1, 2, points), rng.normal(size=points)
    fitted = fit_weights(scale * f) @ values * powers(scale)
    np.testing.assert_allclose(fitted, np.polynomial.polynomial.polyfit(f, values, 2), atol=1e-9)


@given(
    st.floats(20, 1e6),
    st.floats(0, 1.5),
    st.sampled_from([2, 3, 5]),
    st.sampled_from([1e-9, 1, 1e4]),
)
def test_counting_limits_solve_the_papers_equation(background, interference, level, unit):
    curve = Curve(Likelihood(exact([1, interference / unit, 1 / unit**2]), background), 5)
    ranges = allowed_ranges(curve.grid, curve.significance - level)
    deepest = paper_significance(-background * interference**2 / 4 - 0.1, background)
    if abs(deepest / level - 1) > 0.01:
        assert len(ranges) == (2 if deepest > level else 1)
    for f in np.array(curve.interval(level)) / unit:
        signal = background * (interference * f + f * f)
        assert paper_significance(signal, background) == pytest.approx(level, rel=2e-3)


def test_a_narrow_second_range_is_found():
    curve = Curve(Likelihood(exact([1, 1, 1]), 1e7), 5)
    (low, high), _ = allowed_ranges(curve.grid, curve.significance - 2)
    assert (low, high) == pytest.approx((-1 - 2 / 1e7**0.5, -1 + 2 / 1e7**0.5), abs=2e-5)


@pytest.mark.parametrize("systematics", [None, SYSTEMATICS])
@pytest.mark.parametrize("gain", [0.4, 2.5, 40])
def test_gain_is_the_luminosity_that_can_be_given_up(systematics, gain):
    likelihood = Likelihood(simulated(np.random.default_rng(1)), 3000, systematics)
    width = np.ptp(Curve(replace(likelihood, luminosity_per_fb=3000 / gain), 2).interval(2))
    assert Curve(likelihood, 2).gain(2, width) == pytest.approx(gain, rel=0.01)


def test_a_large_gain_is_not_cut_short():
    likelihood = Likelihood(exact([1, 0, 1]), 1e6)
    width = np.ptp(Curve(replace(likelihood, luminosity_per_fb=2000), 2).interval(2))
    assert Curve(likelihood, 2).gain(2, width) == pytest.approx(500, rel=0.01)


def test_errors_on_limits_match_their_scatter():
    rng = np.random.default_rng(2)
    curves = [Curve(Likelihood(simulated(rng, 3000), 3000), 2) for _ in range(150)]
    scatter = np.std([curve.interval(2) for curve in curves], axis=0)
    assert scatter / curves[0].errors(2) == pytest.approx([1, 1], abs=0.3)


def test_cut_scan_matches_a_loop():
    yields = simulated(np.random.default_rng(3))
    scan = scan_cuts(yields, 0.5, 100)
    for first, significance in zip(scan.first_bin, scan.significance, strict=True):
        sm, interference, quadratic = 100 * yields.terms_fb[first:].sum(axis=0)
        assert significance == pytest.approx(
            paper_significance(interference / 2 + quadratic / 4, sm)
        )


def test_noise_in_separate_scan_samples_gives_no_gain():
    """Three samples of one shape: bins can add nothing to the total, however many there are."""

    def scan(rng, events):
        f = np.array([-1, 0, 1])
        weight = (1 + 0.2 * f + 0.1 * f * f) / events
        counts, matrix = rng.poisson(events / 200, (200, 3)), fit_weights(f) * weight
        covariance = np.einsum("ip,jp,bp->bij", matrix, matrix, counts)
        return Yields(counts @ matrix.T, covariance, np.zeros((200, 3)))

    rng = np.random.default_rng(4)
    tuning, evaluation = scan(rng, 5000), scan(rng, 20_000)
    groups = merge_bins(tuning, evaluation, np.arange(200.0)[:, None], (-0.3, 0.3))
    total, merged, raw = (
        Likelihood(y, 1000).squared_significance(np.array([0.3]))[0]
        for y in (evaluation.total(), evaluation.merged(groups), evaluation)
    )
    assert raw > 1.07 * total
    assert merged == pytest.approx(total, rel=0.04)


def test_profile_matches_a_general_minimiser():
    rng = np.random.default_rng(5)
    likelihood = Likelihood(simulated(rng, 2000, 4), 2000, SYSTEMATICS)
    counts, f = rng.poisson(likelihood.expected(0.3)), 0.1
    terms, shift, tau = likelihood.yields.terms_fb, likelihood.yields.shift_fb, likelihood.tau

    def twice_nll(x):
        moved = (terms + x[3] * shift) * [1.02 ** x[2], f, f * f]
        means = 2000 * 1.01 ** x[0] * 1.03 ** x[1] * moved.sum(axis=1) * np.exp(x[4:])
        pairs = [(counts, means), (tau, tau * np.exp(x[4:]))]
        return x[:4] @ x[:4] + 2 * sum((n * np.log(n / m) + m - n).sum() for n, m in pairs)

    slow = optimize.minimize(twice_nll, np.zeros(8)).fun
    assert likelihood.deviance(counts, f)[0] == pytest.approx(slow, abs=2e-3)


@pytest.mark.parametrize("coefficient", [-0.15, 0.2])
def test_pyhf_agrees_on_the_exported_workspace(coefficient):
    rng = np.random.default_rng(6)
    likelihood = Likelihood(simulated(rng), 3000, SYSTEMATICS)
    counts = rng.poisson(likelihood.expected(0.0)).astype(float)
    workspace = pyhf.Workspace(to_workspace(likelihood, coefficient, counts))
    model = workspace.model()
    fits = [
        pyhf.infer.mle.fixed_poi_fit(mu, workspace.data(model), model, return_fitted_val=True)[1]
        for mu in (0, 1)
    ]
    ours = np.diff(likelihood.deviance(counts, [0, coefficient]))[0]
    assert abs(ours) > 1 and fits[1] - fits[0] == pytest.approx(ours, rel=0.01)


@pytest.mark.parametrize("truth", [0, -0.35])
@pytest.mark.parametrize(
    ("bins", "luminosity", "systematics"),
    [(1, 1000, None), (12, 300, None), (1, 1e8, SYSTEMATICS), (12, 1e5, SYSTEMATICS)],
)
def test_intervals_cover(bins, luminosity, systematics, truth):
    rng = np.random.default_rng(7)
    likelihood = Likelihood(simulated(rng, bins=bins), luminosity, systematics)
    calibration = Calibration.around(likelihood.expected(truth), Curve(likelihood, 3), 8000, 1)
    means = np.tile(likelihood.expected(truth), (2000, 1))
    if systematics:
        means = likelihood.varied(np.array([truth]), rng.standard_normal((2000, 3)))[0]
        means *= rng.gamma(likelihood.tau, 1 / likelihood.tau, means.shape)
    covered = [
        any(low <= truth <= high for low, high in calibration.ranges(counts)[1])
        for counts in rng.poisson(means)
    ]
    assert 0.94 < np.mean(covered) < (0.99 if bins == 1 else 0.98)


@pytest.mark.parametrize("systematic", [0, 0.001, 0.003])
def test_bands_are_gaussian_where_the_signal_is_linear(systematic):
    likelihood = Likelihood(exact([1, 1, 1e-9]), 1e7, Systematics(systematic, 0, 0, False))
    calibration = Calibration.around(np.array([1e7]), Curve(likelihood, 3), 20_000, 1)
    _, upper = calibration.expected_bands()[0]
    assert upper / np.hypot(1e-7**0.5, systematic) == pytest.approx(2 + np.arange(-2, 3), abs=0.2)


def test_the_sm_test_has_uniform_p_values_and_sees_an_excess():
    rng = np.random.default_rng(8)
    likelihood = Likelihood(simulated(rng), 1000)
    groupings = [np.zeros(12, int), np.arange(12) // 4, np.arange(12)]

    def p_value(f, seed):
        return sm_p_values(likelihood, rng.poisson(likelihood.expected(f)), groupings, 500, seed)[1]

    assert stats.kstest([p_value(0.0, seed) for seed in range(150)], "uniform").pvalue > 0.01
    assert p_value(0.6, 0) < 0.01


def test_two_copies_of_one_operator_are_blind_along_their_difference():
    (direction,) = blind_directions(np.array([[1, 0, 3], [0, 2, 0], [3, 0, 9.0]]))
    assert direction == pytest.approx([-3, 0, 1])
    yields = simulated(np.random.default_rng(9))
    x, y, significance = significance_map(yields, yields, 2 * yields.terms_fb[:, 2], 1000, 2)
    alone = Likelihood(yields, 1000).squared_significance((x + y).ravel())
    np.testing.assert_allclose(significance.ravel() ** 2, alone, rtol=1e-6, atol=1e-6)
