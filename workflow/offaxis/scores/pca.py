"""The distance of an event from the principal axes of ordinary events (arXiv:2304.01505)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Ge

from offaxis.arrays import Array
from offaxis.scores.scaling import mean_and_std

LABEL = "PCA"
ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Model:
    mean: Array
    std: Array
    axes: Array  # one eigenvector a row, by falling variance
    spreads: Array  # the standard deviation along each axis
    components: int

    @classmethod
    def fit(
        cls,
        features: Array,
        weights: Array,
        seed: int,
        components: Annotated[int, Ge(1)] = 4,
        px_columns: Sequence[int] = (),
    ) -> Self:
        """Diagonalise the weighted covariance, which scikit-learn's PCA cannot do.

        `px_columns`, each followed by its py, declares the events symmetric in azimuth.
        """
        mean, std = mean_and_std(features, weights)
        covariance = np.zeros((len(mean), len(mean)))
        for start in range(0, len(features), ROWS_AT_ONCE):
            x = (features[start : start + ROWS_AT_ONCE] - mean) / std
            covariance += (x.T * weights[start : start + ROWS_AT_ONCE]) @ x
        covariance = _symmetrised(covariance / weights.sum(dtype=np.float64), list(px_columns))
        variances, vectors = np.linalg.eigh(covariance)
        axes = vectors.T[::-1]
        # The first large entry is made positive. The very largest is often tied with another.
        large = np.abs(axes) > 0.6 * np.abs(axes).max(axis=1, keepdims=True)
        signs = np.sign(axes[np.arange(len(axes)), large.argmax(axis=1)])
        spreads = np.sqrt(np.maximum(variances[::-1], 0))
        return cls(mean, std, axes * signs[:, None], spreads, min(components, len(mean)))

    def distances(self, features: Array) -> Array:
        """d_j = sqrt(|x|^2 - (x . eta_j)^2), as (components, events)."""
        x = (features - self.mean.astype(np.float32)) / self.std.astype(np.float32)
        along = self.axes[: self.components].astype(np.float32) @ x.T
        return np.sqrt(np.maximum(np.einsum("ij,ij->i", x, x) - along**2, 0))

    def score(self, features: Array) -> Array:
        """The least distance: a cut on it asks that all distances lie above the cut."""
        return self.distances(features).min(axis=0)


def _symmetrised(covariance: Array, x: list[int]) -> Array:
    """Impose the symmetry, so that noise cannot rotate a degenerate pair of axes in its plane."""
    y = [column + 1 for column in x]
    transverse = (covariance[np.ix_(x, x)] + covariance[np.ix_(y, y)]) / 2
    covariance[x + y, :] = covariance[:, x + y] = 0
    covariance[np.ix_(x, x)] = transverse * (1 + 1e-6)  # x comes before y
    covariance[np.ix_(y, y)] = transverse
    return covariance
