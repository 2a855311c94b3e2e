"""A signal in a tail that the SM training sample does not reach, from 30,000 events."""

import pandas as pd
import pytest

from monophotons import best_cut_limit, best_limit, scan_rows, write_lhe
from support import run_workflow
from user_samples import write_sheet


def test_a_shape_method_does_no_worse_than_the_best_single_cut(tmp_path):
    fall = 4.5
    pt_gev, terms_pb = write_lhe(tmp_path / "scan.lhe", 30_000, 11, fall, signal_share=0.05)
    write_lhe(tmp_path / "sm.lhe", 10_000, 12, fall, signal_share=0)
    rows = [*scan_rows("scan.lhe"), {"role": "training", "path": "sm.lhe", "detector": "none"}]
    study = {
        "samples": write_sheet(tmp_path, rows),
        "luminosities_per_ab": {3: [1]},
        "selection": {"objects": ["photon", "missing"], "min_pt_gev": 30},
        "methods": ["pca", "pca_shape", "cells", "optimal"],
        "replicas": 2,
    }
    run_workflow(tmp_path, {"studies": {"tail": study}}, "results/tail/limits.csv")
    limits = pd.read_csv(tmp_path / "results/tail/limits.csv")
    found = limits.query("significance == 2 and systematics == 'none'").set_index("method")
    by_hand = best_cut_limit(pt_gev, terms_pb, 1e6)
    assert found["upper"]["pca_shape"] <= found["upper"]["pca"]
    assert found["upper"][["cells", "optimal"]].max() < by_hand
    assert found["upper"]["optimal"] == pytest.approx(best_limit(fall, 1e6), rel=0.05)
