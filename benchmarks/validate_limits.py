"""Statistical checks of the limits that are too slow for the tests.

    python -m benchmarks.validate_limits FOLDER [coverage] [pulls] [tenfold]

The studies that the checks need are run in FOLDER, and kept there.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from offaxis.limits.expected_rows import fit
from offaxis.pipeline.study import Study

from benchmarks.bench_triphoton import study
from benchmarks.measure import ROOT
from offaxis.arrays import Array
from offaxis.limits.energy import Energy
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.study_jobs import Jobs
from offaxis.stats.eft.calibration import Calibration
from offaxis.stats.eft.likelihood import NUISANCES, Systematics

LIMITS = "results/triphoton/limits.csv"
SEEDS = range(1, 7)
EXPERIMENTS = 6000
KEYS = ["sqrt_s_tev", "luminosity_per_ab", "operator", "method"]


def limits(folder: Path, seed: int = 1, **changes: Any) -> pd.DataFrame:
    study(folder, {"seed": seed, "triphoton": changes}, LIMITS)
    table = pd.read_csv(folder / LIMITS).query("significance == 2 and systematics == 'none'")
    return table.set_index(KEYS)


def pulls(folder: Path) -> None:
    """Each seed's limit against the mean over the other seeds, in units of the stated errors."""
    runs = [limits(folder / f"seed{seed}", seed) for seed in SEEDS]
    squares = []
    for end in ("lower", "upper"):
        values, errors = (
            pd.concat([run[x] for run in runs], axis=1) for x in (end, f"{end}_error")
        )
        others = len(runs) - 1
        residuals = values - values.rsub(values.sum(axis=1), axis=0) / others
        variances = errors.to_numpy() ** 2
        variances += (variances.sum(axis=1, keepdims=True) - variances) / others**2
        squares.append((residuals**2 / variances).mean(axis=1))
    print("RMS of the pulls", pd.concat(squares).groupby("method").mean() ** 0.5, sep="\n")


def tenfold(folder: Path) -> None:
    events = {role: 10 * n for role, n in load_config(ROOT, {})["triphoton"]["events"].items()}
    before, after = limits(folder / "seed1"), limits(folder / "tenfold", events=events)
    change = (after["luminosity_gain"] / before["luminosity_gain"] - 1).abs()
    print("Largest change of a gain", change.groupby("method").max(), sep="\n")


def coverage(folder: Path) -> None:
    """At the SM and at both expected limits, with the toys of the default config."""
    limits(folder / "seed1")
    rng, rows = np.random.default_rng(0), []
    for sqrt_s_tev in (3.0, 30.0):
        settings = Jobs(Study(load_config(ROOT, {})["triphoton"], 1), sqrt_s_tev).fitting()
        stored = folder / f"seed1/results/triphoton/{sqrt_s_tev:g}tev/histograms"
        energy = Energy.load([stored / f"{name}.npz" for name in settings["binnings"]], settings)
        for method in ("pca", "cells", "optimal"):
            for operator in ("T0", "T5", "T9"):
                analyses = energy.analyses(method, operator, energy.luminosity_per_fb, 1)
                sizes = Systematics(**settings["systematics"])
                curves = fit(analyses, energy.luminosity_per_fb, 3, sizes)
                for truth in (0.0, *curves["none"].interval(2)):
                    expected = curves["none"].likelihood.expected(truth)
                    seed = int(rng.integers(2**31))
                    for name, curve in curves.items():
                        calibration = Calibration.around(expected, curve, settings["toys"], seed)
                        rows.append((sqrt_s_tev, method, name, _covered(calibration, truth, rng)))
    table = pd.DataFrame(rows, columns=["sqrt_s_tev", "method", "systematics", "coverage"])
    print(table.groupby(list(table.columns[:3]))["coverage"].agg(["min", "mean", "max"]).round(3))


def _covered(calibration: Calibration, truth: float, rng: np.random.Generator) -> float:
    """Pseudo-data go through the code for observed data; true nuisances follow their priors."""
    likelihood = calibration.likelihood
    means: Array = np.tile(likelihood.expected(truth), (EXPERIMENTS, 1))
    if likelihood.systematics:
        size = EXPERIMENTS // 6  # each is a profile fit at every point of the grid
        means = likelihood.varied(np.array([truth]), rng.standard_normal((size, NUISANCES)))[0]
    intervals = (calibration.ranges(counts)[1] for counts in rng.poisson(means))
    return float(np.mean([any(a <= truth <= b for a, b in ranges) for ranges in intervals]))


if __name__ == "__main__":
    checks = {check.__name__: check for check in (coverage, pulls, tenfold)}
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or checks:
        checks[name](Path(sys.argv[1]))
