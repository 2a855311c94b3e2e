"""A histogram gives the same answer through the workflow and through `find_peaks`."""

import importlib

import numpy as np
import pandas as pd
import pytest
import uproot
from threadpoolctl import threadpool_info, threadpool_limits

import offaxis
from spectrum_toys import EDGES, falling, gaussian
from support import run_workflow

pytestmark = pytest.mark.xdist_group("histograms")
MEAN = falling(20_000) + gaussian(900, 3.0969, 0.03) + gaussian(300, 4.7, 0.03)
COUNTS = np.random.default_rng(1).poisson(MEAN)
WEIGHT = 0.25


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("histograms")
    table = pd.DataFrame({"low_gev": EDGES[:-1], "high_gev": EDGES[1:], "events": COUNTS})
    table.to_csv(folder / "table.csv", index=False)
    with uproot.recreate(folder / "th1.root") as file:
        file["mass"] = COUNTS.astype(float), EDGES
    errors = WEIGHT * np.sqrt(COUNTS)
    columns = {"M [MeV]": 500 * (EDGES[1:] + EDGES[:-1]), "Events": WEIGHT * COUNTS}
    weighted = pd.DataFrame(columns | {"stat +": errors, "stat -": -errors}).to_csv(index=False)
    (folder / "hepdata.csv").write_text(f"#: name: Table 1\n\n{weighted}")
    files = {"table": "table.csv", "th1": "th1.root", "hepdata": "hepdata.csv"}
    datasets = {"paper_toy": None, "realistic_toy": None}
    datasets |= {name: {"data": file} for name, file in files.items()}
    targets = [f"results/search/{name}/bumps.csv" for name in files]
    targets.append("results/search/table/figures/upper_limits.png")
    run_workflow(folder, {"search": {"datasets": datasets}}, *targets)
    return folder / "results" / "search"


@pytest.mark.parametrize(("name", "weight"), [("table", 1), ("th1", 1), ("hepdata", WEIGHT)])
def test_workflow_and_function_agree(results, name, weight):
    ours = offaxis.find_peaks(EDGES, weight * COUNTS, weight**2 * COUNTS)
    written = pd.read_csv(results / name / "bumps.csv", keep_default_na=False)
    assert list(written) == list(ours)
    assert list(written["known_as"]) == list(ours["known_as"])
    assert list(written["known_as"][:2]) == ["J/psi", ""]
    numbers = ["mass_gev", "width_gev", "excess", "excess_error", "global_sigma"]
    np.testing.assert_allclose(written[numbers], ours[numbers], rtol=1e-4)
    assert written["excess"][0] == pytest.approx(900 * weight, abs=2 * written["excess_error"][0])


def test_limits_stand_above_a_peaks_yield_and_in_their_band_elsewhere(results):
    limits = pd.read_csv(results / "table" / "upper_limits.csv")
    assert np.interp(4.7, limits["mass_gev"], limits["observed_events"]) > 300
    band = limits["expected_minus_2_sigma"], limits["expected_plus_2_sigma"]
    assert limits["observed_events"].between(*band).mean() > 0.8


def test_the_fit_takes_one_thread_and_gives_the_others_back(monkeypatch):
    module, during = importlib.import_module("offaxis.search.find_peaks"), set()
    scan = module.scan_histogram

    def threads():
        return {pool["num_threads"] for pool in threadpool_info()}

    def watched(*arguments):
        during.update(threads())
        return scan(*arguments)

    monkeypatch.setattr(module, "scan_histogram", watched)
    with threadpool_limits(2):
        before = threads()
        offaxis.find_peaks(EDGES, COUNTS)
        assert during == {1} and threads() >= before
