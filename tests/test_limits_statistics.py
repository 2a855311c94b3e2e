import numpy as np
import pyhf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from offaxis.stats.eft import workspace as export
from offaxis.stats.eft.calibration import Calibration
from offaxis.stats.eft.cut_scan import scan_cuts
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.goodness import draw_counts, sm_p_values
from offaxis.stats.eft.intervals import allowed_ranges
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.merging import merge_bins
from offaxis.stats.eft.monomials import fit_weights, monomial_values, powers
from offaxis.stats.eft.nuisances import Channel
from offaxis.stats.eft.pairs import blind_directions, significance_map
from offaxis.stats.eft.profiling import Region
from offaxis.stats.eft.yields import Yields

SYSTEMATICS = {
    "rates": {"luminosity": 0.01, "efficiency": 0.03},
    "normalisation": 0.02,
    "limited_simulation": True,
}


def likelihood_of(yields, luminosity, systematics=None):
    likelihood = Likelihood([Channel("one", yields, luminosity, **systematics or {})])
    return likelihood if systematics else likelihood.statistical()


def exact(terms, operators="f"):
    terms = np.atleast_2d(terms).astype(float)[None]
    return Yields(operators, ["main"], terms, 1e-8 * terms[..., None] * terms[..., None, :])


def simulated(rng, events=20_000, bins=12):
    """Weights |1 + f a(x)|^2 + f^2 b(x) on a falling spectrum, in bins of x."""
    x = rng.random(rng.poisson(events))
    sm = np.exp(-3 * x) / events
    weights = np.column_stack([sm, 2 * sm * x, sm * (x**2 + 4 * x**6)])[None]
    shifts = {"scale": 0.05 * weights * (x - 0.3)[:, None]}
    each = Yields("f", ["main"], weights, weights[..., None] * weights[..., None, :], shifts)
    return each.merged((x * bins).astype(int))


def paper_significance(signal, background):
    return np.sqrt(2 * ((background + signal) * np.log1p(signal / background) - signal))


@given(st.integers(0, 2**32), st.integers(3, 21), st.sampled_from([1e-12, 1e-6, 1, 1e3]))
def test_fit_weights_are_least_squares(seed, points, scale):
    rng = np.random.default_rng(seed)
    f, values = np.linspace(-1, 2, points), rng.normal(size=points)
    fitted = fit_weights(scale * f[:, None]) @ values * powers(scale)
    np.testing.assert_allclose(fitted, np.polynomial.polynomial.polyfit(f, values, 2), atol=1e-9)


@given(
    st.floats(20, 1e6),
    st.floats(0, 1.5),
    st.sampled_from([2, 3, 5]),
    st.sampled_from([1e-9, 1, 1e4]),
)
def test_counting_limits_solve_the_papers_equation(background, interference, level, unit):
    curve = Curve(likelihood_of(exact([1, interference / unit, 1 / unit**2]), background), 5)
    ranges = allowed_ranges(curve.grid, curve.significance - level)
    deepest = paper_significance(-background * interference**2 / 4 - 0.1, background)
    if abs(deepest / level - 1) > 0.01:
        assert len(ranges) == (2 if deepest > level else 1)
    for f in np.array(curve.interval(level)) / unit:
        signal = background * (interference * f + f * f)
        assert paper_significance(signal, background) == pytest.approx(level, rel=2e-3)


def test_a_narrow_second_range_is_found():
    curve = Curve(likelihood_of(exact([1, 1, 1]), 1e7), 5)
    (low, high), _ = allowed_ranges(curve.grid, curve.significance - 2)
    assert (low, high) == pytest.approx((-1 - 2 / 1e7**0.5, -1 + 2 / 1e7**0.5), abs=2e-5)


@pytest.mark.parametrize("systematics", [None, SYSTEMATICS])
@pytest.mark.parametrize("gain", [0.4, 2.5, 40])
def test_gain_is_the_luminosity_that_can_be_given_up(systematics, gain):
    likelihood = likelihood_of(simulated(np.random.default_rng(1)), 3000, systematics)
    width = np.ptp(Curve(likelihood.scaled(1 / gain), 2).interval(2))
    assert Curve(likelihood, 2).gain(2, width) == pytest.approx(gain, rel=0.01)


def test_a_large_gain_is_not_cut_short():
    likelihood = likelihood_of(exact([1, 0, 1]), 1e6)
    width = np.ptp(Curve(likelihood.scaled(1 / 500), 2).interval(2))
    assert Curve(likelihood, 2).gain(2, width) == pytest.approx(500, rel=0.01)


def test_errors_on_limits_match_their_scatter():
    rng = np.random.default_rng(2)
    curves = [Curve(likelihood_of(simulated(rng, 3000), 3000), 2) for _ in range(150)]
    scatter = np.std([curve.interval(2) for curve in curves], axis=0)
    assert scatter / curves[0].errors(2) == pytest.approx([1, 1], abs=0.3)


def test_cut_scan_matches_a_loop():
    yields = simulated(np.random.default_rng(3))
    scan = scan_cuts(yields, 0.5, 100)
    for first, significance in zip(scan.first_bin, scan.significance, strict=True):
        sm, interference, quadratic = 100 * yields.total_fb[first:].sum(axis=0)
        assert significance == pytest.approx(
            paper_significance(interference / 2 + quadratic / 4, sm)
        )


def test_noise_in_separate_scan_samples_gives_no_gain():
    """Three samples of one shape: bins can add nothing to the total, however many there are."""

    def scan(rng, events):
        f = np.array([-1, 0, 1])
        weight = (1 + 0.2 * f + 0.1 * f * f) / events
        counts, matrix = rng.poisson(events / 200, (200, 3)), fit_weights(f[:, None]) * weight
        covariance = np.einsum("ip,jp,bp->bij", matrix, matrix, counts)
        return Yields("f", ["main"], (counts @ matrix.T)[None], covariance[None])

    rng = np.random.default_rng(4)
    tuning, evaluation = scan(rng, 5000), scan(rng, 20_000)
    groups = merge_bins([tuning], [evaluation], np.arange(200.0)[:, None], 1000).groups
    total, merged, raw = (
        likelihood_of(y, 1000).squared_significance(np.array([0.3]))[0]
        for y in (evaluation.inclusive(), evaluation.merged(groups), evaluation)
    )
    assert raw > 1.07 * total
    assert merged == pytest.approx(total, rel=0.04)


def test_profile_matches_a_general_minimiser():
    rng = np.random.default_rng(5)
    likelihood = likelihood_of(simulated(rng, 2000, 4), 2000, SYSTEMATICS)
    counts, f = rng.poisson(likelihood.expected(0.3)[0]), 0.1
    yields = likelihood.channels[0].yields
    terms, (shift,) = yields.total_fb, yields.shifts_fb["scale"]
    spread = np.sqrt(yields.total_covariance[:, 0, 0]) / terms[:, 0]

    def twice_nll(x):
        moved = (terms + x[3] * shift) * [1.02 ** x[2], f, f * f]
        means = 2000 * 1.01 ** x[0] * 1.03 ** x[1] * moved.sum(axis=1) * (1 + spread * x[4:])
        return x @ x + 2 * (counts * np.log(counts / means) + means - counts).sum()

    slow = optimize.minimize(twice_nll, np.zeros(8)).fun
    assert likelihood.deviance(counts, f)[0] == pytest.approx(slow, abs=2e-3)


@pytest.mark.parametrize("coefficient", [-0.15, 0.2])
def test_pyhf_agrees_on_the_exported_workspace(coefficient):
    rng = np.random.default_rng(6)
    likelihood = likelihood_of(simulated(rng), 3000, SYSTEMATICS)
    counts = rng.poisson(likelihood.expected(0.0)[0]).astype(float)
    workspace = pyhf.Workspace(export.at_one_point(likelihood, np.array([coefficient]), counts))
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
    likelihood = likelihood_of(simulated(rng, bins=bins), luminosity, systematics)
    calibration = Calibration.around(likelihood.expected(truth), Curve(likelihood, 3), 8000, 1)
    covered = [
        any(low <= truth <= high for low, high in calibration.ranges(counts)[1])
        for counts in draw_counts(likelihood, np.array([truth]), 2000, rng)
    ]
    assert 0.94 < np.mean(covered) < (0.99 if bins == 1 else 0.98)


@pytest.mark.parametrize("systematic", [0, 0.001, 0.003])
def test_bands_are_gaussian_where_the_signal_is_linear(systematic):
    likelihood = likelihood_of(exact([1, 1, 1e-9]), 1e7, {"rates": {"luminosity": systematic}})
    calibration = Calibration.around(np.array([1e7]), Curve(likelihood, 3), 20_000, 1)
    _, upper = calibration.expected_bands()[0]
    assert upper / np.hypot(1e-7**0.5, systematic) == pytest.approx(2 + np.arange(-2, 3), abs=0.2)


def test_the_sm_test_has_uniform_p_values_and_sees_an_excess():
    rng = np.random.default_rng(8)
    likelihood = likelihood_of(simulated(rng), 1000)
    groupings = [[np.zeros(12, int)], [np.arange(12) // 4], [np.arange(12)]]

    def p_value(f, seed):
        return sm_p_values(
            likelihood, rng.poisson(likelihood.expected(f)[0]), groupings, 500, seed
        )[1]

    assert stats.kstest([p_value(0.0, seed) for seed in range(150)], "uniform").pvalue > 0.01
    assert p_value(0.6, 0) < 0.01


def test_two_copies_of_one_operator_are_blind_along_their_difference():
    (direction,) = blind_directions(np.array([[1, 0, 3], [0, 2, 0], [3, 0, 9.0]]))
    assert direction == pytest.approx([-3, 0, 1])
    yields = simulated(np.random.default_rng(9))
    twice = likelihood_of(
        exact(yields.total_fb[:, [0, 1, 1, 2, 2, 2]] * [1, 1, 1, 1, 2, 1], "ab"), 1000
    )
    x, y, significance = significance_map(twice, 2)
    alone = likelihood_of(yields, 1000).squared_significance((x + y).ravel())
    np.testing.assert_allclose(significance.ravel() ** 2, alone, rtol=1e-6, atol=1e-6)
    assert Region(twice, 2).interval("a") == (-np.inf, np.inf)


def test_a_far_mirror_solution_does_not_blur_the_contour():
    likelihood = likelihood_of(exact([[1, 2, 0, 1, 0, 0], [1, 0, 2, 0, 0, 1]], "ab"), 1e8)
    x, y, significance = significance_map(likelihood, 2)
    radii = [np.interp(2, *ray) for ray in zip(significance, np.hypot(x, y), strict=True)]
    assert radii == pytest.approx([1e-4] * len(radii), rel=0.01) and (significance < 2).mean() > 0.1


def amplitudes(seed, count, bins=15):
    """Yields in several coefficients: a sum over two helicities of |A_0 + f . A|^2."""
    rng = np.random.default_rng(seed)
    each = rng.normal(size=(bins, 2, 1 + count)) * np.append(1, 10.0 ** rng.uniform(-3, 3, count))
    form = np.einsum("bhi,bhj->bij", each, each) + np.diag([1] + [0] * count)
    first, second = np.triu_indices(count + 1)
    return exact(form[:, first, second] * np.where(first == second, 1, 2), "abcd"[:count])


@given(st.integers(0, 2**32))
def test_fit_weights_give_the_cross_terms_of_a_scan_in_several_coefficients(seed):
    rng = np.random.default_rng(seed)
    points, terms = rng.normal(size=(12, 3)) * [1e-6, 1, 1e3], rng.normal(size=10)
    terms /= monomial_values([1e-6, 1, 1e3])
    assert fit_weights(points) @ (monomial_values(points) @ terms) == pytest.approx(terms, rel=1e-6)
    on_axes = [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]
    assert np.isnan(fit_weights(on_axes)).any(axis=1).tolist() == [0, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("luminosity", [0.3, 5, 1e4])
@pytest.mark.parametrize("seed", range(4))
def test_profiled_limits_are_the_ends_of_the_region_on_a_fine_grid(seed, luminosity):
    yields = amplitudes(seed, 2)
    region = Region(likelihood_of(yields, luminosity), 2)
    ends = np.array([np.ravel(region.ranges(name)[0])[[0, -1]] for name in "ab"])
    axes = [np.linspace(-2, 2, 801) * np.abs(own).max() for own in ends]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    terms = luminosity * yields.total_fb
    signal = monomial_values(points) @ terms.T - terms[:, 0]
    squared = 2 * ((terms[:, 0] + signal) * np.log1p(signal / terms[:, 0]) - signal).sum(axis=1)
    allowed = points[squared < 4]
    slow = np.column_stack([allowed.min(axis=0), allowed.max(axis=0)])
    assert np.abs(ends - slow).max(axis=1) / np.abs(ends).max(axis=1) == pytest.approx(0, abs=0.01)


def test_pyhf_scans_the_workspace_in_all_coefficients():
    yields = amplitudes(1, 3, bins=4)
    likelihood = likelihood_of(yields, 100, SYSTEMATICS)
    point = np.array(
        [Curve(likelihood_of(yields.along(x), 100), 2).interval(2)[1] for x in np.eye(3)]
    )
    counts = np.round(likelihood.sm)
    workspace = pyhf.Workspace(export.in_all_coefficients(likelihood, counts))
    model, names = workspace.model(), ["a", "b", "c", "a*a", "a*b", "a*c", "b*b", "b*c", "c*c"]

    def twice_nll(point):
        start = model.config.suggested_init()
        for name, value in zip(names, monomial_values(point)[1:], strict=True):
            start[model.config.par_slice(name).start] = value
        return pyhf.infer.mle.fit(workspace.data(model), model, start, return_fitted_val=True)[1]

    ours = np.diff(likelihood.deviance(counts, [0 * point, point]))[0]
    assert ours > 1 and twice_nll(point) - twice_nll(0 * point) == pytest.approx(ours, rel=1e-3)
