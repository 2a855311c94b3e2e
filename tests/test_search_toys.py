"""Toy decays and track features, against conservation laws and slow, obvious calculations."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from offaxis.errors import InputError
from offaxis.events.table import JET, PHOTON, Events
from offaxis.search.paper import padded_inputs
from offaxis.search.topology import charged_tracks
from offaxis.search.tracks import channel_name, describe, event_masses_gev, invariant_mass
from offaxis.simulate.toys.decays import draw_masses_gev, phase_space
from search_toys import SEARCH, TAGS, decays_of, toy

DECAYS = SEARCH.section.decays


def decay_at(masses, mass, size, pz=0.0):
    parent = np.tile([[np.hypot(mass, pz)], [0], [0], [pz]], size)
    masses = np.tile(np.array(masses)[:, None], size)
    return parent, phase_space(parent, np.full(size, mass), masses, np.random.default_rng(1))


def random_tracks(counts, seed):
    rng, total = np.random.default_rng(seed), sum(counts)
    charge, is_muon = rng.choice([-1, 1], total), rng.random(total) < 0.6
    pdg_id, mass = np.where(is_muon, -13, 211) * charge, np.where(is_muon, 0.10566, 0.13957)
    return Events(np.array(counts), pdg_id, charge, rng.normal(0, 1.5, (total, 3)), mass)


@given(st.lists(st.floats(0.01, 3), min_size=2, max_size=6), st.floats(0.01, 5), st.floats(-20, 20))
def test_decays_conserve_momentum_and_stay_on_shell(masses, free_energy, pz):
    parent, children = decay_at(masses, sum(masses) + free_energy, 20, pz)
    np.testing.assert_allclose(sum(children), parent, atol=1e-9)
    for child, mass in zip(children, masses, strict=True):
        np.testing.assert_allclose(invariant_mass(child), mass, atol=1e-6)


@pytest.mark.parametrize("bodies", [3, 4, 5])
def test_massless_energies_follow_the_known_beta_distribution(bodies):
    for child in decay_at([1e-4] * bodies, 2.0, 5000)[1]:
        assert stats.kstest(child[0], stats.beta(2, bodies - 2).cdf).pvalue > 1e-3
        assert stats.kstest(child[3] / child[0], stats.uniform(-1, 2).cdf).pvalue > 1e-3


def test_mass_distributions():
    rng = np.random.default_rng(1)
    continuum = draw_masses_gev("continuum_2mu", DECAYS, 5000, rng)
    assert stats.kstest(continuum, stats.truncpareto(3, 5, scale=2).cdf).pvalue > 1e-3
    resonance = draw_masses_gev("X6900_4mu", DECAYS, 20000, rng)
    within_half_width = np.mean(np.abs(resonance - 6.9) < 0.025)
    assert within_half_width == pytest.approx(np.arctan(1) / np.arctan(20), abs=0.01)


def test_toy_has_its_counts_acceptance_and_resolution():
    events = toy("paper_toy", np.random.default_rng(1), 10_000)
    names, counts = np.unique(events.columns["label"], return_counts=True)
    assert dict(zip(names, counts, strict=True))["jpsi"] == 5000
    px, py, pz = events.momenta_gev.T
    assert np.hypot(px, py).min() > 0.0999
    assert np.abs(np.arcsinh(pz / np.hypot(px, py))).max() < 2.5001
    jpsi = event_masses_gev(events)[events.columns["label"] == "jpsi"]
    assert jpsi.mean() == pytest.approx(3.0969, abs=0.001)
    assert jpsi.std() == pytest.approx(3.0969 * 0.01 / np.sqrt(2), rel=0.04)


def test_forbidden_decay_is_refused():
    decays = {"light": {"mass_gev": 0.1, "to": ["mu+", "mu-", "pi+"]}}
    with pytest.raises(InputError, match="heavier than its products"):
        decays_of({"light": 10}, decays)


@given(st.lists(st.integers(2, 13), min_size=1, max_size=8), st.integers(0, 99))
def test_features_ignore_the_order_of_tracks_and_the_azimuth(counts, seed):
    tracks = random_tracks(counts, seed)
    order = np.lexsort((np.random.default_rng(seed).random(sum(counts)), tracks.event_index))
    turned = tracks.momenta_gev[order] @ np.array([[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, 1]])
    other = Events(
        tracks.counts, tracks.pdg_id[order], tracks.charge[order], turned, tracks.mass_gev[order]
    )
    first, second = describe(tracks, TAGS), describe(other, TAGS)
    np.testing.assert_allclose(first.features, second.features, rtol=1e-4, atol=1e-4)
    np.testing.assert_array_equal(first.channel, second.channel)


def test_tags_and_padding_match_a_loop_over_events():
    tracks = random_tracks([4] * 300, 1)
    described, padded, tagged = describe(tracks, TAGS), padded_inputs(tracks), 0
    for i, (p, ids) in enumerate(
        zip(tracks.four_momenta_gev.reshape(-1, 4, 4), tracks.pdg_id.reshape(-1, 4), strict=True)
    ):
        total = invariant_mass(p.sum(axis=0))
        np.testing.assert_allclose(
            padded[i], [*p[:, [1, 2, 3, 0]].ravel(), 0, 0, 0, 0, total], rtol=1e-6
        )
        pairs = [
            invariant_mass(p[a] + p[b])
            for a, b in combinations(range(4), 2)
            if ids[a] * ids[b] == -169
        ]
        misses = [(abs(m / state - 1), m) for m in pairs for state in TAGS.states.values()]
        miss, pair = min(misses, default=(1, 0))
        assert (described.tag[i] > 0) == (miss < 0.03)
        if miss < 0.03:
            tagged += 1
            assert described.column("mass_difference_gev")[i] == pytest.approx(total - pair)
    assert tagged > 10


def test_neutral_objects_are_no_tracks_and_unknown_charges_are_kept():
    kinds = np.array([13, PHOTON, JET, -13, 13, 13, 0, 0])
    events = replace(
        random_tracks([4, 2, 2], 1), pdg_id=kinds, charge=np.array([-1, 0, 1, 1, 0, 0, 1, 1])
    )
    channels = describe(charged_tracks(events), TAGS).channel
    assert [channel_name(c, TAGS) for c in channels] == ["2mu Q=0", "2mu", "2trk Q=2"]
