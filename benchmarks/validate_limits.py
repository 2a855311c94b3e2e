"""Statistical checks of the limits that are too slow for the tests.

    python -m benchmarks.validate_limits FOLDER [coverage] [tilt] [profiled] [pulls] [tenfold]

The studies that the checks need are run in FOLDER, and kept there.
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import offaxis
from benchmarks.bench_triphoton import study
from benchmarks.measure import ROOT
from offaxis.arrays import Array
from offaxis.limits.energy import Energy
from offaxis.limits.templates import SHAPE
from offaxis.pipeline.configuration import load_config
from offaxis.stats.eft.calibration import Calibration
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.goodness import draw_counts
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.monomials import quadratic_form
from offaxis.stats.eft.profiling import Region

LIMITS = "results/triphoton/limits.csv"
SEEDS = range(1, 7)
EXPERIMENTS = 6000
TOYS = 4000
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
    events = {role: 10 * n for role, n in load_config(ROOT, {}).tree["triphoton"]["events"].items()}
    before, after = limits(folder / "seed1"), limits(folder / "tenfold", events=events)
    change = (after["luminosity_gain"] / before["luminosity_gain"] - 1).abs()
    print("Largest change of a gain", change.groupby("method").max(), sep="\n")


def _energy(folder: Path, sqrt_s_tev: float) -> Energy:
    study(folder / "seed1", {"seed": 1}, "results/triphoton/study.json")
    return offaxis.load(folder / "seed1/results/triphoton").energy(sqrt_s_tev)


def coverage(folder: Path) -> None:
    """At 3 TeV, at the SM and at both expected limits. True nuisances follow their priors."""
    rng, rows = np.random.default_rng(0), []
    energy = _energy(folder, 3)
    for method, operator in product(("pca", "cells", "optimal"), ("T0", "T9")):
        for truth in (0.0, *Curve(energy.likelihood(method, [operator], False), 2).interval(2)):
            for systematics, size in ((False, EXPERIMENTS), (True, EXPERIMENTS // 6)):
                likelihood = energy.likelihood(method, [operator], systematics)
                counts = draw_counts(likelihood, np.array([truth]), size, rng)
                rows.append((method, systematics, _covered(likelihood, truth, counts, rng)))
    table = pd.DataFrame(rows, columns=["method", "systematics", "coverage"])
    print(table.groupby(["systematics", "method"])["coverage"].agg(["min", "mean", "max"]).round(3))


def tilt(folder: Path) -> None:
    """The coverage of `cells` at 3 TeV if the true SM is tilted by 5% either way."""
    rng, energy = np.random.default_rng(0), _energy(folder, 3)
    unaware = replace(energy, systematics=replace(energy.systematics, shape=0))
    template = energy.regions[0].analyses["cells"].template
    for operator, sign in product(("T0", "T9"), (-1, 1)):
        shift = 1000 * sign * 0.05 * template.yields([operator]).shifts_fb[SHAPE][0, :, 0]
        for name, own in (("with shape", energy), ("without", unaware)):
            likelihood = own.likelihood("cells", [operator], True)
            counts = rng.poisson(likelihood.sm + shift, (EXPERIMENTS // 4, len(shift)))
            print(operator, sign, name, _covered(likelihood, 0.0, counts, rng), flush=True)


def _covered(
    likelihood: Likelihood, truth: float, counts: Array, rng: np.random.Generator
) -> float:
    """Pseudo-data go through the code for observed data, with the default number of toys."""
    curve, seed = Curve(likelihood, 3), int(rng.integers(2**31))
    calibration = Calibration.around(likelihood.expected(truth)[0], curve, TOYS, seed)
    intervals = (calibration.ranges(row)[1] for row in counts)
    return float(np.mean([any(a <= truth <= b for a, b in ranges) for ranges in intervals]))


def profiled(folder: Path) -> None:
    """How often -2 ln[L(f, others profiled) / max L] < 4 holds at the true f, by a general fit.

    The truth is the SM, and then half of each end of the profiled interval.
    """
    rng, energy = np.random.default_rng(0), _energy(folder, 3)
    for operators in (["T0", "T2"], ["T0", "T2", "T8", "T9"]):
        likelihood = energy.likelihood("optimal", operators, False)
        ends = np.array([Region(likelihood, 2).interval(name) for name in operators])
        scale = np.abs(ends).max(axis=1)
        for first in (0, *ends[0] / 2):
            truth = np.append(first, np.zeros(len(operators) - 1))
            toys = draw_counts(likelihood, truth, EXPERIMENTS // 6, rng)
            covered = [_profiled_statistic(likelihood, x, truth, scale, rng) < 4 for x in toys]
            print(operators, f"T0 = {first:.3g}: {np.mean(covered):.3f}", flush=True)


def _profiled_statistic(
    likelihood: Likelihood, counts: Array, truth: Array, scale: Array, rng: np.random.Generator
) -> float:
    linear, forms = likelihood.terms[:, 1 : 1 + len(truth)], quadratic_form(likelihood.terms)

    def twice_nll(x: Array) -> tuple[float, Array]:
        half_slopes = forms @ (scale * x)
        means = np.maximum(likelihood.sm + (linear + half_slopes) @ (scale * x), 1e-9)
        slopes = 2 * (1 - counts / means) @ (linear + 2 * half_slopes) * scale
        return 2 * (means - counts * np.log(means)).sum(), slopes

    def least(bounds: list[tuple[float, float]]) -> float:
        starts = [truth / scale, *rng.uniform(-1, 1, (2, len(truth)))]
        return min(minimize(twice_nll, x, jac=True, bounds=bounds).fun for x in starts)

    free = [(-10.0, 10.0)] * len(truth)
    return least([(truth[0] / scale[0],) * 2, *free[1:]]) - least(free)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (coverage, tilt, profiled, pulls, tenfold)}
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or checks:
        checks[name](Path(sys.argv[1]))
