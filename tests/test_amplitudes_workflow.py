"""Studies whose events come from MadGraph's amplitudes, from the config to the tables."""

import numpy as np
import pandas as pd
import pytest

from small_studies import csv_files
from support import run_workflow

pytestmark = [pytest.mark.external, pytest.mark.xdist_group("amplitudes")]

QUICK = {"replicas": 2, "toys": 1000, "events": {"training": 10_000, "scan": 80_000}}
TWO_CHANNELS = {
    **QUICK,
    "beams": ["e+", "e-"],
    "isr": True,
    "energies_tev": [0.5],
    "luminosities_per_ab": {0.5: [1]},
    "operators": ["T0", "T8"],
    "methods": ["pca", "cells"],
    "cells": {"count": 32},
    "generator": "madgraph",
    "madgraph": {
        "process": "e+ e- > a a a NP<=1",
        "backgrounds": {"neutrinos": "e+ e- > vm vm~ a a", "closed": "e+ e- > t t~ z h"},
        "detector": "builtin",
        "events_per_job": 40_000,
    },
    "selection": {"min_pt_gev": 25, "min_delta_r": 0.4},
    "channels": {
        "three": {"objects": ["photon"] * 3},
        "two": {"objects": ["photon", "photon", "missing"], "cuts": ["missing.pt > 30"]},
    },
}


def selected_fb(folder, study):
    """After the last cut, by channel and process."""
    cutflow = pd.read_csv(folder / "results" / study / "cutflow.csv")
    return cutflow.groupby(["channel", "process"]).cross_section_fb.last()


@pytest.fixture(scope="module")
def two_channels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amplitudes")
    run_workflow(folder, {"studies": {"mine": TWO_CHANNELS}}, "mine")
    return folder


def test_every_process_feeds_every_channel_that_it_can_reach(two_channels):
    found = selected_fb(two_channels, "mine")
    reached = {("three", "main"), ("two", "main"), ("two", "neutrinos")}
    assert set(found[found > 0].index) == reached


def test_the_tables_are_the_same_on_any_number_of_cores(two_channels, tmp_path):
    run_workflow(tmp_path, {"studies": {"mine": TWO_CHANNELS}}, "mine", cores=2)
    assert csv_files(tmp_path) == csv_files(two_channels)


@pytest.mark.parametrize("detector", ["builtin", "delphes"])
def test_three_photons_agree_with_the_built_in_generator(tmp_path, detector):
    study = {
        **QUICK,
        "energies_tev": [3],
        "operators": ["T0", "T9"],
        "methods": ["cut_based"],
        "baseline": "cut_based",
        "isr": True,
        "polarisations": [[0.8, -0.8]],
    }
    table, rows = "results/triphoton/parabolas.csv", []
    for generator in ("builtin", "madgraph"):
        config = {"triphoton": study | {"generator": generator}, "madgraph": {"detector": detector}}
        run_workflow(tmp_path, config, table)
        rows.append(pd.read_csv(tmp_path / table))
    terms = [x for x in rows[0] if f"{x}_error" in rows[0]]
    assert len(terms) == 3 and {"generator", "cut_based"} <= set(rows[1].selection)
    for term in terms:
        error = np.hypot(*(each[f"{term}_error"] for each in rows))
        assert (abs(rows[0][term] - rows[1][term]) < 3 * error + 0.005 * rows[0][term]).all()


def test_aiming_at_a_rare_selection_keeps_the_cross_section_and_shrinks_its_error(tmp_path):
    """Beside a channel that takes all the rest, the rare one gets few of the events."""
    rare = {"cuts": ["mass(all) > 700"]}
    channels = {"aimed": {"rare": rare}, "spread": {"rare": rare, "rest": {"cuts": []}}}
    study = {**QUICK, "operators": ["T0"], "methods": ["pca"], "generator": "madgraph"}
    study |= {"energies_tev": [1], "luminosities_per_ab": {1: [1]}}
    study["madgraph"] = {"process": "e+ e- > vm vm~ a a NP<=1", "detector": "builtin"}
    study["selection"] = {"objects": ["photon"] * 2, "min_pt_gev": 20}
    config = {"studies": {name: study | {"channels": own} for name, own in channels.items()}}
    run_workflow(tmp_path, config, *(f"results/{name}/cutflow.csv" for name in channels))
    aimed, spread = (
        pd.read_csv(tmp_path / f"results/{name}/cutflow.csv").query("channel == 'rare'").iloc[-1]
        for name in channels
    )
    assert aimed.cross_section_fb == pytest.approx(spread.cross_section_fb, abs=3 * spread.error_fb)
    assert aimed.error_fb < spread.error_fb / 2


def test_a_process_line_that_leaves_out_the_operators_is_refused(tmp_path):
    config = {"triphoton": {"generator": "madgraph"}, "madgraph": {"process": "e+ e- > a a a NP=0"}}
    run = run_workflow(tmp_path, config, "results/madgraph/compiled/process.pickle", check=False)
    assert run.returncode != 0 and "Allow their coupling order" in run.stdout
