import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from offaxis.config.study import Selection
from offaxis.events.kinematics import to_collider
from offaxis.events.table import JET, MISSING, Events
from offaxis.limits.selection import Selector
from offaxis.limits.symmetric import symmetric_features
from offaxis.scores import pca

SEEDS = st.integers(0, 2**32)


def random_events(rng, codes):
    counts = rng.integers(0, 9, 60)
    size = counts.sum()
    momenta = rng.normal(0, 100, (size, 3)).astype(np.float32)
    return Events(counts, rng.choice(codes, size), np.zeros(size), momenta, np.zeros(size, "f4"))


@given(SEEDS)
def test_selection_matches_a_loop_over_events(seed):
    events = random_events(np.random.default_rng(seed), [22, 22, -11, 13, JET, 2, 12])
    wanted = {"photon": ([22], 2), "lepton": ([11, 13], 1), "jet": ([JET, 2], 1)}
    selection = Selection(["photon", "photon", "lepton", "jet", "missing"], 20, 2)
    selector = Selector(selection, 3, has_lepton_beams=True)
    found = selector.candidates(events, in_region=False)
    rows, features = found.rows, selector.features(found)
    pt, eta, _ = to_collider(events.momenta_gev)
    expected = {}
    for row in range(len(events)):
        own = range(events.offsets[row], events.offsets[row + 1])
        chosen = []
        for codes, needed in wanted.values():
            found = [
                i for i in own if abs(events.pdg_id[i]) in codes and pt[i] > 20 and abs(eta[i]) < 2
            ]
            chosen += sorted(found, key=lambda i: -events.four_momenta_gev[i, 0])[:needed]
        if len(chosen) == 4:
            px, py = -sum(events.momenta_gev[i, :2] for i in own if events.pdg_id[i] != 12)
            expected[row] = [*events.four_momenta_gev[chosen].ravel(), np.hypot(px, py), px, py, 0]
    assert rows.tolist() == list(expected)
    np.testing.assert_allclose(features.ravel(), np.ravel(list(expected.values())), atol=1e-3)


def test_a_files_own_missing_momentum_is_used():
    momenta = np.array([[100, 0, 0], [3, 4, 0]], np.float32)
    events = Events(np.array([2]), np.array([22, MISSING]), np.zeros(2), momenta, np.zeros(2))
    selector = Selector(Selection(["photon", "missing"], 50), 3, has_lepton_beams=True)
    features = selector.features(selector.candidates(events, in_region=True))
    assert features.tolist() == [[100, 100, 0, 0, 5, 3, 4, 0]]


def test_charged_objects_cuts_and_features():
    momenta = np.array([[30, 0, 40], [-60, 0, 0], [0, 9, 0]] * 2, np.float32)
    codes, charges = np.array([13, -13, 22, 13, -13, 12]), np.array([-1, 1, 0] * 2)
    events = Events(np.array([3, 3]), codes, charges, momenta, np.zeros(6, "f4"))
    features = ["muon1.pz", "muon2.charge", "mass(muon1, muon2)"]
    selection = Selection(["muon-", "muon+"], cuts=["count(photon) == 0"], features=features)
    selector = Selector(selection, 0.24, has_lepton_beams=True)
    found = selector.candidates(events, in_region=True)
    assert selector.passes(found, in_region=True)[-1].tolist() == [False, True]
    assert selector.features(found)[1] == pytest.approx([40, 1, np.sqrt(110**2 - 50**2)])


@given(SEEDS, st.floats(-3, 3), st.sampled_from([["photon"] * 3, ["muon", "muon", "jet"]]))
def test_mirrored_features_ignore_rotation_mirror_and_order(seed, angle, objects):
    momenta = np.random.default_rng(seed).normal(0, 100, (20, 3, 4))
    moved = momenta[:, [1, 0, 2]] * [1, 1, -1, -1]
    moved[..., 1:3] @= np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    before, after = (
        symmetric_features(x.reshape(20, 12), objects, "mirror") for x in (momenta, moved)
    )
    np.testing.assert_allclose(before, after, atol=1e-8)


@given(SEEDS, st.floats(-3, 3))
def test_without_a_mirror_signed_angles_are_kept(seed, angle):
    momenta = np.random.default_rng(seed).normal(0, 100, (20, 3, 4))
    momenta[..., 0] = np.linalg.norm(momenta[..., 1:], axis=2)
    turned = momenta.copy()
    turned[..., 1:3] @= np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def features(momenta):
        return symmetric_features(momenta.reshape(20, 12), ["photon"] * 3, "rotation")

    np.testing.assert_allclose(features(momenta), features(turned), atol=1e-5)
    for mirror in ([1, 1, -1, 1], [1, 1, 1, -1]):
        assert (np.abs(features(momenta) - features(momenta * mirror)).max(axis=1) > 1e-3).all()


@given(SEEDS)
def test_weighted_pca_matches_scikit_learn_on_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    features, weights = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6)), rng.integers(1, 4, 200)
    model = pca.Model.fit(features, weights.astype(float), 0, components=2)
    repeated = np.repeat(features, weights, axis=0)
    x = scale(repeated)
    along = PCA(2).fit_transform(x)
    expected = np.sqrt((x**2).sum(axis=1, keepdims=True) - along**2).min(axis=1)
    np.testing.assert_allclose(model.score(repeated), expected, atol=1e-4)


def test_degenerate_axes_do_not_turn_from_sample_to_sample():
    def axes(seed):
        rng = np.random.default_rng(seed)
        first = rng.normal(size=(20_000, 4))
        features = np.hstack([first, -first * [0.2, 2, 2, 5] + rng.normal(size=(20_000, 4))])
        return pca.Model.fit(features, np.ones(20_000), 0, px_columns=[1, 5]).axes[1:3]

    assert axes(1) == pytest.approx(axes(2), abs=0.01)
