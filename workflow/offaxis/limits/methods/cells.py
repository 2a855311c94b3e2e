"""Cells of ordinary events, found by k-means with no signal sample and no matrix element."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.selected import Selected
from offaxis.limits.symmetric import symmetric_features
from offaxis.scores.scaling import mean_and_std

TRAINING_EVENTS_A_CELL = (8, 80)  # at least, at most
ROWS_IN_CACHE = 256


@dataclass(frozen=True)
class Model:
    objects: list[str]
    mean: Array
    std: Array
    positions: Array  # the centres, in standardised features

    @classmethod
    def fit(cls, sample: Selected, seed: int, count: int) -> Self:
        from sklearn.cluster import KMeans, kmeans_plusplus

        region = sample.in_region()
        fewest, most = TRAINING_EVENTS_A_CELL
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(region.weight > 0))
        rows = rows[: most * count]
        x = symmetric_features(region.features[rows], sample.objects)
        mean, std = mean_and_std(x, region.weight[rows])
        x = ((x - mean) / std).astype(np.float32)
        count = max(min(count, len(rows) // fewest), 1)
        start, _ = kmeans_plusplus(x[: 20 * count], count, random_state=seed, n_local_trials=1)
        k_means = KMeans(count, init=start, max_iter=10)
        k_means.fit(x, sample_weight=region.weight[rows] / region.weight[rows].mean())
        return cls(list(sample.objects), mean, std, k_means.cluster_centers_)

    def assign(self, features: Array) -> Array:
        """The nearest centre, as the largest x.c - c.c/2."""
        x = np.ones((len(features), len(self.mean) + 1), np.float32)
        x[:, :-1] = (symmetric_features(features, self.objects) - self.mean) / self.std
        centres = np.vstack([self.positions.T, -0.5 * (self.positions**2).sum(axis=1)])
        cells = np.empty((1, len(x)), np.intp)
        for start in range(0, len(x), ROWS_IN_CACHE):
            rows = slice(start, start + ROWS_IN_CACHE)
            (x[rows] @ centres).argmax(axis=1, out=cells[0, rows])
        return cells
