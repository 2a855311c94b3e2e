import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from offaxis.limits.objects import Selection
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from offaxis.events.kinematics import to_collider
from offaxis.events.table import JET, MISSING, Events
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
    selection = Selection(["photon", "photon", "lepton", "jet", "missing"], 20, 2, 50, 0.4)
    rows, features, _ = selection.apply(events, in_region=False)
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
    _, features, margin = Selection(["photon", "missing"], 0, 2.5, 50, 0.4).apply(events, True)
    assert features.tolist() == [[100, 100, 0, 0, 5, 3, 4, 0]] and margin.tolist() == [2]


@given(SEEDS, st.floats(-3, 3), st.sampled_from([["photon"] * 3, ["muon", "muon", "jet"]]))
def test_symmetric_features_ignore_rotation_mirror_and_order(seed, angle, objects):
    momenta = np.random.default_rng(seed).normal(0, 100, (20, 3, 4))
    moved = momenta[:, [1, 0, 2]] * [1, 1, -1, -1]
    moved[..., 1:3] @= np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    before, after = (symmetric_features(x.reshape(20, 12), objects) for x in (momenta, moved))
    np.testing.assert_allclose(before, after, atol=1e-8)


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
