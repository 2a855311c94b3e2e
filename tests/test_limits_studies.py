"""Two further studies from one config, with channels, a background and cross terms; and the API."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pyhf
import pytest
from hepdata_validator.full_submission_validator import FullSubmissionValidator
from scipy import optimize

import offaxis
from muon_pairs import SIGMA_PB, best_limit_on_a, scan_rows, write_lhe, write_sheet
from offaxis.stats.eft.workspace import at_one_point
from support import ROOT, run_workflow

pytestmark = pytest.mark.xdist_group("studies")

LUMINOSITY_PER_AB = 0.5
COMMON = {
    "beams": ["e+", "e-"],
    "luminosities_per_ab": {0.24: [LUMINOSITY_PER_AB]},
    "selection": {"objects": ["muon-", "muon+"]},
    "replicas": 2,
    "toys": 1000,
    "coefficients": {"a": {"label": "c_{ℓe}/Λ^{2}", "unit": "TeV^-2", "dimension": 6}},
}
CHANNELS = {"central": {"cuts": ["abs(muon1.eta) < 1"]}, "rest": {"features": ["muon1.eta"]}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    write_lhe(folder / "one.lhe", 20_000, 1)
    write_lhe(folder / "two.lhe", 20_000, 2)
    write_lhe(folder / "taus.lhe", 8000, 3, [], sigma_pb=0.3)
    background = {"role": "background", "path": "taus.lhe", "process": "taus"}
    whole = {"samples": write_sheet(folder / "one.tsv", scan_rows("one.lhe"))}
    split = {"samples": write_sheet(folder / "two.tsv", [*scan_rows("two.lhe"), background])}
    split |= {"channels": CHANNELS, "methods": ["cells"], "cells": {"count": 8}}
    config = {"studies": {"whole": COMMON | whole, "split": COMMON | split}}
    run_workflow(folder, config, "split", "results/whole/limits.csv", "results/whole/study.json")
    return folder / "results"


def table(results, study, name):
    return pd.read_csv(results / study / f"{name}.csv")


@pytest.mark.parametrize("method", ["cells", "optimal"])
def test_an_asymmetry_is_measured_nearly_as_well_as_can_be(results, method):
    rows = table(results, "whole", "limits").query("operator == 'a' and significance == 2")
    plain, with_systematics = (row for row in rows.itertuples() if row.method == method)
    best = best_limit_on_a(LUMINOSITY_PER_AB, 2.5)
    print(method, plain.upper / best, plain.upper_error / best, with_systematics.upper / best)
    for end in (-plain.lower, plain.upper):
        assert best - 2 * plain.upper_error < end < 1.1 * best
    assert with_systematics.more_events > 100, "20,000 events stand for a million"
    assert plain.bins > 4 and plain.unit == "TeV^-2"
    assert float(plain.scale_tev) == pytest.approx(max(-plain.lower, plain.upper) ** -0.5, rel=1e-3)


def test_an_event_joins_one_channel_and_each_process_is_counted(results):
    steps = table(results, "split", "cutflow").groupby(["process", "channel"]).last()
    passed_pb = steps["cross_section_fb"].groupby("process").sum() / 1000
    edge = np.tanh(2.5)
    acceptance = 3 / 4 * (edge + edge**3 / 3)
    assert passed_pb.to_dict() == pytest.approx(
        {"main": SIGMA_PB * acceptance, "taus": 0.3 * acceptance}, rel=0.005
    )
    yields = table(results, "split", "yields").query("term == '1'")
    summed = yields.groupby(["process", "channel"])["cross_section_fb"].sum()
    np.testing.assert_allclose(summed, steps["cross_section_fb"], rtol=1e-4)


def test_channels_combine_to_a_tighter_limit(results):
    query = "operator == 'a' and significance == 2 and systematics == 'none'"
    upper = table(results, "split", "limits").query(query).set_index("channel")["upper"]
    assert upper["combined"] ** -2 == pytest.approx((upper[["central", "rest"]] ** -2).sum(), 0.01)


def test_the_api_gives_the_numbers_of_the_tables(results):
    likelihood = offaxis.load(results / "split").likelihood(0.24, "cells", systematics=True)
    query = "sqrt_s_tev == 'all' and operator == 'a' and order == 'quadratic'"
    rows = table(results, "split", "global").query(f"{query} and systematics == 'default'")
    fixed, profiled = rows[["lower", "upper"]].to_numpy().tolist()
    assert likelihood.interval("a") == pytest.approx(fixed, rel=1e-4)
    assert likelihood.interval("a", profile=["b"]) == pytest.approx(profiled, rel=1e-4)
    assert likelihood.significance({"a": fixed[1]}) == pytest.approx(2, rel=2e-3)
    model = offaxis.load_model(results / "whole/0.24tev/models/pca.npz")
    assert model.score(np.ones((3, 8), np.float32)).shape == (3,)
    with pytest.raises(offaxis.InputError, match="count twice"):
        likelihood + likelihood
    with pytest.raises(offaxis.InputError, match="There are a, b"):
        likelihood.interval("c")


def test_the_sum_of_two_studies_agrees_with_pyhf(results):
    split, whole = (offaxis.load(results / name) for name in ("split", "whole"))
    both = split.likelihood(0.24, "cells", True) + whole.likelihood(0.24, "pca", True)
    point = {"a": 0.03, "b": 0.01}
    binned = both.binned(list(point))
    values = np.array([*point.values()])
    workspace = pyhf.Workspace(at_one_point(binned, values, binned.expected(values)[0]))
    model = workspace.model()
    assert len(workspace.channels) == 3
    assert {"normalisation_main", "normalisation_taus", "muon_efficiency"} <= set(
        model.config.parameters
    )
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=1e-8))
    sm, signal = (
        pyhf.infer.mle.fixed_poi_fit(mu, workspace.data(model), model, return_fitted_val=True)[1]
        for mu in (0, 1)
    )
    print("pyhf", sm - signal, "ours", both.significance(point) ** 2)
    assert sm - signal == pytest.approx(both.significance(point) ** 2, rel=1e-3)


def test_profiled_limits_agree_with_a_slow_fit_to_the_yields(results):
    yields = table(results, "split", "yields")
    terms = yields.pivot_table("cross_section_fb", ["channel", "bin"], "term", "sum")
    terms *= 1000 * LUMINOSITY_PER_AB

    def squared_significance(a, b):
        values = pd.Series({"1": 1, "a": a, "b": b, "a*a": a * a, "a*b": a * b, "b*b": b * b})
        total = terms @ values
        return 2 * (total * np.log(total / terms["1"]) - total + terms["1"]).sum()

    def room(a):
        fits = [optimize.minimize_scalar(lambda b: squared_significance(a, b), x) for x in starts]
        return 4 - min(fit.fun for fit in fits)

    starts = [(-1e-3, 1e-3), (-2.001, -1.999)]  # the rate is the same at b = -2
    query = "operator == 'a' and others == 'profiled' and order == 'quadratic'"
    row = table(results, "split", "global").query(f"{query} and systematics == 'none'").iloc[0]
    slow = [optimize.brentq(room, 0, end) for end in (-0.02, 0.02)]
    assert [row["lower"], row["upper"]] == pytest.approx(slow, rel=0.01)
    query = query.replace("'a'", "'b'")
    row = table(results, "split", "global").query(f"{query} and systematics == 'none'").iloc[0]
    mirrored = [-2 - row["upper"], -2 - row["lower"]]
    assert json.loads(row["further_ranges"]) == pytest.approx(mirrored, abs=5e-4)


def test_tables_say_only_what_holds_for_this_study(results):
    text = (results / "split/limits.md").read_text()
    assert "Added backgrounds: taus" in text and "TeV<sup>−2</sup>" in text
    assert not re.search("TeV<sup>−4|CMS|tree level", text)
    assert "CMS" not in (results / "split/summary.json").read_text()
    assert "interference_fb" in table(results, "split", "parabolas")
    assert not list(results.rglob("split/**/pca.npz"))


def test_hepdatas_validator_passes(results):
    assert FullSubmissionValidator().validate(directory=str(results / "split/hepdata/submission"))
    assert FullSubmissionValidator().validate(
        archive=str(results / "split/hepdata/submission.tar.gz")
    )


def test_the_workspace_names_every_monomial(results):
    workspace = json.loads((results / "split/workspaces/0.24tev_coefficients.json").read_text())
    parameters = pyhf.Workspace(workspace).model().config.parameters
    assert {"a", "b", "a*a", "a*b", "b*b"} <= set(parameters)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_with_no_package(results, tmp_path):
    shutil.copy(results / "split/limits.tex", tmp_path)
    document = r"\documentclass{article}\begin{document}\input{limits}\end{document}"
    command = ["pdflatex", "-halt-on-error", document]
    run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert run.returncode == 0, run.stdout[-2000:]


def test_importing_the_package_loads_no_library():
    code = "import sys, offaxis; assert not {'numpy', 'pydantic', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT / "workflow", check=True)
