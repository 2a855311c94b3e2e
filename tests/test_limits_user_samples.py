"""The limit study on samples from a sheet."""

import numpy as np
import pandas as pd
import pytest

from support import run_workflow
from user_samples import draw, weights_pb, write_csv, write_lhe, write_sheet

SMALL = {
    "energies_tev": [3],
    "operators": ["T0"],
    "events": {"training": 50_000, "signal": 5000, "scan": 200_000},
    "methods": ["cut_based", "pca", "cells"],
    "cells": {"count": 128},
    "replicas": 2,
    "toys": 1000,
}
# From the independent diagram calculation, for O_T0 at 3 TeV.
CUT_BASED_LIMITS = (-0.4322, 0.1451)


def study(folder, rows, *tables, check=True, **changes):
    config = {"triphoton": SMALL | {"samples": write_sheet(folder, rows)} | changes}
    paths = [f"results/triphoton/{name}.csv" for name in tables]
    run = run_workflow(folder, config, *(paths or ["triphoton"]), check=check)
    return [pd.read_csv(folder / path) for path in paths] if check else run


def headline(limits):
    return limits.query("significance == 2 and systematics == 'none'").set_index("method")


def scan_rows(folder, coefficients, size):
    rows = []
    for seed, f in enumerate(coefficients):
        write_csv(folder / f"point {seed}.csv", draw(size, seed, f))
        rows.append(
            {"role": "scan", "path": f"point {seed}.csv", "operator": "T0", "coefficient": f}
        )
        rows[-1]["cross_section_pb"] = weights_pb("T0", f).sum()
    return rows


def test_a_real_delphes_sample_trains_and_raises_no_alarm(tmp_path, shared):
    path = shared / "samples/triphoton/sm_3tev_pt10_delphes.root"
    rows = [{"role": role, "path": path} for role in ("training", "observed")]
    means, test, observed = study(
        tmp_path,
        rows,
        "standardisation",
        "sm_test",
        "observed",
        luminosities_per_ab={3: [20 / 5.933]},
    )
    energies = means.set_index("feature").loc[["E1", "E2", "E3"], "mean_gev"].tolist()
    assert energies == pytest.approx([1453.06, 1312.32, 234.67], abs=0.011)
    print(test.to_string(), observed.to_string())
    assert test["p_value"].min() > 0.01
    assert (observed["lower"] < 0).all() and (observed["upper"] > 0).all()


def test_an_injected_signal_is_found_and_measured(tmp_path):
    expected = 1e6 * weights_pb("T0", 0.4).sum()
    write_csv(tmp_path / "data.csv", draw(np.random.default_rng(1).poisson(expected), 1, 0.4))
    rows = [{"role": "observed", "path": "data.csv"}]
    test, observed = study(tmp_path, rows, "sm_test", "observed", methods=["cells", "optimal"])
    print(test.to_string(), observed.to_string())
    assert test["sigma"].min() > 3
    assert observed["lower"].between(0.25, 0.4).all() and observed["upper"].between(0.4, 0.55).all()
    # The errors are those of these ends, on which the signal is steep; not of the expected ones.
    assert (observed["lower_error"] / observed["lower"]).between(1e-4, 0.05).all()
    assert not np.allclose(observed["lower_error"], observed["upper_error"])


def test_separate_scan_files_give_the_limits_of_the_weights(tmp_path):
    rows = scan_rows(tmp_path, [-0.6, 0, 0.6], 60_000)
    limits, parabolas = study(tmp_path, rows, "limits", "parabolas")
    found = headline(limits)
    for end, expected in zip(("lower", "upper"), CUT_BASED_LIMITS, strict=True):
        error = found.loc["cut_based", f"{end}_error"]
        assert found.loc["cut_based", end] == pytest.approx(expected, abs=3 * error)
        assert error < 0.05 * abs(expected)
    assert 1.5 < found.loc["cells", "luminosity_gain"] < 2.61  # the ceiling

    # The same events in two files, and a background that doubles the SM.
    lines = (tmp_path / "point 1.csv").read_text().splitlines(keepends=True)
    (tmp_path / "a.csv").write_text("".join(lines[:20_001]))
    (tmp_path / "b.csv").write_text("".join(lines[:1] + lines[20_001:]))
    split = [rows[0], rows[1] | {"path": "a.csv"}, rows[1] | {"path": "b.csv"}, rows[2]]
    again = study(tmp_path, split, "limits")[0]
    pd.testing.assert_frame_equal(again, limits, rtol=1e-4)
    background = rows[1] | {"role": "background", "operator": None, "coefficient": None}
    doubled = study(tmp_path, [*rows, background], "parabolas")[0]
    counted = parabolas["selection"].isin(["generator", "cut_based"])
    ratio = doubled[counted].iloc[:, 3:9:2] / parabolas[counted].iloc[:, 3:9:2]
    np.testing.assert_allclose(ratio, [[2, 1, 1]] * 2, rtol=1e-4)


def test_another_process_with_named_weights_runs_to_figures(tmp_path):
    """Two photons and a neutrino, with one operator that matters and one that does nothing."""
    events, sm = draw(40_000, 5), weights_pb("T0", 0)
    named = {f"w{f}": (weights_pb("T0", f) / sm)[events] for f in (-0.5, 0.5)}
    named |= dict.fromkeys(["same1", "same2"], np.ones(len(events)))
    write_lhe(tmp_path / "f_{W} $x.lhe", events, sm.sum(), named, third=12)
    write_lhe(tmp_path / "sm.lhe", draw(10_000, 6), sm.sum(), {}, third=12)
    scan, name = {"role": "scan", "path": "f_{W} $x.lhe"}, r"=c_$W%\x"
    rows = [{"role": "training", "path": "sm.lhe"}, scan | {"coefficient": 0}]
    rows += [scan | {"operator": name, "coefficient": f, "weight": f"w{f}"} for f in (-0.5, 0.5)]
    rows += [scan | {"operator": "idle", "coefficient": f, "weight": f"same{f}"} for f in (1, 2)]
    study(
        tmp_path,
        rows,
        operators=[name, "idle"],
        methods=["pca", "cells", "optimal"],
        selection={"objects": ["photon", "photon", "missing"]},
    )
    limits = pd.read_csv(tmp_path / "results/triphoton/limits.csv")
    assert not limits.isna().any(axis=None)
    assert set(limits.query("operator == 'idle'")["note"]) == {"no sensitivity"}
    found = headline(limits.query("operator != 'idle'"))
    print(found.to_string())
    assert set(found["operator"]) == {f"'{name}"}
    assert found["luminosity_gain"][["cells", "optimal"]].min() > 1.5
    assert found.loc["optimal", "upper"] == pytest.approx(0.1, rel=0.15)
    latex = (tmp_path / "results/triphoton/limits.tex").read_text()
    assert r"=c\_\$W\%{\textbackslash}x" in latex


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pca": {"cuts": {3: 40}}}, "the cut of pca leaves no SM events"),
        ({"detector": {"efficiency": [[2.5, 0]]}}, "The selection leaves no events"),
    ],
)
def test_a_cut_that_leaves_no_events_stops_the_run(tmp_path, changes, cause):
    events = {"training": 2000, "scan": 2000}
    config = {"triphoton": SMALL | {"methods": ["pca"], "events": events} | changes}
    run = run_workflow(tmp_path, config, "results/triphoton/limits.csv", check=False)
    assert run.returncode and cause in run.stdout and "Traceback" not in run.stdout
    assert not list(tmp_path.glob("results/triphoton/*.csv")) + list(tmp_path.rglob(".partial*"))
