"""The reconstruction error of a small autoencoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Literal, Self

import numpy as np
from annotated_types import Ge, Interval

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.scores import network
from offaxis.scores.scaling import mean_and_std, resample

LABEL = "Autoencoder"
ACTIVATIONS = ("tanh", "linear", "tanh", "linear")
MAX_TRAINING_EVENTS = 200_000


@dataclass(frozen=True)
class Model:
    mean: Array
    std: Array
    parameters: list[Array]
    px_columns: Sequence[int] = ()  # if given, it sees only the sorted pT of these objects

    @classmethod
    def fit(
        cls,
        features: Array,
        weights: Array,
        seed: int,
        latent: Annotated[int, Interval(ge=1, le=512)] = 4,
        hidden: Annotated[int, Interval(ge=1, le=1024)] = 16,
        rate: Annotated[float, Interval(gt=0, le=0.1)] = 0.02,
        steps: Literal[256, 512, 1024, 2048, 4096] = 1024,
        start_seed: Annotated[int, Ge(0)] | None = None,
        inputs: Literal["all", "pt"] = "all",
        loss: Literal["squared", "distance"] = "squared",
        px_columns: Sequence[int] = (),
    ) -> Self:
        """With the squared error it learns the tails too, where a signal lies; not by distance."""
        # A lone object's pT leaves nothing to compress, so it keeps all its features.
        columns = list(px_columns) if inputs == "pt" and len(px_columns) > 1 else []
        if 0 < len(columns) <= latent:
            raise InputError(
                f"autoencoder.latent is {latent}, so it would only copy its {len(columns)} "
                "transverse momenta. Lower it, or set autoencoder.inputs to all."
            )
        features = _inputs(features, columns)
        mean, std = mean_and_std(features, weights)
        rng = np.random.default_rng(seed)
        x = (resample(features, weights, MAX_TRAINING_EVENTS, rng) - mean) / std
        slope = network.squared_error_slope if loss == "squared" else _distance_slope
        parameters = network.train(
            x, x, (hidden, latent, hidden), ACTIVATIONS, seed, steps, rate, start_seed, slope
        )
        return cls(mean, std, parameters, columns)

    def score(self, features: Array) -> Array:
        """The mean squared error on the standardised inputs."""
        x = _inputs(features, self.px_columns)
        x = (x - self.mean.astype(x.dtype)) / self.std.astype(x.dtype)
        residuals = x - network.predict(x, self.parameters, ACTIVATIONS)
        return np.einsum("ij,ij->i", residuals, residuals) / x.shape[1]


def _inputs(features: Array, px_columns: Sequence[int]) -> Array:
    if not px_columns:
        return features
    pt = [np.sqrt(features[:, i] ** 2 + features[:, i + 1] ** 2) for i in px_columns]
    for i, j in combinations(range(len(pt)), 2):  # np.sort is slow on many short rows
        pt[i], pt[j] = np.minimum(pt[i], pt[j]), np.maximum(pt[i], pt[j])
    return np.array(pt).T


def _distance_slope(targets: Array, outputs: Array) -> Array:
    """Of the root of the mean squared error, rounded off at zero."""
    distance = np.sqrt(((outputs - targets) ** 2).mean(axis=0) + 1e-4)
    return network.squared_error_slope(targets, outputs) / (2 * distance)
