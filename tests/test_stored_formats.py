"""Files in every released format, which every later release must open."""

from dataclasses import replace

import numpy as np
import pytest

import offaxis
from offaxis import storage
from offaxis.errors import InputError
from offaxis.events.compressed import read_compressed
from offaxis.events.store import read_events
from offaxis.scores.interface import from_state
from offaxis.search.flagger import Batch
from search_toys import TAGS
from support import ROOT

STORED = ROOT / "tests/stored"


def test_an_event_table_of_version_1_opens_whole():
    events = read_events(STORED / "events_v1.parquet")
    assert len(events) == 20 and events.counts.sum() == 57
    assert events.four_momenta_gev[:, 0].sum() == pytest.approx(56257.062)
    assert events.columns["weight"].sum() == pytest.approx(0.001592876)
    assert events.columns["true_momenta_gev"].shape == (20, 9)


def test_models_of_version_1_give_the_scores_that_they_gave():
    stored = storage.load_bundle(STORED / "scores_v1.npz")
    assert len(stored["models"]) == 3
    for model in stored["models"]:
        scores = from_state(model["state"]).score(stored["probe"])
        assert scores == pytest.approx(model["scores"], rel=1e-4, abs=1e-6)


def test_a_file_from_a_later_release_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        storage.save_bundle(tmp_path / "model.npz", {})
    with pytest.raises(InputError, match="format version 99"):
        storage.load_bundle(tmp_path / "model.npz")


@pytest.mark.parametrize("name", ["pca", "cells", "cut_based", "optimal", "learned"])
def test_limit_models_of_version_1_give_the_bins_that_they_gave(name):
    stored = np.load(STORED / "assigned_v1.npz")
    bins = offaxis.load_model(STORED / f"{name}_v1.npz").assign(stored["probe"])
    assert np.ravel(bins).tolist() == stored[name].ravel().tolist()


def test_a_search_model_and_compressed_tracks_of_version_1_give_what_they_gave():
    stored = np.load(STORED / "flagged_v1.npz")
    (tracks,) = read_compressed(STORED / "tracks_v1.parquet")
    np.testing.assert_allclose(tracks.four_momenta_gev, stored["four_momenta_gev"], rtol=1e-9)
    np.testing.assert_array_equal(tracks.pdg_id, stored["pdg_id"])

    (flagger,) = offaxis.load_model(STORED / "search_v1.npz").flaggers
    batch = Batch.of(tracks, TAGS)
    scores, p_values = flagger.evaluate(batch)
    assert len(scores) == 6 and len(flagger.reasons("hybrid", batch)) == len(tracks)
    for method in scores:
        np.testing.assert_allclose(scores[method], stored[f"score_{method}"], rtol=1e-3)
        np.testing.assert_allclose(p_values[method], stored[f"p_{method}"])
    np.testing.assert_allclose(flagger.paper.encode(batch.padded), stored["latent"], atol=1e-4)


@pytest.mark.parametrize("towards", [-np.inf, np.inf])
def test_a_model_gives_the_same_p_values_on_a_processor_that_rounds_differently(towards):
    (tracks,) = read_compressed(STORED / "tracks_v1.parquet")
    (flagger,) = offaxis.load_model(STORED / "search_v1.npz").flaggers
    rounded = {"hybrid": np.nextafter(flagger.held_out["hybrid"], towards)}
    elsewhere = replace(flagger, held_out=flagger.held_out | rounded)
    p_values = elsewhere.evaluate(Batch.of(tracks, TAGS))[1]["hybrid"]
    np.testing.assert_allclose(p_values, np.load(STORED / "flagged_v1.npz")["p_hybrid"])
