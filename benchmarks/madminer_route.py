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
from madminer.ml import ParameterizedRatioEstimator, ScoreEstimator
from madminer.models import Observable
from madminer.utils.interfaces.hdf5 import save_events

FILE, MODEL = "events.h5", "model/model"
GRID = np.linspace(-1, 1, 81)
SCORE_BINS = 100  # tighter than its default of 25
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


def interval(method: str, axis: np.ndarray, per_pb: float) -> list[float]:
    """Where -2 ln[L(c) / L(0)] first reaches 4 on each side, with the other coefficients at 0."""
    limits = AsymptoticLimits(FILE)
    _, _, _, shape, rate, _ = limits.expected_limits(
        mode="sally" if method == "sally" else "ml",
        theta_true=0 * axis,
        score_components=[int(axis.argmax())],
        hist_bins=SCORE_BINS,
        thetas_eval=np.outer(GRID, axis),
        grid_resolutions=None,
        model_file=MODEL,
        luminosity=per_pb,
        n_histo_toys=None,
        sample_only_from_closest_benchmark=False,
    )
    middle = len(GRID) // 2
    q = -2 * (shape + rate - (shape + rate)[middle])
    sides = (slice(middle, None, -1), slice(middle, None))
    return [float(np.interp(4, np.maximum.accumulate(q[x]), GRID[x], right=np.nan)) for x in sides]


if __name__ == "__main__":
    chosen, events = sys.argv[1], dict(np.load("events.npz"))
    np.random.seed(1)  # noqa: NPY002
    torch.manual_seed(1)
    axes = np.eye(events["points"].shape[1])
    write_file(events)
    train(chosen, len(events["observables"]), len(axes))
    intervals = [interval(chosen, axis, float(events["luminosity_per_pb"])) for axis in axes]
    Path(f"{chosen}.json").write_text(json.dumps(intervals))
