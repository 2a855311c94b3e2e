"""Limits in mu+ mu- -> vm vm~ a a at 10 TeV, through `snakemake`, with the built-in detector.

`fusion_study` is the whole study of four operators with `pca` and `cells`, from nothing but an
installed MadGraph. The rows `madminer_*` set `optimal` for two operators beside MadMiner's SALLY
and ALICES (`madminer_route.py`) on the same events. Both start from generated events. MadMiner gets
them selected, and is not charged for reading them; we are, and for starting every job. A width is
the geometric mean over the operators of the S = 2 interval with no systematics. These rows need
the Python of MadMiner's environment in MADMINER_PYTHON, as `make bench` provides.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bench_triphoton import study
from benchmarks.measure import ROOT, Row, run_command
from offaxis.limits.selected import read_selected
from offaxis.limits.symmetric import symmetric_features
from offaxis.simulate.madgraph.programs import installed_program
from offaxis.stats.eft.monomials import monomial_values

STUDY = {
    "energies_tev": [10],
    "luminosities_per_ab": {10: [10]},
    "generator": "madgraph",
    "madgraph": {"process": "mu+ mu- > vm vm~ a a NP<=1", "detector": "builtin"},
    "selection": {"objects": ["photon", "photon"], "min_pt_gev": 500, "min_delta_r": 0.4},
}
EVENTS = 100_000
POINTS = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [1, 1]], float)
RANGE_OVER_LIMIT = 3
# As for our jobs. PyTorch's idle threads spin, which would count as MadMiner's CPU time.
ONE_THREAD = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"]


def run(scratch: Path) -> Iterator[Row]:
    if not installed_program("madgraph", ROOT / "envs/madgraph.yaml"):
        return
    changes = {"operators": ["T0", "T2", "T5", "T7"], "methods": ["pca", "cells"]}
    usage = study(scratch / "whole", {"studies": {"fusion": STUDY | changes}}, "fusion")
    limits = pd.read_csv(scratch / "whole/results/fusion/limits.csv")
    error = max((limits[f"{end}_error"] / limits[end]).abs().max() for end in ("lower", "upper"))
    yield Row("fusion_study", len(limits), "CPU-s", usage.cpu_s)
    yield Row("fusion_study", len(limits), "largest error", error)
    if python := os.environ.get("MADMINER_PYTHON"):
        yield from _beside_madminer(scratch / "madminer", python)


def _beside_madminer(folder: Path, python: str) -> Iterator[Row]:
    operators = ["T0", "T5"]
    events = {"scan": round(0.8 * EVENTS)}  # a quarter more are made, to learn from
    changes = {"operators": operators, "methods": ["optimal"], "events": events}
    config = {"studies": {"fusion": STUDY | changes}}
    study(folder, config, "results/madgraph/weighted/fusion/10tev_scan_1.parquet")
    usage = study(folder, config, "results/fusion/limits.csv")
    limits = pd.read_csv(folder / "results/fusion/limits.csv")
    limits = limits.query("significance == 2 and systematics == 'none'").set_index("operator")
    ours = limits.loc[operators, ["lower", "upper"]].to_numpy()

    ranges = RANGE_OVER_LIMIT * np.abs(ours).max(axis=1)
    selected = read_selected(folder / "results/fusion/10tev/features/scan.parquet").in_region()
    derived = symmetric_features(selected.features, ["photon", "photon"], "rotation")
    np.savez(
        folder / "events.npz",
        observables=np.hstack([selected.features, derived]),
        points=POINTS,
        weights_pb=(monomial_values(POINTS * ranges) @ selected.terms(operators)).T / 1000,
        luminosity_per_pb=1e7,
    )
    for method in ("sally", "alices"):
        route = [python, ROOT / "benchmarks/madminer_route.py", method]
        their = run_command([*ONE_THREAD, *route], folder)
        theirs = np.array(json.loads((folder / f"{method}.json").read_text())) * ranges[:, None]
        name, baseline = f"madminer_{method}", f"MadMiner's {method.upper()}"
        yield Row(name, EVENTS, "CPU-s", usage.cpu_s, their.cpu_s, baseline)
        yield Row(name, EVENTS, "width in TeV^-4", _width(ours), _width(theirs), baseline)


def _width(intervals: np.ndarray) -> float:
    return float(np.exp(np.log(intervals[:, 1] - intervals[:, 0]).mean()))
