"""The search as a user runs it: both toys at full size, and real CMS data."""

import numpy as np
import pandas as pd
import pytest

from offaxis.errors import InputError
from offaxis.events.compressed import read_compressed
from offaxis.events.store import read_events
from offaxis.search.tracks import event_masses_gev
from search_toys import search_with
from support import run_workflow

pytestmark = pytest.mark.xdist_group("search")
NO_TOYS = {"paper_toy": None, "realistic_toy": None}


def table(folder, dataset, name):
    return pd.read_csv(folder / "results" / "search" / dataset / f"{name}.csv")


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toys")
    changes = {"realistic_toy": {"injection": {"events": [10, 100], "trials": 2}}}
    targets = ["paper_toy/performance.csv"]
    targets += [
        f"realistic_toy/{n}.csv"
        for n in ("performance", "compression", "figures/discovery", "figures/mse")
    ]
    run_workflow(
        folder, {"search": {"datasets": changes}}, *(f"results/search/{t}" for t in targets)
    )
    return folder


@pytest.fixture(scope="module")
def cms(tmp_path_factory, shared):
    folder = tmp_path_factory.mktemp("cms")
    files = {"dimuon": "dimuon_2010_50k.csv.gz", "tiny": "4mu_2012.csv"}
    datasets = {
        k: {"data": str(shared / "samples/cms" / v), "particle": "muon"} for k, v in files.items()
    }
    datasets["tiny"]["cuts"] = ["count(muon+) == 2", "M > 200"]
    run = run_workflow(folder, {"triphoton": None, "search": {"datasets": NO_TOYS | datasets}})
    return folder, run.stdout


def test_paper_is_reproduced_and_beaten(toys):
    rows = table(toys, "paper_toy", "performance").set_index(["method", "signal"]).sort_index()
    paper = rows.loc["paper_autoencoder"]
    assert paper["efficiency"][["X6900_4mu", "X6900_5track"]].min() >= 0.9
    assert paper["efficiency"]["X3872"] < 0.01
    assert paper["false_positive_rate"].max() < 1e-3
    assert rows.loc["hybrid", "efficiency"].min() >= 0.95


def test_one_score_finds_all_signals_in_a_continuum(toys):
    rows = table(toys, "realistic_toy", "performance")
    assert (rows.query("method == 'over_density'")["efficiency"] >= 0.9).sum() == 3
    calibrated = rows.query("method != 'paper_autoencoder'")["false_positive_rate"]
    assert calibrated.between(1e-3 / 1.5, 1.5e-3).all()


def test_flagged_events_agree_with_the_labels_and_the_performance(toys):
    events = read_events(toys / "results/search/realistic_toy/events/data.parquet")
    flagged = table(toys, "realistic_toy", "flagged")
    np.testing.assert_allclose(
        flagged["mass_gev"], event_masses_gev(events)[flagged["event"]], rtol=1e-5
    )
    assert flagged["reason"].notna().all()
    labels = events.columns["label"]
    for row in table(toys, "realistic_toy", "performance").itertuples():
        found = labels[flagged["event"][flagged["method"] == row.method]] == row.signal
        assert found.sum() == round(row.efficiency * (labels == row.signal).sum())


def test_signal_in_training_blunts_the_scores(toys):
    rows = table(toys, "paper_toy", "contamination").query("signal == 'X3872'")
    assert len(rows) == 3
    assert (rows["efficiency_trained_on_data"] < rows["efficiency_trained_on_reference"]).all()


def test_blind_scan_finds_the_exotic_states_and_lists_their_events(toys):
    bumps = table(toys, "realistic_toy", "bumps").query("global_sigma > 3")
    assert set(bumps["known_as"].dropna()) == {"J/psi", "psi(2S)"}
    unknown = bumps[bumps["known_as"].isna()].sort_values("mass_gev")
    assert (np.abs(unknown["mass_gev"] - [3.8716, 6.9, 6.9]) < [0.01, 0.02, 0.02]).all()
    assert (unknown["global_sigma"] > 5).all()
    listed = table(toys, "realistic_toy", "bump_events")["bump"].value_counts()
    assert list(listed[bumps["bump"]]) == list(bumps["observed"])


def test_injection_rises_from_nothing_to_discovery(toys):
    curve = table(toys, "realistic_toy", "injection").query("signal == 'X3872'")
    assert list(curve["discovered"]) == [0, 1]


def test_bounded_compression_beats_the_latent_code(toys):
    modes = table(toys, "realistic_toy", "compression").set_index("mode")
    assert modes["compression_ratio"]["paper_latent"] == pytest.approx(2.5, abs=0.15)
    assert modes["shift_over_resolution"]["paper_latent"] > 10
    assert modes["shift_over_resolution"]["bounded"] < 0.25
    file = toys / "results/search/realistic_toy/compressed/tracks.parquet"
    assert 84 * sum(map(len, read_compressed(file))) / file.stat().st_size > 6.5


def test_cms_resonances_are_found_and_named(cms):
    bumps = table(cms[0], "dimuon", "bumps")
    named = bumps.query("global_sigma > 3").set_index("known_as")["mass_gev"]
    for name, mass in {
        "J/psi": 3.0969,
        "psi(2S)": 3.6861,
        "Upsilon(1S)": 9.4604,
        "Z": 91.188,
    }.items():
        assert named[name] == pytest.approx(mass, rel=0.01)
    assert not (bumps["global_sigma"][bumps["known_as"].isna()] > 5).any()
    channels = table(cms[0], "dimuon", "channels").set_index("channel")
    assert channels["status"]["2mu Q=2"] == "searched"


def test_training_on_the_data_flags_the_nominal_share(cms):
    counts = table(cms[0], "dimuon", "flagged")["method"].value_counts()
    assert counts[["autoencoder", "mixture", "hybrid"]].between(25, 85).all()  # 50 ± 10 expected


def test_the_states_are_printed_first_and_lead_the_report(cms):
    assert cms[1].index("Known states found: J/psi") < cms[1].rindex("steps (")
    page = (cms[0] / "results/report.html").read_text()
    order = ["<h3>Search in dimuon", "Figure: bump fits", "Table: flagged", "Figure: network"]
    assert sorted(order, key=page.index) == order


def test_the_cut_flow_counts_with_the_files_own_columns(cms, shared):
    rows = pd.read_csv(shared / "samples/cms/4mu_2012.csv")
    is_neutral = rows[["Q1", "Q2", "Q3", "Q4"]].sum(axis=1) == 0
    flow = table(cms[0], "tiny", "cutflow").set_index("cut")["events"]
    assert flow["all"] == len(rows) and flow["count(muon+) == 2"] == is_neutral.sum()
    assert flow["M > 200"] == (is_neutral & (rows["M"] > 200)).sum() > 0


def test_small_sample_says_so(cms):
    assert "Too few events to search" in cms[1]
    assert "Warning: too few events to flag" in cms[1]
    assert not table(cms[0], "tiny", "status")["done"].any()
    assert table(cms[0], "tiny", "bumps").empty


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datasets": {"../up": {"data": "x"}}}, "folder's name"),
        ({"datasets": {"a": {"date": "x"}}}, "Did you mean 'data'"),
        ({"datasets": {"a": {"particle": "muon"}}}, "a.data: it has no default"),
        ({"datasets": {"a": {"data": __file__, "reference": __file__}}}, "reference is the data"),
        ({"datasets": {"paper_toy": {"events": 10**9}}}, "less than or equal to 20000000"),
        ({"datasets": {"paper_toy": {"signals": {"X3827": 0.1}}}}, "'X3827' is not defined"),
        ({"datasets": {"paper_toy": {"signals": {"jpsi": 0.1}}}}, "both typical and a signal"),
        ({"decays": {"jpsi": {"to": ["psi2s", "mu+"]}}}, "decays to itself"),
        ({"decays": {"jpsi": {"mass_gev": None}}}, "exactly one of"),
        ({"datasets": {"paper_toy": {"cuts": ["pt(all) < 0.1 GeV"]}}}, "paper_toy.cuts: in 'pt"),
        ({"datasets": {"paper_toy": {"cuts": ["chi2 < 4"]}}}, "a toy has no column chi2"),
        ({"datasets": {"paper_toy": {"blind_to": ["X(3827)"]}}}, r"Did you mean X\(3872\)"),
        ({"datasets": {"a": {"data": __file__, "final_state": "2mu"}}}, "it is for histograms"),
        ({"known_states": {"Y": {"mass_gev": 5}}}, "Give its `mass_gev` and `topologies`"),
        ({"known_states": {"Y": {"topologies": ["mu mu"]}}}, "is not a topology"),
        ({"scores": {"forest": {}}}, "forest"),
        ({"scores": {"mixture": None, "autoencoder": None}}, "at least one"),
    ],
)
def test_bad_config_is_explained(changes, message):
    with pytest.raises(InputError, match=message):
        search_with(changes)
