"""Expected S = 2 intervals with MadMiner, by the steps of its particle-physics tutorial.

    python madminer_route.py sally|alices

This runs in MadMiner's own environment, so it imports nothing of offaxis. It reads `events.npz`
from the working folder and writes `METHOD.json`. Coefficients are scaled to a range of -1 to 1.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from madminer import sampling
from madminer.core import MadMiner
from madminer.limits import AsymptoticLimits
from madminer.ml import ParameterizedRatioEstimator, ScoreEstimator, load_estimator
from madminer.models import Observable
from madminer.utils.interfaces.hdf5 import save_events

FILE, MODEL = "events.h5", "model/model"
GRID = np.linspace(-1, 1, 41)
BINS = 100  # tighter than its default of 25
TRAINING = {"n_workers": 0, "verbose": "none"}


def write_file(given: dict[str, np.ndarray]) -> None:
    """The events go straight into MadMiner's file, which spares it reading LHE files."""
    miner, names = MadMiner(), [f"c{index}" for index in range(given["points"].shape[1])]
    for index, name in enumerate(names):
        miner.add_parameter("new", index, name, morphing_max_power=2, parameter_range=(-1, 1))
    for index, point in enumerate(given["points"]):
        miner.add_benchmark(dict(zip(names, point, strict=True)), f"point{index}")
    miner.set_morphing(max_overall_power=2)
    miner.save(FILE)
    columns = {f"x{index}": column for index, column in enumerate(given["observables"].T)}
    weights = {f"point{index}": column for index, column in enumerate(given["weights_pb"].T)}
    size = len(given["observables"])
    counts = [size] + [0] * (len(weights) - 1)
    observables = {name: Observable(name, name) for name in columns}
    save_events(FILE, True, observables, columns, weights, [0] * size, counts, 0)


def train(method: str, samples: int, operators: int) -> None:
    augmenter, sm = sampling.SampleAugmenter(FILE), sampling.benchmark("point0")
    if method == "sally":
        x, _, score, _ = augmenter.sample_train_local(sm, samples)
        estimator = ScoreEstimator(n_hidden=(30, 30))
        estimator.train("sally", x, score, **TRAINING)
    else:
        thetas = sampling.random_morphing_points(1000, [("gaussian", 0, 0.5)] * operators)
        x, theta, _, y, ratio, score, _ = augmenter.sample_train_ratio(
            thetas, sm, samples, sample_only_from_closest_benchmark=False
        )
        estimator = ParameterizedRatioEstimator(n_hidden=(60, 60), activation="tanh")
        estimator.train("alices", x, y, theta, ratio, score, alpha=10, n_epochs=20, **TRAINING)
    estimator.save(MODEL)


def sally_statistic(axis: np.ndarray, given: dict[str, np.ndarray]) -> np.ndarray:
    """-2 ln[L(c) / L(0)] on the grid, from MadMiner's histograms of one component of the score."""
    _, _, _, shape, rate, _ = AsymptoticLimits(FILE).expected_limits(
        mode="sally",
        theta_true=0 * axis,
        score_components=[int(axis.argmax())],
        hist_bins=BINS,
        thetas_eval=np.outer(GRID, axis),
        grid_resolutions=None,
        model_file=MODEL,
        luminosity=float(given["luminosity_per_pb"]),
        n_histo_toys=None,
        sample_only_from_closest_benchmark=False,
    )
    return -2 * (shape + rate - (shape + rate)[len(GRID) // 2])


def alices_statistic(axis: np.ndarray, given: dict[str, np.ndarray]) -> np.ndarray:
    """The same, from a histogram of the estimated likelihood ratio at each point.

    MadMiner's mode `ml` takes the estimate for the truth, so its errors pass for sensitivity.
    """
    limits, estimator, values = AsymptoticLimits(FILE), load_estimator(MODEL), []
    x, sm_pb = limits.weighted_events(theta=0 * axis)
    for theta in np.outer(GRID, axis):
        log_ratio, _ = estimator.evaluate_log_likelihood_ratio(x, theta[None])
        edges = np.quantile(log_ratio[0], np.linspace(0, 1, BINS + 1))
        sm, total = (
            given["luminosity_per_pb"] * np.histogram(log_ratio[0], edges, weights=weights_pb)[0]
            for weights_pb in (sm_pb, limits.weighted_events(theta=theta)[1])
        )
        values.append(2 * np.sum(total - sm - sm * np.log(total / sm)))
    return np.array(values)


def interval(statistic: np.ndarray) -> list[float]:
    """Where the statistic first reaches 4 on each side."""
    middle = len(GRID) // 2
    rising = {-1: statistic[middle::-1], 1: statistic[middle:]}
    roots = {sign: np.sqrt(np.maximum.accumulate(x)) for sign, x in rising.items()}
    return [sign * float(np.interp(2, x, GRID[middle:], right=np.nan)) for sign, x in roots.items()]


if __name__ == "__main__":
    chosen, events = sys.argv[1], dict(np.load("events.npz"))
    np.random.seed(1)  # noqa: NPY002
    torch.manual_seed(1)
    axes = np.eye(events["points"].shape[1])
    write_file(events)
    train(chosen, len(events["observables"]), len(axes))
    statistic_of = sally_statistic if chosen == "sally" else alices_statistic
    intervals = [interval(statistic_of(axis, events)) for axis in axes]
    Path(f"{chosen}.json").write_text(json.dumps(intervals))
