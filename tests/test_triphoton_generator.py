import gzip
import re

import numpy as np
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from diagrams import squared_amplitude
from offaxis.events.kinematics import to_cartesian, to_collider
from offaxis.events.table import PHOTON, Events, concatenate
from offaxis.simulate.triphoton import couplings
from offaxis.simulate.triphoton.amplitudes import invariants, squared_amplitudes
from offaxis.simulate.triphoton.generator import Generator
from offaxis.simulate.triphoton.phase_space import Cuts, map_hypercube
from user_samples import DETECTOR


def random_photons(rng, sqrt_s, size):
    """Flat phase space, as (events, 3, 4): uniform in the Dalitz plot, and randomly rotated."""
    x1, x2 = (1 - rng.dirichlet(np.ones(3), size))[:, :2].T
    cosine = 1 - 2 * (x1 + x2 - 1) / (x1 * x2)
    first = np.column_stack([x1, 0 * x1, 0 * x1])
    second = x2[:, None] * np.column_stack([cosine, np.sqrt(1 - cosine**2), 0 * x1])
    rotations = stats.special_ortho_group.rvs(3, size, rng).reshape(-1, 3, 3)
    momenta = sqrt_s / 2 * np.stack([first, second, -first - second], axis=1) @ rotations
    return np.concatenate([np.linalg.norm(momenta, axis=2, keepdims=True), momenta], axis=2)


def generate(cuts, events, seed=1):
    return concatenate(list(Generator(3, cuts, DETECTOR, 0.8).generate(events, seed, {})))


@pytest.mark.parametrize("first", couplings.OPERATORS)
@pytest.mark.parametrize("sqrt_s_tev", [3, 30])
def test_closed_forms_match_the_diagrams_point_by_point(first, sqrt_s_tev):
    rng = np.random.default_rng([sqrt_s_tev, int(first[1])])
    second = rng.choice([name for name in couplings.OPERATORS if name != first])
    photons = random_photons(rng, sqrt_s_tev, 1)[0]
    sm, *basis = squared_amplitudes(*invariants(photons[:, :, None]))[:, 0] / sqrt_s_tev**2
    terms = {
        name: sum(factor * basis[couplings.BASIS.index(term)] for term, factor in factors.items())
        for name, factors in couplings.terms(sqrt_s_tev).items()
    }
    f, g = (np.sqrt(sm / terms[f"{name}*{name}"]) for name in (first, second))
    for a, b in [(0, 0), (f, 0), (-f, 0), (f, g)]:
        expected = sm + a * terms[first] + a * a * terms[f"{first}*{first}"]
        expected += b * terms[second] + b * b * terms[f"{second}*{second}"]
        expected += a * b * terms["*".join(sorted([first, second]))]
        # The Z width adds a parity-odd term of order Gamma M / s, which the closed form leaves out.
        slow = squared_amplitude(photons, {first: a, second: b})
        assert expected == pytest.approx(slow, abs=(1e-4 if a else 1e-10) * sm)


@given(st.integers(0, 2**32), st.permutations(range(3)))
def test_amplitudes_keep_bose_and_beam_symmetry(seed, order):
    photons = random_photons(np.random.default_rng(seed), 1, 5).transpose(1, 2, 0)
    mirrored = photons[list(order)] * np.array([1, 1, 1, -1])[:, None]
    values = squared_amplitudes(*invariants(photons))
    np.testing.assert_allclose(squared_amplitudes(*invariants(mirrored)), values, rtol=1e-6)
    assert (values[1] ** 2 <= 4 * values[0] * values[2] * (1 + 1e-9)).all()


@given(st.integers(0, 2**32), st.floats(1, 600), st.floats(1, 4))
def test_phase_space_conserves_momentum_and_obeys_the_cuts(seed, min_pt_gev, max_abs_eta):
    unit = np.random.default_rng(seed).random((4, 2000))
    points, _ = map_hypercube(unit, 3000, Cuts(min_pt_gev, max_abs_eta, 0.4))
    momenta = to_cartesian(points.pt, points.eta, points.phi)
    np.testing.assert_allclose(momenta.sum(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(momenta, axis=2).sum(axis=0), 1)
    assert points.pt.min() * 3000 >= min_pt_gev and np.abs(points.eta).max() <= max_abs_eta


def test_cross_sections_match_plain_integration_over_flat_phase_space():
    photons = random_photons(np.random.default_rng(2), 3000, 300_000)
    pt, eta, _ = to_collider(photons[:, :, 1:])
    passes = ((pt > 400) & (np.abs(eta) < 1.5)).all(axis=1)
    volume_pb = 0.3893794e9 / (2 * 3000**2) / (256 * np.pi**3) / 6
    flat = volume_pb * passes * squared_amplitudes(*invariants(photons.transpose(1, 2, 0)))
    events = generate(Cuts(400, 1.5, 0), 300_000)
    names = ["weight", *(f"weight:{name}" for name in couplings.BASIS)]
    for name, values in zip(names, flat, strict=True):
        error = np.hypot(stats.sem(values), np.linalg.norm(events.columns[name]))
        assert events.columns[name].sum() == pytest.approx(values.mean(), abs=4 * error)


def observables(momenta):
    """pT and eta of each pT-ordered photon, and the pair masses in order."""
    pt, eta, _ = to_collider(momenta)
    order = np.argsort(-pt, axis=1)
    masses = np.sqrt(np.abs(3000**2 - 6000 * np.linalg.norm(momenta, axis=2)))
    ordered = [np.take_along_axis(x, order, 1) for x in (pt, eta)]
    return np.hstack([*ordered, np.sort(masses, axis=1)]).T


def p_value(unweighted, weighted, weights):
    edges = np.quantile(unweighted, np.linspace(0, 1, 26)[1:-1])
    counts = np.bincount(np.searchsorted(edges, unweighted))
    weights = weights * len(unweighted) / weights.sum(dtype=float)
    expected, variance = (
        np.bincount(np.searchsorted(edges, weighted), w) for w in (weights, weights**2)
    )
    return stats.chi2.sf(((counts - expected) ** 2 / (expected + variance)).sum(), len(edges))


def madgraph_photons(path):
    lines = re.findall(r"^ *22 +1 .*", gzip.decompress(path.read_bytes()).decode(), re.MULTILINE)
    return np.loadtxt(lines, usecols=(6, 7, 8)).reshape(-1, 3, 3)


@pytest.mark.parametrize("min_pt_gev", [10, 150])
def test_distributions_match_madgraph(shared, min_pt_gev):
    theirs = madgraph_photons(shared / f"samples/triphoton/sm_3tev_pt{min_pt_gev}.lhe.gz")
    events = generate(Cuts(min_pt_gev, 2.5, 0.4), 500_000)
    ours = events.columns["true_momenta_gev"].reshape(-1, 3, 3).astype(float)
    pairs = zip(observables(theirs), observables(ours), strict=True)
    p_values = [p_value(a, b, events.columns["weight"]) for a, b in pairs]
    print(np.round(p_values, 3))
    assert min(p_values) > 0.001


def photon_events(momenta):
    flat = momenta.reshape(-1, 3).astype(np.float32)
    counts, zeros = np.full(len(momenta), momenta.shape[1]), np.zeros(len(flat))
    return Events(counts, np.full(len(flat), PHOTON), zeros, flat, zeros)


def test_detector_matches_delphes_on_the_same_events(shared):
    truth = madgraph_photons(shared / "samples/triphoton/sm_3tev_pt10.lhe.gz")
    ours = DETECTOR.reconstruct(photon_events(np.tile(truth, (5, 1, 1))), np.random.default_rng(1))
    with uproot.open(shared / "samples/triphoton/sm_3tev_pt10_delphes.root") as file:
        energies = file["Delphes"]["Photon.E"].array(library="np")
    theirs = np.array([e.sum() for e in energies if len(e) == 3])
    three = ours.keep_events(ours.counts == 3)
    assert len(three) / len(ours) == pytest.approx(len(theirs) / len(energies), abs=0.01)
    total = three.four_momenta_gev[:, 0].reshape(-1, 3).sum(axis=1)
    assert total.std() == pytest.approx(theirs.std(), rel=0.03)


def test_a_photon_beside_a_harder_one_is_not_isolated():
    pair = to_cartesian(np.array([[500.0, 50]]), np.array([[0.0, 0.05]]), np.zeros((1, 2)))
    seen = DETECTOR.reconstruct(
        photon_events(np.tile(pair, (2000, 1, 1))), np.random.default_rng(1)
    )
    assert seen.momenta_gev[:, 0].min() > 400
    assert seen.counts.mean() == pytest.approx(0.94, abs=0.02)
