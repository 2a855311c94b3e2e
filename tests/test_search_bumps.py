"""The whole scan, on toys whose truth is known and on simulated hadrons."""

from dataclasses import replace

import numpy as np
import pytest

import offaxis
from offaxis.events.table import concatenate
from offaxis.search.axes import SLICES
from offaxis.search.dalitz import dalitz_table
from offaxis.search.scan_files import common_tables
from offaxis.search.scan_tables import events_in_bumps, status
from search_toys import anonymous, decays_of, misidentified, scan, selected, unknown, with_losses


def state(mass_gev, width_gev, *products):
    return {"mass_gev": mass_gev, "width_gev": width_gev, "to": list(products)}


def continuum(*products):
    return {"above_threshold": {"shape": 2.5, "scale_gev": 0.4}, "to": list(products)}


DECAYS = {
    "zc": state(3.887, 0.028, "jpsi", "pi+"),
    "y_zc": state(4.222, 0.049, "zc", "pi-"),
    "y": state(4.222, 0.049, "jpsi", "pi+", "pi-"),
    "pc": state(4.312, 0.01, "jpsi", "p+"),
    "l1520": state(1.519, 0.016, "p+", "K-"),
    "lb_pc": state(5.6196, 0, "pc", "K-"),
    "lb_l1520": state(5.6196, 0, "jpsi", "l1520"),
    "lb": state(5.6196, 0, "jpsi", "p+", "K-"),
    "chi1": state(3.5107, 0, "jpsi", "gamma"),
    "chi2": state(3.5562, 0.002, "jpsi", "gamma"),
    "psi_chi1": state(3.6861, 0, "chi1", "gamma"),
    "psi_chi2": state(3.6861, 0, "chi2", "gamma"),
    "jpsi_2gamma": continuum("jpsi", "gamma", "gamma"),
    "f2": state(1.2754, 0.187, "pi+", "pi-"),
    "on_rho": state(0.70, 0.002, "pi+", "pi-"),
    "on_f2": state(1.24, 0.002, "pi+", "pi-"),
    "phi": state(1.0195, 0.004, "K+", "K-"),
    "d0": state(1.8648, 0, "K-", "pi+"),
    "two_pions": continuum("pi+", "pi-"),
}


def named(result):
    """The most significant bump of each name."""
    return {bump.known_as: bump for bump in reversed(result.hunt.bumps) if bump.states}


def explanations(result):
    return " | ".join(bump.explanation for bump in result.hunt.bumps)


@pytest.mark.parametrize(
    ("counts", "states", "parent"),
    [
        ({"y_zc": 2000, "y": 4000, "continuum_jpsi2pi": 3000}, ["Zc(3900)"], "psi(4230)"),
        ({"lb_pc": 1000, "lb_l1520": 2000, "lb": 8000}, ["Pc(4312)+", "Lambda(1520)"], "Lambda_b0"),
        (
            {"psi_chi1": 2000, "psi_chi2": 1000, "jpsi_2gamma": 1000},
            ["chi_c1(1P)", "chi_c2(1P)"],
            "psi(2S)",
        ),
    ],
)
def test_states_in_sub_systems_are_found_with_their_parents(counts, states, parent):
    result = scan(decays_of(counts, DECAYS))
    found = named(result)
    assert found.keys() == {*states, parent, "J/psi"}
    assert all(found[name].global_sigma > 5 and found[name].parent == parent for name in states)
    assert not unknown(result)


def test_an_unknown_state_is_kept_and_its_dalitz_plot_shows_it():
    result = scan(decays_of({"lb_pc": 2000}, DECAYS), ["Pc(4312)"])
    (found,) = unknown(result)
    assert found.peak.mass_gev == pytest.approx(4.312, abs=0.002) and found.parent == "Lambda_b0"
    cells = dalitz_table(result.neighbourhoods)
    assert set(zip(cells["x"], cells["y"], strict=True)) == {("J/psi p+", "J/psi K-")}
    fullest = cells.loc[cells["events"].idxmax()]
    assert np.sqrt(fullest["x_low_gev2"]) == pytest.approx(4.312, abs=0.015)
    assert cells["events"].sum() == pytest.approx(0.95 * 2000, rel=0.04)


def test_a_slice_discovers_what_the_whole_spectrum_only_hints_at():
    background = decays_of({"continuum_jpsi2pi": 2000})
    signal = decays_of({"X3872_rho": 300})
    pions = signal.four_momenta_gev.reshape(-1, 4, 4)[:, 2:].sum(axis=1)
    is_heavy = pions[:, 0] ** 2 - (pions[:, 1:] ** 2).sum(axis=1) > 0.68**2
    (found,) = unknown(
        scan(concatenate([background, signal.keep_events(is_heavy).slice(0, 36)]), ["X(3872)"])
    )
    assert found.axis.family == SLICES and found.global_sigma > 5
    assert found.peak.mass_gev == pytest.approx(3.8716, abs=0.005)


def test_an_event_with_two_entries_in_a_peak_counts_once():
    pions = decays_of({"on_f2": 40, "two_pions": 400}, DECAYS)
    clone = np.tile([0, 1, 1], len(pions)) + 2 * np.repeat(np.arange(len(pions)), 3)
    fields = ("pdg_id", "charge", "momenta_gev", "mass_gev")
    cloned = replace(
        pions, counts=pions.counts + 1, **{x: getattr(pions, x)[clone] for x in fields}
    )
    (single,) = unknown(scan(pions))
    double = next(x for x in scan(cloned).hunt.bumps if x.axis.system == single.axis.system)
    assert double.entries_per_event == 2
    assert 0.6 < double.local_sigma / single.local_sigma < 1.1


@pytest.mark.parametrize(
    ("wide", "narrow", "mass_gev"), [("rho", "on_rho", 0.7), ("f2", "on_f2", 1.24)]
)
def test_a_narrow_state_on_a_wide_one_is_unknown(wide, narrow, mass_gev):
    (found,) = unknown(scan(decays_of({wide: 20_000, narrow: 600}, DECAYS)))
    assert found.peak.mass_gev == pytest.approx(mass_gev, abs=0.003)


def test_muons_taken_for_pions_make_a_reflection():
    result = scan(misidentified(decays_of({"jpsi": 30_000, "continuum_2mu": 5000}), 13, 211, 0.01))
    assert not unknown(result)
    assert "J/psi -> 2mu, with mu taken for pi" in explanations(result)


def test_a_state_that_the_data_does_not_show_can_be_the_source():
    result = scan(misidentified(decays_of({"phi": 1000}, DECAYS, min_pt_gev=0), 321, 13, 1))
    assert not unknown(result)
    assert "phi -> 2K, with K taken for mu" in explanations(result)


def test_a_reflection_of_a_cascade_gets_no_wrong_name():
    decays = {
        "d_plus": state(1.8697, 0, "K-", "pi+", "pi+"),
        "d_star": state(2.0103, 0, "d0", "pi+"),
    }
    events = decays_of({"d_plus": 8000, "d_star": 4000}, DECAYS | decays)
    result = scan(misidentified(events, 321, 211, 0.05))
    assert named(result).keys() == {"D+", "D*(2010)+", "D0"} and not unknown(result)


def test_lost_tracks_make_no_unknown_state():
    result = scan(with_losses(decays_of({"psi2s": 30_000}), 0.02))
    assert not unknown(result) and named(result).keys() == {"J/psi", "psi(2S)"}


def test_a_peak_that_a_lost_photon_leaves_is_explained():
    events = decays_of({"psi_chi1": 3000}, DECAYS)
    is_chis_photon = np.arange(len(events.pdg_id)) % 4 == 2
    result = scan(events.keep_particles(~(is_chis_photon & (events.event_index % 2 == 0))))
    assert not unknown(result) and named(result).keys() == {"J/psi", "psi(2S)", "chi_c1(1P)"}


def test_tracks_with_no_identity_get_the_right_hypothesis():
    result = scan(anonymous(decays_of({"d0": 300, "two_pions": 1000}, DECAYS)))
    assert not unknown(result)
    assert [(name, bump.axis.decay) for name, bump in named(result).items()] == [("D0", "1pi 1K")]


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("starlight_rho", {"rho"}),
        ("starlight_rho_phi_jpsi", {"rho", "phi", "J/psi"}),
        ("pythia_psi2s", {"J/psi", "psi(2S)"}),
        ("pythia_central_diffraction", {"K0S", "Lambda", "K*(892)0", "phi", "rho"}),
    ],
)
def test_simulated_hadrons_are_named(shared, file, names):
    result = scan(offaxis.read_events(shared / f"samples/tracks/{file}.parquet"))
    assert named(result).keys() == names and not unknown(result)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.keep_events(x.counts < 0),
        lambda x: replace(x, charge=0 * x.charge),
        lambda x: replace(x, columns={"weight": np.resize([2.0, 0.5, 1.0], len(x))}),
        lambda x: replace(
            x, counts=x.counts.reshape(-1, 5).sum(axis=1), columns={"weight": np.ones(len(x) // 5)}
        ),
    ],
    ids=["no event", "no charges", "weights", "crowded"],
)
def test_odd_samples_give_their_tables_and_no_unknown_state(change):
    events = change(decays_of({"psi2s": 1000, "continuum_2mu2pi": 500}))
    result = scan(events)
    tables = common_tables(result.hunt, status(result.hunt, result.events), None)
    assert not unknown(result) and ("J/psi" in named(result)) == bool(len(events))
    assert len(tables["bumps"]) == len(result.hunt.bumps)
    assert len(events_in_bumps(result, [selected(events)])) >= 0.8 * len(events)


def test_two_peaks_do_not_stand_in_for_the_end_of_a_phase_space():
    """In these events they did, at 4.2 sigma: neither could be dropped without the other."""
    rng = np.random.default_rng(187)
    rng.random()
    events = decays_of({"psi2s": 712, "continuum_2mu2pi": 356}, rng=rng)
    weights = np.resize([2.0, 0.5, 1.0], len(events))
    result = scan(replace(events, columns={"weight": weights}))
    assert not unknown(result, sigma=2) and named(result).keys() == {"J/psi", "psi(2S)"}


def test_photons_alone_are_searched():
    decays = {"pi0": state(0.135, 0, "gamma", "gamma"), "pair": continuum("gamma", "gamma")}
    assert named(scan(decays_of({"pi0": 300, "pair": 1000}, decays))).keys() == {"pi0"}
