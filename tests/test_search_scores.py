"""Per-event scores, their calibration, and the compressed format."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from offaxis.events.compressed import read_compressed, write_compressed
from offaxis.events.store import write_events
from offaxis.events.table import Events
from offaxis.scores import mixture
from offaxis.scores.interface import ScoreChoice, from_state, model_class, to_state
from offaxis.search.folds import fold_of
from offaxis.search.over_density import OverDensity
from offaxis.search.per_topology import NEVER_SEEN, PerTopology
from offaxis.search.samples import sample_tracks
from offaxis.search.tracks import describe
from offaxis.stats.rank_p_values import p_values
from search_toys import SEARCH, TAGS, toy


@given(st.lists(st.integers(0, 9), min_size=1), st.lists(st.integers(0, 9)))
def test_p_value_counts_the_held_out_scores_as_high(scores, held_out):
    expected = [(1 + sum(h >= s for h in held_out)) / (1 + len(held_out)) for s in scores]
    assert list(p_values(np.array(scores), np.sort(held_out))) == expected


def test_mixture_follows_the_weights_and_gives_the_log_density():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(20_000, 3)) @ [[1, 0.5, 0], [0, 2, 0], [0, 1, 30]]
    truth = stats.multivariate_normal(cov=np.cov(features.T))
    weights = np.repeat([1.0, 0.0], len(features))
    model = mixture.Model.fit(np.vstack([features, features + 50]), weights, 1, components=1)
    assert np.std(from_state(to_state(model)).score(features) + truth.logpdf(features)) < 0.08


@pytest.mark.parametrize("name", ["pca", "mixture"])
def test_unseen_topology_outranks_all_and_says_why(name):
    rng = np.random.default_rng(1)
    ordinary = describe(toy("paper_toy", rng, 2000, signals={}), TAGS)
    model = PerTopology.fit(ordinary, [ScoreChoice(model_class(name), {})], 1)
    unseen, heavy = (
        describe(toy("paper_toy", rng, 0, {s: 5}), TAGS) for s in ("X6900_4mu", "X3872")
    )
    assert model.score(ordinary)[name].max() < model.score(unseen)[name].min() == NEVER_SEEN
    assert all("topology absent" in reason for reason in model.reasons(unseen))
    assert all("mass" in reason and "above all" in reason for reason in model.reasons(heavy))


@pytest.mark.parametrize(("scale", "factor"), [(1.0, 1.5), (1.001, 3)])
@pytest.mark.parametrize("signals", [None, {}], ids=["with signal", "without"])
def test_over_density_keeps_its_false_positive_rate(scale, factor, signals):
    rng = np.random.default_rng(1)
    events = toy("realistic_toy", rng, signals=signals, momentum_scale=scale)
    data = describe(events, TAGS)
    reference, held_out = (describe(toy("realistic_toy", rng, signals={}), TAGS) for _ in "ab")
    model = OverDensity.fit(data, reference)
    flagged = p_values(model.score(data)[0], np.sort(model.score(held_out)[0])) <= 1e-3
    typical = ~np.isin(events.columns["label"], SEARCH.signals("realistic_toy"))
    assert 1 / factor < flagged[typical].mean() / 1e-3 < factor


@pytest.mark.parametrize("stride", [1, 2, 3, 1000])
def test_folds_are_even_whatever_the_pattern_of_rows(stride):
    assert fold_of(np.arange(10_000) * stride, 2).mean() == pytest.approx(0.5, abs=0.02)


def test_weighted_reference_is_unweighted(tmp_path):
    events = toy("paper_toy", np.random.default_rng(1), 20_000, signals={})
    weights = np.where(events.counts == 2, 3.0, 1.0)
    write_events(tmp_path / "t.parquet", [replace(events, columns={"weight": weights})], {})
    sample = sample_tracks(tmp_path / "t.parquet", 8000, 10**9, np.random.default_rng(1), True)
    assert len(sample) == pytest.approx(8000, rel=0.05)
    assert np.mean(sample.counts == 2) == pytest.approx(0.75, abs=0.02)


@given(st.lists(st.integers(0, 12), max_size=30), st.floats(1e-6, 0.1), st.floats(1e-6, 0.1))
def test_compression_keeps_its_bounds(tmp_path_factory, counts, momentum_error, angle_error):
    rng, size = np.random.default_rng(len(counts)), sum(counts)
    columns = {
        "event": rng.integers(2**62, size=len(counts)),
        "weight": rng.normal(size=len(counts)),
    }
    momenta = rng.normal(size=(size, 3)) * 10 ** rng.uniform(-3, 4, (size, 1))
    kinds, charges = rng.choice([13, -211, 0, 1000822080], size), rng.integers(-2, 3, size)
    tracks = Events(np.array(counts, int), kinds, charges, momenta, rng.random(size, "f4"), columns)
    path = tmp_path_factory.mktemp("compressed") / "tracks.parquet"
    write_compressed(path, [tracks], momentum_error, angle_error)
    (restored,) = read_compressed(path)
    for name in ("counts", "pdg_id", "charge", "mass_gev", "columns"):
        np.testing.assert_equal(getattr(restored, name), getattr(tracks, name))
    before, after = np.linalg.norm(momenta, axis=1), np.linalg.norm(restored.momenta_gev, axis=1)
    assert np.all(np.abs(after / before - 1) <= momentum_error)
    turn = np.linalg.norm(restored.momenta_gev / after[:, None] - momenta / before[:, None], axis=1)
    assert np.all(turn <= np.sqrt(2) * angle_error)
