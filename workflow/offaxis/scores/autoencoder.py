"""The reconstruction error of a small autoencoder."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Ge, Interval

from offaxis.arrays import Array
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

    @classmethod
    def fit(
        cls,
        features: Array,
        weights: Array,
        seed: int,
        latent: Annotated[int, Interval(ge=1, le=512)] = 4,
        hidden: Annotated[int, Interval(ge=1, le=1024)] = 16,
        rate: Annotated[float, Interval(gt=0, le=0.1)] = 0.02,
        start_seed: Annotated[int, Ge(0)] | None = None,
    ) -> Self:
        mean, std = mean_and_std(features, weights)
        rng = np.random.default_rng(seed)
        inputs = (resample(features, weights, MAX_TRAINING_EVENTS, rng) - mean) / std
        widths = (hidden, latent, hidden)
        parameters = network.train(
            inputs, inputs, widths, ACTIVATIONS, seed, rate=rate, start_seed=start_seed
        )
        return cls(mean, std, parameters)

    def score(self, features: Array) -> Array:
        """The mean squared error on the standardised features."""
        inputs = ((features - self.mean) / self.std).astype(np.float32)
        residuals = inputs - network.predict(inputs, self.parameters, ACTIVATIONS)
        return np.einsum("ij,ij->i", residuals, residuals) / features.shape[1]
