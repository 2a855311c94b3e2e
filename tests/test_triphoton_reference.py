"""The study at full statistics, against published and independently calculated numbers."""

import json
import re

import numpy as np
import pandas as pd
import pyhf
import pytest

from offaxis.limits.rows import read_rows
from published import CEILING_GAINS, LIMITS, SCAN_POINTS
from support import ROOT, run_workflow

pytestmark = pytest.mark.xdist_group("triphoton_reference")

PAPER_CUTS = {3: 4.2, 10: 4.8, 14: 4.8, 30: 4.8}
README = (ROOT / "README.md").read_text()
POINT = ["sqrt_s_tev", "operator"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    methods = ["cut_based", "pca", "cells", "optimal"]
    config = {"methods": methods, "pca": {"cuts": PAPER_CUTS}, "replicas": 3, "toys": 1000}
    tables = ("limits", "parabolas", "standardisation", "blind_directions")
    targets = [f"results/triphoton/{name}.csv" for name in tables]
    targets.append("results/triphoton/workspaces/3tev.json")
    run_workflow(folder, {"triphoton": config}, *targets)
    return folder / "results/triphoton"


def table(study, name):
    return pd.read_csv(study / f"{name}.csv")


@pytest.fixture(scope="module")
def limits(study):
    query = "significance == 2 and systematics == 'none' and luminosity_per_ab <= 10"
    return table(study, "limits").query(query)


@pytest.mark.parametrize(("selection", "tolerance"), [("generator", 0.005), ("cut_based", 0.015)])
def test_published_scan_points(study, selection, tolerance):
    rows = [(*key, *point) for key, points in SCAN_POINTS.items() for point in points.items()]
    columns = ["level", *POINT, "coefficient_per_tev4", "cross_section_fb"]
    published = pd.DataFrame(rows, columns=columns).query("level == @selection")
    both = published.merge(table(study, "parabolas").query("selection == @selection"), on=POINT)
    f = both["coefficient_per_tev4"]
    ours = both["sm_fb"] + f * both["interference_fb_tev4"] + f**2 * both["quadratic_fb_tev8"]
    worst = (ours / both["cross_section_fb"] - 1).abs().max()
    print(f"{selection}: {len(both)} points, at worst {worst:.2%} off")
    assert len(both) == len(published) and worst < tolerance


def test_mean_energies_and_spreads(study):
    means = table(study, "standardisation").query("sqrt_s_tev == 3").set_index("feature")
    energies = means.loc[["E1", "E2", "E3"], "mean_gev"].tolist()
    assert energies == pytest.approx([1452, 1313, 235.1], rel=0.015)
    spreads = table(study, "eigenvectors").query("sqrt_s_tev == 3 and feature == 'E1'")["spread"]
    expected = [1.58, 1.53, 1.42, 1.42, 0.99, 0.99, 0.81, 0.71, 0.07, 0.01, 0.01, 0.01]
    assert spreads.tolist() == pytest.approx(expected, abs=0.01)


def test_the_last_four_components_are_momentum_conservation(study):
    found = table(study, "conservation")
    assert found["overlap"].min() > 0.99
    factors = found.query("sqrt_s_tev == 3")["factor_per_gev"].tolist()
    transverse = np.hypot(0.67e-3, 0.98e-3)
    assert factors == pytest.approx([0.0033, transverse, transverse, 0.00062], rel=0.03)


def test_the_best_cuts_are_the_papers_to_one_step(study):
    scan = table(study, "cut_scan").query("method == 'pca' and operator == 'T0'")
    best = scan.loc[scan.groupby("sqrt_s_tev")["significance"].idxmax(), "cut"]
    assert best.tolist() == pytest.approx(list(PAPER_CUTS.values()), abs=0.201)


def test_more_than_four_components_add_little(study):
    upper = table(study, "components").pivot(index=POINT, columns="components", values="upper")
    assert (upper[[6, 8, 12]].div(upper[4], axis=0) > 0.98).all(axis=None)


@pytest.mark.parametrize("method", ["pca", "cut_based"])
def test_limits_match_the_diagram_calculation(limits, method):
    ours = limits.query("method == @method")
    rows = [(*key, *ends) for key, ends in LIMITS.items()]
    expected = pd.DataFrame(rows, columns=["method", *POINT, "lower", "upper"])
    both = ours.merge(expected, on=[*POINT, "method"])
    assert len(both) == 12
    tangent = (method == "pca") & (both["operator"] == "T9") & (both["sqrt_s_tev"] <= 10)
    lower, upper = ((both[f"{end}_x"] / both[f"{end}_y"] - 1).abs() for end in ("lower", "upper"))
    errors = np.abs([ours[f"{end}_error"] / ours[end] for end in ("lower", "upper")])
    print(f"{method}: off by {lower.max():.2%}, {upper.max():.2%}; errors to {errors.max():.2%}")
    assert (lower < np.where(tangent, 0.10, 0.03)).all() and (upper < 0.03).all()
    assert errors.max() <= 0.01


def test_second_ranges_are_shown_where_the_interference_opens_them(limits):
    found = limits.query("method == 'pca' and further_ranges != 'none'")[POINT]
    assert found.to_numpy().tolist() == [[3, "T7"], [3, "T9"], [10, "T7"], [10, "T9"]]


def test_gains(limits):
    gain = limits.pivot(index=POINT, columns="method", values="luminosity_gain")
    error = limits.pivot(index=POINT, columns="method", values="luminosity_gain_error")
    assert len(gain) == 24
    assert np.exp(np.log(gain["cells"]).mean()) >= 2.55 and gain["cells"].min() >= 1.85
    assert (gain["optimal"] >= 0.95 * gain["ceiling"]).all()
    assert (gain - error).le(gain["ceiling"], axis=0).all(axis=None)
    expected = pd.DataFrame(CEILING_GAINS).unstack()
    assert gain.loc[expected.index, "ceiling"].tolist() == pytest.approx(
        expected.tolist(), rel=0.04
    )


def test_the_gains_in_the_readme_and_the_manual_are_those_of_the_study(study):
    """The default study chooses its own cuts, which moves the gains by less than their errors."""
    gains = table(study, "ranking").query("systematics == 'none'").set_index("method")
    headline = re.search(
        r"from (\S+) times less.*?give (\S+), .*? events (\d\.\d)", README, re.DOTALL
    )
    manual = (ROOT / "docs/validation.md").read_text()
    for method, quoted in zip(("cells", "optimal", "ceiling"), headline.groups(), strict=True):
        gain, error = gains.loc[method, ["luminosity_gain", "luminosity_gain_error"]]
        listed = float(re.search(rf"\| `{method}` \| (\S+) ±", manual)[1])
        assert listed == pytest.approx(gain, abs=2 * error)
        assert float(quoted) == pytest.approx(listed, abs=0.0501)


def test_the_readme_repeats_the_figures_of_the_manual():
    manual = " ".join(" ".join(x.read_text() for x in ROOT.glob("docs/*.md")).split())
    readme = " ".join(README.split())
    seconds, ratio = re.search(r"takes (\d+) CPU-seconds, 1/(\d+)", readme).groups()
    assert re.search(rf"`triphoton_study`[^|]*\| {seconds} s[^|]*\|[^|]*\| {ratio} \|", manual)
    events, found = re.search(r"finds (\d+) such events.*? in (\d+ of \d+)", readme).groups()
    assert f"{events} X(3872) events in `realistic_toy` pass a global 5σ in {found}" in manual
    gain = re.search(r"gains (\d+) at 10 TeV", readme)[1]
    assert f"luminosity gain of {gain} over the PCA cut" in manual


def test_systematics_only_weaken_limits(study):
    keys = [*POINT, "luminosity_per_ab", "method", "significance"]
    limits = table(study, "limits").query("method != 'ceiling'").set_index(["systematics", *keys])
    ratio = limits.loc["default", ["lower", "upper"]] / limits.loc["none", ["lower", "upper"]]
    assert ratio.min(axis=None) > 0.999 and ratio["upper"].median() > 1.01


def test_pyhf_reproduces_the_statistic_of_the_full_workspace(study):
    """Its fit is done here with gradients, since pyhf's default is slow for 500 parameters."""
    workspace = pyhf.Workspace(json.loads((study / "workspaces/3tev.json").read_text()))
    model = workspace.model()
    pyhf.set_backend("jax", pyhf.optimize.scipy_optimizer(tolerance=1e-4))
    try:
        sm, signal = (
            pyhf.infer.mle.fixed_poi_fit(mu, workspace.data(model), model, return_fitted_val=True)[
                1
            ]
            for mu in (0, 1)
        )
    finally:
        pyhf.set_backend("numpy", "scipy")
    ours = read_rows([study / "3tev/rows/workspaces.npz"])["test_statistic"][0]
    print(f"pyhf {signal - sm:.4f}, offaxis {ours:.4f}")
    assert float(signal - sm) == pytest.approx(ours, rel=0.01)


def test_the_process_is_blind_to_two_directions(study):
    """Left- and right-handed muons see two numbers for each Lorentz structure, not three."""
    directions = table(study, "blind_directions").groupby(["sqrt_s_tev", "direction"])["operator"]
    assert directions.agg(" ".join).tolist() == ["T0 T5 T8", "T2 T7 T9"] * 4
