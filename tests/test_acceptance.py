"""Generator cuts and the focus on a study's channels must lose no event that a channel takes."""

import numpy as np
import pytest

from offaxis.config.study import GeneratorCuts as TrainingCuts
from offaxis.config.study import Selection
from offaxis.events.kinematics import to_cartesian
from offaxis.events.table import Events
from offaxis.limits.acceptance import Acceptance, Margins, generator_region
from offaxis.limits.selection import Selector
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.amplitudes.importance import Importance
from offaxis.simulate.generator_cuts import GeneratorCuts
from user_samples import DETECTOR

CODES = [13, -13, 22, 22]
MARGINS = Margins(DETECTOR, is_builtin=True)


def scattered(size=40_000):
    rng = np.random.default_rng(1)
    pt, eta, phi = rng.uniform([10, -3, -np.pi], [100, 3, np.pi], (4 * size, 3)).T
    momenta = to_cartesian(pt, eta, phi).astype(np.float32)
    codes, charges = np.tile(CODES, size), np.tile([-1, 1, 0, 0], size)
    return Events(np.full(size, 4), codes, charges, momenta, np.zeros(4 * size, np.float32))


def entries(selection, margins=MARGINS, training=None, codes=CODES):
    return GeneratorCuts([generator_region(selection, 1, margins, training)]).entries([codes])


@pytest.mark.parametrize(
    ("objects", "cuts"),
    [
        (["muon-", "muon+"], ["muon1.pt > 60", "abs(muon2.eta) < 1"]),
        (["muon", "muon"], ["30 < muon2.pt < 80 and 1 > abs(muon2.eta)", "pt(muon1) >= 20"]),
        (["photon", "missing"], ["photon1.pt > 70 or missing.pt > 50"]),
        (["photon", "photon"], ["not photon1.pt > 50", "photon2.pt < 40", "photon1.eta < 1"]),
        (["lepton", "photon"], ["lepton1.pt > 50", "photon1.pt > 50", "count(photon) == 1"]),
    ],
)
def test_generator_cuts_keep_every_event_that_is_selected(objects, cuts):
    selection, events = Selection(objects, min_delta_r=0.4, cuts=cuts), scattered()
    acceptance = Acceptance([Selector(selection, 1, True)], DETECTOR, keeps_truth=False)
    _, is_wanted = acceptance(events, np.random.default_rng(2))
    # Spare particles closer than the isolation cone are cut by design, so that is switched off.
    generator = GeneratorCuts([generator_region(selection, 1, MARGINS)], isolation_delta_r=0)
    momenta = events.four_momenta_gev.reshape(-1, 4, 4).transpose(1, 2, 0)
    passes = generator.passes(CODES, momenta, ())
    assert is_wanted.sum() > 500
    assert passes[is_wanted].mean() > 0.999


def test_plain_cuts_on_all_particles_of_a_kind_reach_the_run_card():
    cuts = ["muon1.pt > 50", "muon2.pt > 30", "abs(muon1.eta) < 1", "abs(muon2.eta) < 2"]
    found = entries(Selection(["muon-", "muon+"], cuts=cuts))
    assert 27 < found["ptl"] < 30 and 2 < found["etal"] < 2.05
    assert (found["pta"], found["etaa"]) == (10, -1)


def test_a_delphes_card_may_see_further_forward_than_the_built_in_detector():
    selection = Selection(["photon", "photon"], max_abs_eta=4)
    assert entries(selection)["etaa"] == 2.5
    assert 4 < entries(selection, Margins(DETECTOR, is_builtin=False))["etaa"] < 4.05


def test_selected_taus_and_jets_are_generated_below_their_cut():
    found = entries(Selection(["tau", "jet"], min_pt_gev=8), codes=[15, -15, 1, -1])
    assert (found["ptl"], found["ptj"]) == (4, 4)


def test_the_training_sample_holds_the_fit_region():
    training = TrainingCuts(10, 2.5, 0.4)
    paper = Selection(["photon"] * 2, min_pt_over_beam=0.1, min_delta_r=0.4)
    soft = Selection(["photon"] * 2, min_pt_gev=5)
    assert entries(paper, training=training, codes=[22, 22]) == {
        "pta": 10,
        "etaa": 2.5,
        "draa": 0.4,
    }
    assert entries(soft, training=training, codes=[22, 22]) == entries(soft, codes=[22, 22])


@pytest.mark.parametrize(("wanted", "share"), [(0, 1), (1, 0.75), (100, 0.15), (950, 0.05)])
def test_unwanted_events_get_a_bounded_share_and_never_none(wanted, share):
    weights, is_wanted = np.ones((1, 1000)), np.arange(1000) < wanted
    importance = Importance.of(weights, is_wanted, 0, Focus(0.8))(weights, is_wanted)
    assert importance[~is_wanted].sum() / importance.sum() == pytest.approx(share, abs=0.001)
