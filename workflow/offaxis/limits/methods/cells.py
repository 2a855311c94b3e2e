"""Cells of ordinary events, found by k-means with no signal sample and no matrix element."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval

from offaxis.arrays import Array
from offaxis.config.section import Section
from offaxis.limits.methods.interface import Method, MethodInfo, Process
from offaxis.limits.selected import Selected
from offaxis.limits.symmetric import Symmetry, symmetric_features
from offaxis.scores.scaling import mean_and_std

TRAINING_EVENTS_A_CELL = (8, 80)  # at least, at most
ROWS_IN_CACHE = 256
# A feature that varies by less than this share of its mean is fixed by the beams, but for noise.
LEAST_SPREAD = 0.05


@dataclass(frozen=True)
class Options(Section):
    count: Annotated[int, Interval(ge=1, le=4096)]


@dataclass(frozen=True)
class Model:
    objects: list[str]
    symmetry: Symmetry
    mean: Array
    std: Array
    positions: Array  # the centres, in standardised features

    @classmethod
    def fit(cls, sample: Selected, seed: int, options: Options, process: Process) -> Self:
        from sklearn.cluster import KMeans, kmeans_plusplus

        region, objects = sample.in_region(), sample.description.selection.objects
        weight = region.weight
        fewest, most = TRAINING_EVENTS_A_CELL
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(weight > 0))
        rows = rows[: most * options.count]
        x = symmetric_features(region.features[rows], objects, process.symmetry)
        mean, std = mean_and_std(x, weight[rows])
        if process.symmetry == "rotation":
            std = np.maximum(std, LEAST_SPREAD * np.abs(mean))
        x = ((x - mean) / std).astype(np.float32)
        count = max(min(options.count, len(rows) // fewest), 1)
        start, _ = kmeans_plusplus(x[: 20 * count], count, random_state=seed, n_local_trials=1)
        k_means = KMeans(count, init=start, max_iter=10)
        k_means.fit(x, sample_weight=weight[rows] / weight[rows].mean())
        return cls(list(objects), process.symmetry, mean, std, k_means.cluster_centers_)

    def assign(self, features: Array) -> Array:
        """The nearest centre, as the largest x.c - c.c/2."""
        x = np.ones((len(features), len(self.mean) + 1), np.float32)
        x[:, :-1] = (
            symmetric_features(features, self.objects, self.symmetry) - self.mean
        ) / self.std
        centres = np.vstack([self.positions.T, -0.5 * (self.positions**2).sum(axis=1)])
        cells = np.empty(len(x), np.intp)
        for start in range(0, len(x), ROWS_IN_CACHE):
            rows = slice(start, start + ROWS_IN_CACHE)
            (x[rows] @ centres).argmax(axis=1, out=cells[rows])
        return cells


METHOD = Method(MethodInfo("cells", "Cells", counts=False), Model, "sm", Options)
