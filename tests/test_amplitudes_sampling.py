"""Phase space, its adaptation, the cuts and the basis of weights. None of it needs MadGraph."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offaxis.events.kinematics import to_cartesian
from offaxis.simulate.amplitudes.basis import Basis
from offaxis.simulate.amplitudes.channels import Channel, Peak, Propagators, Return, _splits
from offaxis.simulate.amplitudes.integrand import pairs_of, running_alpha_s
from offaxis.simulate.amplitudes.mappings import Collider, Inverse, dimensions, dot, draw
from offaxis.simulate.amplitudes.pilot import effective_events
from offaxis.simulate.amplitudes.sampler import BINS, EDGES, Sampler, bin_of
from offaxis.simulate.beams import Beams
from offaxis.simulate.generator_cuts import GeneratorCuts, Need, Region

FINAL = (2, 3, 4, 5)
Z = Peak(91.2, 2.5)
DIAGRAMS = {
    "fusion": Propagators({}, {(2,): 80.0, (2, 4): 80.0, (2, 4, 5): 80.0}),
    "contact": Propagators({}, {(2,): 80.0, (2, 4, 5): 0.0}),
    "two resonances": Propagators({(2, 3): Z, (4, 5): Z}, {(2, 3): 0.0}),
    "cascade": Propagators({FINAL: Z, (2, 3, 4): Peak(), (2, 3): Z}, {}),
}
CHANNELS = [Channel(splits) for x in DIAGRAMS.values() for splits in _splits(FINAL, x)]
RADIATION = Beams(500, isr=True).radiation


@settings(max_examples=40)
@given(st.sampled_from(CHANNELS), st.integers(0, 2**32), st.sampled_from([0, 40]), st.booleans())
def test_a_channel_conserves_momentum_and_is_inverted(channel, seed, mass_gev, radiates):
    rng = np.random.default_rng(seed)
    collider = Collider(500, [0, 0, mass_gev, 0, 0, mass_gev / 2], RADIATION if radiates else None)
    if radiates and seed % 2:
        channel = channel._replace(radiative_return=Return(seed // 2 % 2, Z))
    unit = rng.uniform(0.2, 0.8, (dimensions(channel, collider), 20))
    points = draw(channel, collider, unit, rng.random((3, 20)))
    momenta = points.momenta
    np.testing.assert_allclose(momenta[:2].sum(axis=0), momenta[2:].sum(axis=0), atol=1e-8)
    for momentum, mass in zip(momenta, collider.masses_gev, strict=True):
        np.testing.assert_allclose(dot(momentum, momentum), mass**2, atol=1e-5)
    inverse = Inverse(points, collider)
    found = [inverse.radiation(channel.radiative_return), *map(inverse.split, channel.splits)]
    np.testing.assert_allclose([x for units, _ in found for x in units], unit, atol=1e-5)


def test_bins_are_found_without_a_search():
    middles = (EDGES[1:] + EDGES[:-1]) / 2
    assert list(bin_of(np.array([-1e-9, *middles, 1.1]))) == [0, *range(BINS), BINS - 1]


def integrate(sampler, function, rounds=5):
    rng, trials = np.random.default_rng(1), 20_000
    for _ in range(rounds):
        points = sampler.draw(trials, rng)
        weights = function(points) / sampler.density(points)
        sampler = sampler.adapted(points, weights)
    return weights.sum() / trials, np.linalg.norm(weights) / trials, effective_events(weights)


def massless_volume(s):
    return (2 * math.pi) ** -8 * (math.pi / 2) ** 3 * s**2 / (6 * 2)


@pytest.mark.parametrize("name", [*DIAGRAMS, "all"])
def test_channels_give_the_volume_of_phase_space(name):
    flat = Propagators({}, {})
    diagrams = DIAGRAMS.values() if name == "all" else [DIAGRAMS[name], flat]
    channels = [Channel(splits) for x in diagrams for splits in _splits(FINAL, x)]
    sampler = Sampler.even(Collider(500, [0] * 6, None), channels)
    volume, error, _ = integrate(sampler, lambda points: 1.0)
    assert volume == pytest.approx(massless_volume(500**2), abs=4 * error)
    assert error < 0.02 * volume


def test_the_radiative_return_to_a_peak_is_sampled_well():
    def peak(s):
        return 1 / ((s - Z.mass_gev**2) ** 2 + (Z.mass_gev * Z.width_gev) ** 2)

    def integrand(points):
        s = points.momenta[:2, 0].sum(axis=0) ** 2
        return peak(s) * RADIATION.weight(points.radiated).prod(axis=0)

    (splits,) = _splits((2, 3), Propagators({}, {}))
    channels = [Channel(splits, way) for way in (None, Return(0, Z), Return(1, Z))]
    sampler = Sampler.even(Collider(500, [0] * 4, RADIATION), channels)
    ours, error, effective = integrate(sampler, integrand)
    rng = np.random.default_rng(2)
    (x, first), (y, second) = (RADIATION.draw(1_000_000, 0.01, rng) for _ in range(2))
    plain = peak(500**2 * x * y) * first * second / (8 * math.pi)
    assert ours == pytest.approx(plain.mean(), abs=4 * np.hypot(error, plain.std() / 1000))
    assert effective > 10_000


@given(st.integers(0, 2**32), st.integers(1, 3))
def test_the_basis_is_small_and_gives_back_every_monomial(seed, shapes):
    rng, operators = np.random.default_rng(seed), ["a", "b", "c", "d", "idle"]
    mixing = rng.normal(size=(5, shapes)) * 10.0 ** rng.integers(-15, 15, (5, 1))
    mixing[-1] = 0
    amplitudes = np.vstack([rng.normal(size=200), mixing @ rng.normal(size=(shapes, 200))])
    form = np.array([amplitudes[k] * amplitudes[m] for k, m in pairs_of(5)])
    basis = Basis.spanning(form[:, :100], operators)
    assert len(basis.rows) == shapes + shapes * (shapes + 1) // 2
    columns = {name: x.astype(np.float32) for name, x in basis.columns(form).items()}
    values = dict(zip(operators, 1 / (np.abs(mixing).max(axis=1) + 1e-20), strict=True))
    total = form[0] + sum(
        math.prod(values[x] for x in monomial.split("*")) * factor * columns[name].astype(float)
        for monomial, factors in basis.terms.items()
        for name, factor in factors.items()
    )
    np.testing.assert_allclose(
        total, (np.array([1, *values.values()]) @ amplitudes) ** 2, atol=1e-3
    )
    assert basis.terms["idle"] == basis.terms["a*idle"] == {}


def test_alpha_s_runs_as_measured():
    assert running_alpha_s(0.118, 91.188) == pytest.approx(0.118)
    assert running_alpha_s(0.118, 10) == pytest.approx(0.178, abs=0.002)


THREE = Region([Need("photon", 3, 140, 2.5)], 0.37)
TWO = Region([Need("photon", 2, 400, 2.5)], 0.37)


def test_cuts_fall_on_all_photons_only_if_every_channel_needs_them_all():
    tight = {"pta": 140, "etaa": 2.5, "draa": 0.37}
    assert GeneratorCuts([THREE]).entries([[22] * 3]) == tight
    assert GeneratorCuts([THREE, TWO]).entries([[22] * 3]) == {"pta": 10, "etaa": -1, "draa": 0}
    assert GeneratorCuts([THREE, TWO]).entries([[12, -12, 22, 22]]) == tight | {"pta": 400}
    assert GeneratorCuts([THREE], {"pta": 3}).entries([[22] * 3])["pta"] == 3
    with_muons = GeneratorCuts([TWO]).entries([[13, -13, 22, 22]])
    assert (with_muons["ptl"], with_muons["etal"], with_muons["dral"]) == (10, -1, 0.08)


def four_momenta(pt, eta, phi):
    momenta = np.moveaxis(to_cartesian(pt, eta, phi), -1, 1)
    return np.concatenate([np.linalg.norm(momenta, axis=1, keepdims=True), momenta], axis=1)


@given(st.integers(0, 2**32))
def test_cuts_keep_every_event_that_a_channel_takes_and_few_others(seed):
    rng = np.random.default_rng(seed)
    pt, eta = rng.uniform(10, 900, (3, 500)), rng.uniform(-4, 4, (3, 500))
    momenta = four_momenta(pt, eta, rng.uniform(-3, 3, (3, 500)))
    central = np.abs(eta) < 2.5
    taken = ((central & (pt > 140)).sum(axis=0) == 3) | ((central & (pt > 400)).sum(axis=0) >= 2)
    assert (GeneratorCuts([THREE, TWO]).passes([22] * 3, momenta, ()) == taken).all()


def test_run_card_cuts_mean_what_they_do_in_madevent():
    momenta = four_momenta(np.array([[50.0], [30]]), np.zeros((2, 1)), np.array([[0], [math.pi]]))

    def passes(codes, decayed=(), **run_card):
        return GeneratorCuts([], run_card).passes(codes, momenta, decayed)[0]

    assert passes([13, -13], ptl=29) and not passes([13, -13], ptl=31)
    assert not passes([13, -13], ptlmax=40) and not passes([13, -13], etalmin=1)
    assert passes([13, -13], [0, 1], ptl=31)
    assert not passes([13, -13], [0, 1], ptl=31, cut_decays=True)
    assert passes([13, -13], mmll=77) and not passes([13, -13], mmll=78)
    assert passes([13, -11], mmll=78)
    assert passes([13, 14], misset=29) and not passes([13, 14], misset=31)
