"""The bump scan. `python -m benchmarks.validate_search` has these checks with many more toys."""

import numpy as np
import pytest
from benchmarks.search_toys import SEARCH, toy
from benchmarks.validate_search import DEGRADED, unknown_bumps
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from offaxis.search.hunt import name_state
from offaxis.search.spectra import fill_spectra
from offaxis.search.tracks import describe
from offaxis.stats.spectra import bumps
from offaxis.stats.spectra.windows import CELLS, WINDOW, compare_to_sidebands, log_tail, sigma

X = np.arange(4000)
INSIDE = (X > 500) & (X < 3500)
BACKGROUNDS = {
    "falling between cuts": np.exp(-X / 700) * INSIDE,
    "smeared turn-on": np.exp(-X / 600) * special.ndtr((X - 600) / 15),
    "slow turn-on": np.exp(-X / 600) * special.ndtr((X - 900) / 250),
    "step up": (1 + (X > 2000)) * INSIDE,
    "step down": (1 + 4 * (X < 2000)) * INSIDE,
    "narrow slice": 1.0 * (np.abs(X - 2000) < 120),
}


def gaussian(events, centre, width):
    return events * stats.norm.pdf(X + 0.5, centre, width)


def significant_peaks(counts, threshold):
    trials = bumps.count_windows(counts)
    peaks = bumps.scan(counts, trials).peaks
    return [p for p in peaks if sigma(bumps.global_log_p(p.window.log_p, trials)) > threshold]


@given(st.integers(1, 400), st.integers(0, 400))
def test_flat_background_gives_the_exact_binomial_test(on, off):
    counts = np.full((1, len(CELLS)), off / 16)
    counts[0, WINDOW] = on
    tested = compare_to_sidebands(counts, np.ones(counts.shape), np.array([1e-6]))
    exact = stats.binom.logsf(on - 1, on + off, 1 / 17)
    if np.isfinite(exact):
        assert tested.log_p[0] == pytest.approx(exact, rel=2e-3, abs=1e-3)


def test_tail_beyond_the_range_of_floats():
    terms = stats.nbinom.logpmf(np.arange(5000, 7000), 50, 50 / 150)
    ours = log_tail(np.array([5000]), np.array([100.0]), np.array([1 / 50]))[0]
    assert ours == pytest.approx(special.logsumexp(terms), rel=1e-6)


@pytest.mark.parametrize("events", [300, 30_000, 3_000_000])
@pytest.mark.parametrize("shape", BACKGROUNDS)
def test_edges_and_steps_are_no_bumps(shape, events):
    rng, mean = np.random.default_rng(1), BACKGROUNDS[shape] / BACKGROUNDS[shape].sum() * events
    assert not [peak for _ in range(4) for peak in significant_peaks(rng.poisson(mean), 3)]


def test_false_alarms_stay_below_the_global_p_value():
    rng, mean = np.random.default_rng(1), 20 * BACKGROUNDS["falling between cuts"]
    alarms = sum(bool(significant_peaks(rng.poisson(mean), 1.645)) for _ in range(200))
    assert stats.binom.sf(alarms - 1, 200, 0.05) > 0.05


@pytest.mark.parametrize("width", [4, 15, 60])
def test_fitted_position_and_yield_have_honest_errors(width):
    rng, pulls = np.random.default_rng(1), []
    for _ in range(30):
        peak = significant_peaks(rng.poisson(3 * INSIDE + gaussian(600, 1800, width)), 5)[0]
        pulls.append(
            [(peak.centre - 1800) / peak.centre_error, (peak.events - 600) / peak.events_error]
        )
    assert np.abs(np.mean(pulls, axis=0)).max() < 0.6
    np.testing.assert_allclose(np.std(pulls, axis=0), 1, atol=0.35)


@pytest.mark.parametrize(
    ("mean", "centres"),
    [
        (gaussian(15, 2000, 20), [2000]),
        (2 * INSIDE + gaussian(1e5, 1500, 15) + gaussian(300, 1750, 15), [1500, 1750]),
        (0.2 * (X < 2000) * INSIDE + gaussian(60, 3000, 20), [3000]),
    ],
    ids=["with no background", "beside a giant", "beyond the end of a continuum"],
)
def test_peak_is_found(mean, centres):
    peaks = significant_peaks(np.random.default_rng(1).poisson(mean), 5)
    assert [peak.centre for peak in peaks] == pytest.approx(centres, abs=12)


@pytest.mark.parametrize("events", [300, 300_000])
def test_peak_with_long_tails_beside_a_cut_is_found(events):
    line = special.voigt_profile(X - 3120, 35, 28)  # a Z boson in a file that ends at 110 GeV
    mean = events * (line + 1e-4) * INSIDE
    peaks = significant_peaks(np.random.default_rng(1).poisson(mean), 5)
    assert [peak.centre for peak in peaks] == pytest.approx([3120], abs=12)


def test_few_x3872_events_are_discovered_and_a_worse_detector_fakes_nothing():
    rng, found = np.random.default_rng(1), 0
    for _ in range(6):
        table = unknown_bumps(toy("realistic_toy", rng, signals={"X3872": 75}))
        found += len(table.query("global_sigma > 5 and abs(mass_gev - 3.8716) < 0.01"))
        assert not (
            unknown_bumps(toy("realistic_toy", rng, signals={}, **DEGRADED))["global_sigma"] > 3
        ).any()
    assert found >= 5


def test_names_need_the_right_mass_and_topology():
    events = describe(toy("realistic_toy", np.random.default_rng(1), 500), SEARCH.tags)
    axes = {axis.name: axis for axis in fill_spectra([events], SEARCH.tags)}
    states = SEARCH.config["known_states"]
    assert name_state(axes["2mu Q=0"], 3.09, 0.02, states) == "J/psi"
    assert name_state(axes["2mu Q=0"], 3.3, 0.02, states) == ""
    assert name_state(axes["2mu Q=0"], 10.15, 0.3, states) == "Upsilon(2S) + Upsilon(3S)"
    assert name_state(axes["4mu Q=0"], 3.09, 0.02, states) == ""
